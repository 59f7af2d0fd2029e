import pytest

from forge_supervisor import config
from forge_supervisor.errors import ConfigError

GUARDRAILS = """\
tokenGuardrails:
  session: {maxTokens: 10000, warningThreshold: 7000, criticalThreshold: 9000, peakPerformanceRange: [5000, 12000]}
  contextRot: {moderateDrift: 25000}
  enforcement: {trackTokensPerCall: true, forceExitOnCritical: false}
"""


@pytest.fixture
def load(tmp_path):
    def load(text="", environment=None, **flags):
        (tmp_path / ".forge").mkdir(exist_ok=True)
        (tmp_path / ".forge/config.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return config.load(tmp_path, environment or {}, flags)

    return load


def test_the_defaults_are_the_designs(load):
    settings = load().settings
    assert settings.session.lines(0) == {
        "ceiling": 15000,
        "critical": 14000,
        "warning": 12000,
        "target": 8000,
    }
    assert (settings.timeouts.idle, settings.backoff.max, settings.attempts, settings.max_sessions) == (
        600,
        1800,
        3,
        12,
    )


def test_flags_beat_variables_which_beat_the_file(load):
    variables = {
        "FORGE_MODEL": "b",
        "FORGE_ATTEMPTS": "5",
        "FORGE_TIMEOUTS__IDLE": "1h30m",
        "FORGE_TASK_ID": "4",
    }
    settings = load(
        "model: a\nattempts: 4\nverify: make test\ntimeouts: {stop: 2}", variables, model="c"
    ).settings
    assert (settings.model, settings.attempts, settings.verify) == ("c", 5, ("make test",))
    assert (settings.timeouts.idle, settings.timeouts.stop) == (5400, 2)


@pytest.mark.parametrize("text", ["", "session: {ceiling: 15000, warning: 12000, critical: 14000}"])
def test_a_ceiling_alone_scales_the_other_lines(load, text):
    lines = load(text, ceiling="30K").settings.session.lines(0)
    assert lines == {"ceiling": 30000, "critical": 28000, "warning": 24000, "target": 16000}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_reads_the_same(load, encoding):
    assert load("# café\r\nsession:\r\nverify:\r\n\xa0 -\xa0true\r\n".encode(encoding)).settings.verify == (
        "true",
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("ceiling: 9000", "Did you mean `session.ceiling`"),
        ("session: {celing: 9000}", "Did you mean `session.ceiling`"),
        ("session: {warning: 14500, critical: 14000}", "must be below critical"),
        ("timeouts: {idle: soon}", "`timeouts.idle` is not usable ('soon'): write a duration"),
        ("timeouts: {idle: 0}", "greater than 0"),
        ("attempts: 1\nattempts: 2", "line 2: not valid YAML (`attempts` is set twice)"),
        ("session:\n\tceiling: 1", "line 2"),
        ("constraints: [{rule: x, forbid: '('}]", "regular expression"),
        ("- a list", "key: value"),
        ("session: 3", "key: value"),
        pytest.param("# " + "x" * 1_000_000, "over 1 MB", id="huge"),
    ],
)
def test_errors_name_the_file_the_key_and_the_fix(load, text, says):
    with pytest.raises(ConfigError) as raised:
        load(text)
    assert ".forge/config.yaml" in str(raised.value)
    assert says in str(raised.value)


def test_a_bad_variable_is_named(load):
    with pytest.raises(ConfigError, match="FORGE_ATTEMPTS"):
        load(environment={"FORGE_ATTEMPTS": "many"})


def test_a_guardrails_file_takes_effect_and_reports_what_cannot(load, tmp_path):
    (tmp_path / "token-guardrails-config.yaml").write_text(GUARDRAILS)
    loaded = load()
    session = loaded.settings.session
    assert (session.ceiling, session.warning, session.critical, session.max_context) == (
        10000,
        7000,
        9000,
        25000,
    )
    assert [note.split("`")[1] for note in loaded.notes] == [
        "session.peakPerformanceRange",
        "enforcement.forceExitOnCritical",
    ]


def test_a_choice_may_be_written_in_any_case(load):
    settings = load("unit: AUTO\nhost: {kind: GitHub, label: Ready}\ndrift: {tampering: Flag}").settings
    assert (settings.unit, settings.host.kind, settings.drift.tampering) == ("auto", "github", "flag")
    assert settings.host.label == "Ready"


@pytest.mark.parametrize("name", ["1.10", "2.0", "007", "2026-01-03"])
def test_a_name_that_looks_like_a_number_keeps_its_spelling(load, name):
    settings = load(f"commit: {{branch: {name}}}\nhost: {{base: {name}}}\nverify: [{name}]").settings
    assert (settings.commit.branch, settings.host.base, settings.verify) == (name, name, (name,))


def test_a_number_may_have_spare_zeros(load):
    settings = load("budgets: {max_cost: 2.50}\nattempts: 010\nsettle: 0.10\nuntil: 07").settings
    assert (settings.budgets.max_cost, settings.attempts, settings.settle) == (2.5, 10, 0.1)
    assert settings.until == "07:00"
