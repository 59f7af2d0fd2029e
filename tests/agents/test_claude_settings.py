"""What Claude Code's own settings files change: who is billed, and which commands may run."""

import json
import subprocess

import pytest

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.agents.clis.claude import accounts, home
from forge_supervisor.config import Settings
from forge_supervisor.rehearsal import Reply, bundled_claude, finish, shell
from forge_supervisor.rehearsal.stage import DUMMY_KEY
from tests.agents.staging import bare_session, staged
from tests.support import need, source_text

USERS = "../home/.claude/settings.json"
TOKEN = {"env": {"ANTHROPIC_AUTH_TOKEN": DUMMY_KEY}}
# In a mount namespace of its own, this lays a folder over /etc and runs a command.
OVER_ETC = 'mount -t overlay -o "lowerdir=$0:/etc" none /etc && exec "$@"'


def billed(box):
    return registry.account_for(registry.profile(Settings()), Settings(), box.env, box.root)


@pytest.mark.parametrize(
    ("path", "settings", "words"),
    [
        (USERS, TOKEN, "ANTHROPIC_AUTH_TOKEN"),
        (USERS, {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, "Bedrock"),
        (USERS, {"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}, "your Claude Code login"),
        (USERS, {"apiKeyHelper": f"echo {DUMMY_KEY}"}, "apiKeyHelper"),
        ("../moved/settings.json", {"env": {"CLAUDE_CODE_USE_VERTEX": 1}}, "Vertex"),
        (".claude/settings.local.json", {"env": {"CLAUDE_CODE_USE_FOUNDRY": "true"}}, "Foundry"),
    ],
)
def test_who_is_billed_agrees_with_claude_codes_own_word(box, path, settings, words):
    del box.env["ANTHROPIC_API_KEY"]
    if "moved" in path:
        box.env["CLAUDE_CONFIG_DIR"] = str(box.outside / "moved")
    box.write(path, json.dumps(settings))
    status = subprocess.run(
        [bundled_claude(), "auth", "status"], env=box.env, cwd=box.root, capture_output=True
    )
    assert words in billed(box).description
    assert billed(box).notional == (json.loads(status.stdout)["authMethod"] == "none")


def test_managed_settings_win_over_the_users(box, monkeypatch):
    monkeypatch.setattr(home, "MANAGED", box.outside / "managed")
    box.write(USERS, json.dumps({"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}))
    managed = {"env": {"CLAUDE_CODE_USE_BEDROCK": "0", "CLAUDE_CODE_USE_VERTEX": "1"}}
    box.write("../managed/managed-settings.d/10-cloud.json", json.dumps(managed))
    assert billed(box).description == "Google Vertex AI"


def working(request):
    yield shell("touch made")
    yield finish()


@pytest.mark.slow
def test_a_token_in_the_projects_settings_is_announced_as_paid(box):
    with box.setup(files={".claude/settings.json": json.dumps(TOKEN)}).model(working):
        del box.env["ANTHROPIC_API_KEY"]
        box.forge("run")
    said = [(event["account"], event["notional"]) for event in box.events("billing")]
    assert said == [("the token in ANTHROPIC_AUTH_TOKEN", False)]


@pytest.mark.slow
async def test_a_paid_account_that_no_file_showed_is_reported_by_the_session(box, monkeypatch):
    monkeypatch.setattr(accounts, "expected", lambda *_: accounts.LOGIN)
    seen = []
    with staged(box.setup(), "claude", working):
        del box.env["ANTHROPIC_API_KEY"]
        box.write(USERS, json.dumps(TOKEN))
        await bare_session(box, "claude", emit=seen.append)
    said = [(event.account, event.notional) for event in seen if isinstance(event, events.Billing)]
    assert said == [("the token in ANTHROPIC_AUTH_TOKEN", False)]


@pytest.mark.slow
async def test_under_managed_rules_an_allowed_command_runs_and_is_trimmed_and_no_other_runs(box):
    def play(request):
        yield shell("make fail")
        yield shell("touch forbidden")
        yield Reply("Stopping.")

    rules = {"allowManagedPermissionRulesOnly": True, "permissions": {"allow": ["Bash(make:*)"]}}
    box.write("../etc/claude-code/managed-settings.json", json.dumps(rules))
    prefix = [need("unshare"), "-m", "sh", "-c", OVER_ETC, str(box.outside / "etc")]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs mount namespaces")
    files = {"code.py": source_text(400), "Makefile": "fail:\n\t@cat code.py; echo $$THEIRS; false\n"}
    with staged(box.setup(files=files), "claude", play) as model:
        box.env["CLAUDE_ENV_FILE"] = str(box.write("../theirs.sh", "export THEIRS=THEIRWORD\n"))
        outcome = await bare_session(box, "claude", {"command": [*prefix, "claude"]})
    shown = model.requests[1].latest
    assert all(text in shown for text in ("# line 1\n", "THEIRWORD", "Exit code 2"))
    assert "# line 100\n" not in shown
    assert [denial.target for denial in outcome.denials] == ["touch forbidden"]
    assert not (box.root / "forbidden").exists()
