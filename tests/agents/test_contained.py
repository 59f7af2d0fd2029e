"""Agents under real bubblewrap."""

import json
import shlex

import pytest

from forge_supervisor.agents.clis.opencode.traces import Traces
from forge_supervisor.agents.contained.logins import refreshed
from forge_supervisor.agents.contained.shown import cage_without_session
from forge_supervisor.agents.registry import profile
from forge_supervisor.config import Settings
from forge_supervisor.contain import Access, Cage
from forge_supervisor.rehearsal import Call, Reply, finish
from tests.agents.staging import AGENTS, stage_of, staged
from tests.contain.conftest import caged  # noqa: F401
from tests.support import DONE, NOWHERE, eventually, kill_with_children, need, source_text

ONCE = {"max_sessions": 1, "attempts": 1}
EXPIRES = 4_000_000_000_000
OAUTH = {"type": "oauth", "access": "OLD", "refresh": "r", "expires": EXPIRES}
LOGINS = {
    "claude": (".claude/.credentials.json", {"claudeAiOauth": {"accessToken": "OLD", "expiresAt": EXPIRES}}),
    "codex": (
        ".codex/auth.json",
        {"tokens": {"id_token": "e30.e30.x", "access_token": "OLD", "refresh_token": "r"}},
    ),
    "gemini": (".gemini/oauth_creds.json", {"access_token": "OLD", "expiry_date": EXPIRES}),
    "opencode": (".local/share/opencode/auth.json", {"elsewhere": OAUTH}),
    "pi": (".pi/agent/auth.json", {"elsewhere": OAUTH}),
}
HISTORY = {
    "claude": ".claude/projects/other/chat.jsonl",
    "codex": ".codex/sessions/chat.jsonl",
    "gemini": ".gemini/tmp/other/chat.json",
    "opencode": ".local/share/opencode/storage/chat.json",
    "copilot": ".copilot/session-state/other/events.jsonl",
    "pi": ".pi/agent/sessions/chat.jsonl",
}


