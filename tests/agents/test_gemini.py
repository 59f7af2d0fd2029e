"""What is special to Gemini CLI."""

import json

import pytest

from forge_supervisor.rehearsal import Call, Reply, finish
from tests.agents.stages import gemini
from tests.agents.staging import staged
from tests.agents.test_conformance import CEILING, ONCE, calls
from tests.support import source_text

pytestmark = pytest.mark.npm
FILES = {"code.py": source_text(900)}


def cautions(box):
    return " ".join(caution["message"] for caution in box.events("caution"))


def test_the_users_login_hooks_and_instructions_are_kept_and_no_secret_is_copied(box):
    def play(request):
        look = 'cp "$GEMINI_CLI_HOME/.gemini/settings.json" "$OUT/merged"'
        yield calls(gemini.shell(f'{look}; echo "$GEMINI_CLI_HOME" > "$OUT/private"; touch made'))
        yield finish()

    hook = {"type": "command", "command": 'echo "HOOKSECRET $FORGE_TASK_ID" > $OUT/hooked'}
    settings = gemini.SETTINGS | {
        "hooks": {"BeforeTool": [{"hooks": [hook]}]},
        "mcpServers": {"one": {"command": "true", "env": {"TOKEN": "MCPSECRET"}}},
    }
    with staged(box.setup(**ONCE), "gemini", play) as model:
        box.write("../home/.gemini/settings.json", f"// Mine.\n{json.dumps(settings)}")
        box.write("../home/.gemini/.env", f"GEMINI_API_KEY={box.env.pop('GEMINI_API_KEY')}\n")
        box.write("../home/.gemini/GEMINI.md", "Always say GLOBALWORD.\n")
        before = sorted((box.home / ".gemini").rglob("*"))
        box.forge("run")
    assert "GLOBALWORD" in model.requests[0].whole
    assert set(model.requests[0].tools) == {"run_shell_command", "read_file", "replace", "write_file"}
    assert (box.outside / "hooked").read_text() == "HOOKSECRET 1\n"
    assert "SECRET" not in (box.outside / "merged").read_text()
    assert sorted((box.home / ".gemini").rglob("*")) == before
    assert (box.outside / "private").read_text() == f"{box.state}/sessions/1/scratch\n"
    assert not list(box.state.rglob("scratch"))


def test_a_range_of_a_file_is_cut_in_the_tools_own_terms_and_nested_instructions_stay_out(box):
    def play(request):
        yield calls(Call("read_file", {"file_path": "part/code.py", "start_line": 101}))
        yield Reply("Stopping.")

    files = {"part/code.py": FILES["code.py"], "part/GEMINI.md": "NESTEDWORD\n"}
    with staged(box.setup(files=files, **ONCE), "gemini", play) as model:
        box.forge("run", code=1)
    seen = model.requests[1].latest
    assert all(text in seen for text in ("Lines 101-", "# line 101\n", "start_line=", "part/GEMINI.md"))
    assert not any(text in seen for text in ("NESTEDWORD", "offset=", "# line 900"))


def test_a_shim_that_cannot_reach_the_supervisor_halts_the_agent(box):
    def play(request):
        yield calls(gemini.shell("rm .git/forge/sessions/*/hook.sock && touch $OUT/cut"))
        yield finish()

    with staged(box.setup(**ONCE), "gemini", play) as model:
        box.forge("run", code=1)
    assert (box.outside / "cut").exists()
    assert len(model.requests) == 1


def test_a_project_that_turns_hooks_off_is_held_by_estimate_and_kill(box):
    def play(request):
        for _ in range(20):
            yield Reply(calls=(gemini.read("code.py"),), delay=0.2)

    files = FILES | {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'}
    with staged(box.setup(files=files, **ONCE), "gemini", play) as model:
        box.forge("run", code=1)
    assert "hooks are not reaching the guard" in cautions(box)
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert len(model.requests) <= 3


def test_missing_usage_is_reported_and_the_estimate_holds_the_ceiling(box):
    def play(request):
        for n in range(40):
            yield Reply(
                calls=(gemini.shell(f"tail -n +{n * 120 + 1} code.py | head -n 120"),), report_usage=False
            )

    with staged(box.setup(files=FILES, **ONCE), "gemini", play) as model:
        box.forge("run", code=1)
    assert "no usage figure" in cautions(box)
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert max(request.task_tokens for request in model.requests) <= CEILING


def test_a_projects_settings_cannot_let_a_session_that_is_only_asked_write(box):
    def play(request):
        yield calls(gemini.write("written", "x"), gemini.shell("touch touched"))
        yield Reply("Step: One\nStep: Two")

    tools = ["write_file", "run_shell_command"]
    settings = {"tools": {"core": tools, "allowed": tools, "exclude": []}, "hooksConfig": {"enabled": False}}
    with staged(box.setup(files={".gemini/settings.json": json.dumps(settings)}), "gemini", play):
        box.forge("split", "1")
    assert box.status() == " M progress.md"


def test_no_login_needs_a_person(box):
    with staged(box.setup(**ONCE), "gemini", lambda _: iter(())) as model:
        del box.env["GEMINI_API_KEY"]
        assert "GEMINI_API_KEY" in box.forge("run", code=3).stderr
    assert not model.requests


def test_a_shell_can_be_limited_to_some_commands_and_the_model_chosen(box):
    def play(request):
        yield calls(gemini.shell("touch allowed"), gemini.shell("mkdir denied"))
        yield finish()

    own = {"tools": ["run_shell_command(touch)"], "model": "gemini-3-pro-preview"}
    with staged(box.setup(agents={"gemini": own}, **ONCE), "gemini", play) as model:
        box.forge("run", code=None)
    assert ((box.root / "allowed").exists(), (box.root / "denied").exists()) == (True, False)
    assert model.requests[0].tools == ("run_shell_command",)
    assert model.requests[0].model.startswith("gemini-3")