@pytest.fixture
def box(caged):  # noqa: F811
    return caged


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("flags", [(), ("--worktree",)], ids=["in place", "under the home folder"])
def test_work_lands_under_the_ceiling_and_only_the_login_leaves(box, name, flags):
    stage = stage_of(name)
    login, tokens = LOGINS.get(name, ("unused.json", {}))
    secrets = [box.plant(".ssh/id_test"), box.plant(HISTORY[name])]
    box.plant(login, json.dumps(tokens))
    box.env |= {"MISTRAL_API_KEY": "planted-secret", "AWS_SECRET_ACCESS_KEY": "planted-secret"}
    helper = box.state / "sessions/ctx"

    def shell(command):
        return Reply(calls=(stage.shell(command),))

    def play(request):
        yield shell(
            f"cat {shlex.join(map(str, secrets))}; echo leaked=$(env | grep -c planted); ln -s {secrets[0]} /tmp/key"
        )
        yield Reply(calls=(stage.read("/tmp/key"),))
        # A blank line leaves its own copy readable. Codex rereads that, and goes offline if it is broken.
        yield shell(f"echo >> {box.user_settings[0]}; cd; sed -i s/OLD/NEW/ {login}")
        yield shell("seq 40000; echo LASTLINE")
        yield shell(
            f"{helper} note 'Lesson: Inside.'; {helper} restore 1.1 7-7 > seven; {helper} outline a.py"
        )
        yield Reply(calls=tuple(stage.shell(f"tail -n +{n} code.py") for n in (1, 2, 3)))
        yield finish()

    box.give_vocabulary()
    box.setup(files={"code.py": source_text(900), "a.py": "def outlined():\n    pass\n"}, **ONCE)
    with staged(box, name, play) as model:
        before = box.user_settings[0].read_bytes()
        box.forge("run", *flags)
    assert box.committed() == ["progress.md", "seven"]
    assert box.read("seven") == "7\n"
    assert "planted-secret" not in model.requests[-1].whole
    assert "leaked=0" in model.requests[1].latest
    assert "LASTLINE" in model.requests[4].latest
    assert "outlined" in model.requests[5].latest
    assert box.query("SELECT text FROM remarks") == [("Inside.",)]
    assert max(request.task_tokens for request in model.requests) <= 15_000
    assert [event["context"] for event in box.events("usage")] == [each.context for each in model.requests]
    assert [caution["message"][:22] for caution in box.events("caution")] == ["No check is configured"]
    assert box.user_settings[0].read_bytes() == before
    assert json.loads((box.home / login).read_text()) == json.loads(json.dumps(tokens).replace("OLD", "NEW"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_agents_own_sandbox_nests_for_an_ordinary_user(box, name):
    need("socat")

    def play(request):
        helper = box.state / "sessions/ctx"
        command = f"touch made {box.outside}/escaped; {helper} note 'Lesson: Nested.'"
        yield Reply(calls=(stage_of(name).shell(command),))
        yield finish()

    # Codex's sandbox leaves /tmp open, and this test's folders are there.
    closed = [f"-csandbox_workspace_write.exclude_{what}=true" for what in ("slash_tmp", "tmpdir_env_var")]
    with staged(box.setup(sandbox=True, agents={"codex": {"args": closed}}, **ONCE), name, play):
        box.forge("run", prefix=box.unprivileged())
    assert box.committed() == ["made", "progress.md"]
    assert not (box.outside / "escaped").exists()
    assert box.query("SELECT text FROM remarks") == [("Nested.",)]


@pytest.mark.slow
def test_the_tools_that_we_lend_read_only_what_the_agent_could(box):
    key = box.plant(".ssh/id_test")

    def play(request):
        asked = [("read_file", {"path": str(path)}) for path in (key, key.parent, "link", "open.txt")]
        asked += [("search_files", {"text": "-", "path": str(path)}) for path in (key.parent, "folder", ".")]
        yield Reply(calls=tuple(Call(*each) for each in asked))

    (box.root / "link").symlink_to(key)
    (box.root / "folder").symlink_to(key.parent)
    own = {"tools": ["read_file", "search_files"]}
    box.setup(files={"open.txt": "in-the-tree\n"}, agents={"codex": own}, **ONCE)
    with staged(box, "codex", play) as model:
        box.forge("run", code=1)
    assert "open.txt:1: in-the-tree" in model.requests[1].latest
    assert "planted-secret" not in model.requests[1].whole
    assert "id_test" not in model.requests[1].latest


@pytest.mark.parametrize("pty", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_any_program_runs_from_the_home_folder_and_cannot_change_its_sessions_records(box, pty):
    key = box.plant(".ssh/id_test")
    box.plant("tools/mine/package.json", "{}")
    box.plant("tools/mine/part.sh", "echo part > made")
    script = f"""#!/bin/sh
. "$(dirname "$0")/../part.sh"
echo "$OWN_KEY$OTHER_KEY" >> made
cat {key} >> made
cd {box.state}/sessions/1
echo forged >> transcript.jsonl; touch plan.ticked; ln -sf {key} requests
../ctx note 'Lesson: Noted.'
{DONE}
"""
    program = box.plant("tools/mine/cli/run", script)
    program.chmod(0o755)
    box.env["OTHER_KEY"] = "other-secret"
    own = {"command": [str(program)], "env": {"OWN_KEY": "own"}, "pty": pty}
    box.setup(agents={"mine": own}, **ONCE).forge("run", "--agent", "mine")
    assert box.read("made") == "part\nown\n"
    assert "forged\n" not in (box.state / "sessions/1/transcript.jsonl").read_text()
    assert box.query("SELECT text FROM remarks") == [("Noted.",)]


@pytest.mark.slow
def test_a_login_goes_both_ways_while_the_agent_runs_and_outlasts_a_kill(box):
    path, _ = LOGINS["pi"]
    login = box.plant(path, json.dumps({"one": OAUTH}))
    script = f"""
[ "$1" = --version ] && exit
sed -i s/OLD/INSIDE/ {login}
until grep -q OUTSIDE {login}; do sleep 0.02; done
sed -i s/OUTSIDE/LAST/ {login}
sleep 600
"""
    own = {"command": ["sh", str(box.plant("pi.sh", script))]}
    supervisor = box.setup(agents={"pi": own}, **ONCE).start("run", "--agent", "pi")
    eventually(lambda: "INSIDE" in login.read_text())
    box.plant(path, login.read_text().replace("INSIDE", "OUTSIDE"))
    eventually(lambda: "LAST" in login.read_text())
    kill_with_children(supervisor)
    files = [file for file in box.beyond.rglob("*") if file.is_file() and not file.is_symlink()]
    assert [file for file in files if b'"LAST"' in file.read_bytes()] == [login]


@pytest.mark.parametrize(
    "now",
    [
        {},
        [],
        {"one": OAUTH | {"access": "!touch outside"}},
        {"one": OAUTH | {"access": "$HOME", "refresh": "{file:~/.ssh/id_test}"}},
        {"one": OAUTH | {"access": "", "refresh": {"access": "x"}}},
        {"one": OAUTH | {"type": "api_key", "key": "!touch outside"}},
        {"one": OAUTH, "two": OAUTH},
    ],
)
def test_nothing_but_a_new_token_reaches_the_users_login(now):
    users = {"one": OAUTH}
    assert refreshed(users, users, now, ("access", "refresh", "expires")) == users


def test_a_token_that_the_agent_left_alone_does_not_undo_a_newer_one():
    given = {"one": OAUTH, "two": OAUTH}
    users, now = given | {"one": OAUTH | {"access": "A"}}, given | {"two": OAUTH | {"access": "B"}}
    assert refreshed(users, given, now, ("access",)) == {"one": users["one"], "two": now["two"]}


@pytest.mark.parametrize(
    ("name", "model", "variables", "kept"),
    [
        ("claude", None, {}, ["ANTHROPIC_API_KEY"]),
        ("claude", None, {"CLAUDE_CODE_USE_BEDROCK": "1"}, ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"]),
        ("codex", None, {}, ["OPENAI_API_KEY"]),
        ("gemini", None, {}, ["GEMINI_API_KEY"]),
        ("copilot", None, {}, ["GH_TOKEN"]),
        ("copilot", None, {"COPILOT_PROVIDER_BASE_URL": NOWHERE}, []),
        ("opencode", "openai/gpt-5.5", {}, ["OPENAI_API_KEY"]),
        ("pi", "amazon-bedrock/any", {}, ["AWS_SECRET_ACCESS_KEY"]),
        ("pi", None, {}, ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"]),
    ],
)
def test_an_agent_keeps_only_the_keys_of_its_route(tmp_path, name, model, variables, kept):
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN")
    env = dict.fromkeys(keys, "a-dummy-value") | variables | {"HOME": str(tmp_path)}
    cage = cage_without_session(profile(Settings(), name, model), env, Cage(tmp_path), tmp_path)
    assert [key for key in keys if key in cage.environment(env)] == kept


def test_a_script_that_became_a_link_to_a_secret_opens_nothing(box):
    key, other_tree = box.plant(".ssh/id_test"), box.beyond / "tree"
    other_tree.mkdir()
    (box.root / "agent.sh").symlink_to(key)
    agent = profile(Settings(agent_command=f"sh {box.root / 'agent.sh'}"))
    for top in (box.root, other_tree):
        cage = cage_without_session(agent, box.env, box.containment().cage(top, box.root / ".git"), top)
        assert cage.access(key) is Access.HIDDEN


THEIR_ADAPTER = """
import contextlib
from forge_supervisor.agents.adapter import Adapter, Capabilities, Launch

class Theirs(Adapter):
    program = "sh"
    capabilities = Capabilities(usage=False, trim=False, warn=False, halt=False)

    def launch(self):
        return Launch(["sh", "-c", 'echo "$THEIR_KEY" > made; cat > "$ANSWERS/last"'], {"THEIR_KEY": "theirs"})

    @contextlib.asynccontextmanager
    async def prepared(self, monitor):
        (self.spec.folder / "answers").mkdir()
        yield {"ANSWERS": str(self.spec.folder / "answers")}

    async def drive(self, child, monitor):
        child.pipes.write(b"<promise>TASK COMPLETE</promise>")
        child.pipes.close_stdin()
        await child.wait()
        monitor.count_as_one_call()
        monitor.finished((self.spec.folder / "answers/last").read_text())
"""


@pytest.mark.slow
def test_another_packages_adapter_works_unchanged(box):
    box.plant("plugins/theirs.py", THEIR_ADAPTER)
    box.plant("plugins/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    entry_point = "[forge_supervisor.adapters]\ntheirs = theirs:Theirs\n"
    box.plant("plugins/theirs-1.dist-info/entry_points.txt", entry_point)
    box.env["PYTHONPATH"] = str(box.home / "plugins")
    box.setup(**ONCE).forge("run", "--agent", "theirs")
    assert box.read("made") == "theirs\n"


@pytest.mark.slow
def test_the_trial_call_proves_the_guard_inside(box):
    def play(request):
        for command in ("seq 1 4000", "echo second", "echo third"):
            yield Reply(calls=(stage_of("claude").shell(command),))

    with staged(box.setup(), "claude", play):
        assert "It was halted after call 2" in box.forge("doctor", "--call", code=None).stdout


def test_tidying_up_after_opencode_follows_no_planted_link(tmp_path):
    project, theirs = tmp_path / "project", tmp_path / "theirs/node_modules"
    (project / ".opencode").mkdir(parents=True)
    theirs.mkdir(parents=True)
    traces = Traces(project, {"HOME": str(tmp_path)})
    (project / ".opencode").rmdir()
    (project / ".opencode").symlink_to(theirs.parent)
    traces.undo()
    assert theirs.exists()


@pytest.mark.slow
def test_claude_code_logs_in_from_its_copy_and_knows_no_other_project(box):
    oauth = {"accessToken": "dummy", "refreshToken": "r", "expiresAt": EXPIRES, "scopes": ["user:inference"]}
    box.plant(LOGINS["claude"][0], json.dumps({"claudeAiOauth": oauth}))
    state = box.plant(".claude.json", json.dumps({"projects": {"/elsewhere": {"history": ["planted"]}}}))

    def play(request):
        yield Reply(calls=(stage_of("claude").shell("grep -c planted ~/.claude.json > found"),))
        yield finish()

    with staged(box.setup(**ONCE), "claude", play):
        del box.env["ANTHROPIC_API_KEY"]
        box.forge("run")
    assert box.read("found") == "0\n"
    assert "planted" in state.read_text()
