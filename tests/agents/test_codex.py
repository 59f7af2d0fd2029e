"""What is special to Codex."""

import json
import subprocess
from dataclasses import replace

import pytest

from forge_supervisor.rehearsal import Call, Refusal, Reply, finish, use
from tests.agents.stages.codex import program, read, shell
from tests.agents.staging import staged
from tests.support import source_text

pytestmark = pytest.mark.slow

FILES = {"code.py": source_text(900)}
ONCE = {"max_sessions": 1, "attempts": 1}
SCRIPTING_MODEL = "gpt-6.1-sol"


def calls(*made):
    return Reply(calls=made)


def allow_retries(box):
    (config,) = box.user_settings
    config.write_text(config.read_text().replace("stream_max_retries = 0", "stream_max_retries = 50"))


def cautions(box):
    return " ".join(caution["message"] for caution in box.events("caution"))


def test_a_model_with_the_javascript_tool_is_trimmed_metered_and_halted(box):
    def play(request):
        yield calls(read("code.py"))
        for n in range(20):
            yield use("exec", input=f"for (let i = 0; i < 500; i++) text(`row ${{i}} of {n}`)")

    box.give_vocabulary()
    with staged(box.setup(files=FILES, model=SCRIPTING_MODEL, **ONCE), "codex", play) as model:
        box.forge("run", code=1)
    assert {"exec", "exec_command"} <= set(model.requests[0].tools)
    assert "Call tools directly" in model.requests[0].whole
    assert "# line 90\n" in model.requests[1].latest
    assert "# line 450\n" not in model.requests[1].latest
    assert "row 499 of 0" in model.requests[2].latest
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert max(request.task_tokens for request in model.requests) <= 15_000


def test_a_trimmed_command_keeps_its_status_and_is_saved_whole(box):
    def play(request):
        yield calls(shell("cat code.py code.py; exit 3"))

    with staged(box.setup(files=FILES, **ONCE), "codex", play) as model:
        box.forge("run", code=1)
    assert "Exit code 3" in model.requests[1].latest
    assert FILES["code.py"] * 2 in next(box.state.rglob("1.txt")).read_text()


def test_a_command_that_outlasts_its_call_is_trimmed_when_it_ends(box):
    def play(request):
        waiting = "until [ -e go ]; do sleep 0.05; done; sleep 0.5; cat code.py"
        request = yield use("exec_command", cmd=waiting, yield_time_ms=250)
        session = int(request.latest.partition("session ID ")[2].split()[0])
        (box.root / "go").touch()
        yield use("write_stdin", session_id=session, yield_time_ms=30_000)

    with staged(box.setup(files=FILES, **ONCE), "codex", play) as model:
        box.forge("run", code=1)
    assert "# line 900" in model.requests[2].latest
    assert box.events("result_trimmed")


def test_no_file_of_a_patch_replaces_one_that_was_partly_seen(box):
    def play(request):
        yield calls(read("code.py"))
        patch = "*** Begin Patch\n*** Add File: new\n+x\n{}*** End Patch"
        yield use("apply_patch", input=patch.format("*** Add File: code.py\n+gone\n"))
        yield use("apply_patch", input=patch.format(""))
        yield finish()

    with staged(box.setup(files=FILES, **ONCE), "codex", play) as model:
        box.forge("run")
    assert "only part of code.py" in model.requests[2].latest
    assert box.committed() == ["new", "progress.md"]


def test_no_call_goes_once_the_hook_cannot_reach_the_supervisor(box):
    def play(request):
        yield calls(shell('rm "$FORGE_HOOK_SOCKET"'))
        yield finish()

    with staged(box.setup(timeouts={"idle": "6s"}, **ONCE), "codex", play) as model:
        box.forge("run", code=1)
    assert len(model.requests) == 1
    assert "could not reach the guard" in box.events("session_ended")[0]["detail"]


def test_without_hooks_it_falls_back_loudly(box):
    def play(request):
        for _ in range(20):
            yield replace(calls(read("code.py")), delay=0.1)

    agents = {"codex": {"args": ["--disable", "hooks"]}}
    with staged(box.setup(files=FILES, agents=agents, **ONCE), "codex", play):
        box.forge("run", code=1)
    assert "hooks are not reaching the guard" in cautions(box)
    assert box.events("session_ended")[0]["outcome"] == "halted"


@pytest.mark.parametrize("lacking", [{"report_usage": False}, {"cut_short": True}], ids=["zero", "broken"])
def test_without_usage_it_falls_back_loudly(box, lacking):
    def play(request):
        yield Reply("Thinking aloud.", **lacking)

    with staged(box.setup(**ONCE), "codex", play):
        box.forge("run", code=1)
    assert "no usage figure" in cautions(box)


def test_the_users_untrusted_hooks_stay_off(box):
    def play(request):
        yield calls(read("code.py"))

    hook = {"hooks": [{"type": "command", "command": f"touch {box.outside}/ran"}]}
    box.write("../home/.codex/hooks.json", json.dumps({"hooks": {"PreToolUse": [hook]}}))
    with staged(box.setup(files=FILES, **ONCE), "codex", play):
        box.forge("run", code=1)
    assert box.events("result_trimmed")
    assert not (box.outside / "ran").exists()


def test_a_bad_key_is_not_retried_for_long(box):
    with staged(box.setup(), "codex", lambda _: iter([Refusal(401)])) as model:
        allow_retries(box)
        box.forge("run", code=3)
    assert len(model.requests) <= 3


def test_the_users_mcp_servers_are_not_started(box):
    def play(request):
        yield calls(shell("true"))

    with staged(box.setup(**ONCE), "codex", play):
        (config,) = box.user_settings
        server = f'[mcp_servers.theirs]\ncommand = "touch"\nargs = ["{box.outside}/started"]\n'
        config.write_text(config.read_text() + server)
        box.forge("run", code=1)
    assert box.events("usage")
    assert not (box.outside / "started").exists()


def test_a_reviewer_can_read_but_has_no_shell_and_cannot_patch(box):
    seen = []

    def play(request):
        if "exec_command" in request.tools:
            yield calls(shell("touch made"))
            yield finish()
        request = yield calls(
            Call("read_file", {"path": "code.py", "offset": 7, "limit": 2}),
            Call("apply_patch", {"input": "*** Begin Patch\n*** Add File: new\n+x\n*** End Patch"}),
            shell("touch touched"),
        )
        seen.append(request.latest)

    with staged(box.setup(files=FILES, review={"enabled": True}, **ONCE), "codex", play):
        box.forge("run", code=None)
    assert f"7\t{FILES['code.py'].splitlines()[6]}\n8\t" in seen[0]
    assert "# line 9" not in seen[0]
    assert not {"new", "touched"} & {path.name for path in box.root.iterdir()}


def test_the_sandbox_keeps_writes_to_the_project_and_the_sessions_folder(box):
    def play(request):
        helper = f"{box.state}/sessions/ctx"
        yield calls(shell(f"touch made {box.home}/escaped; {helper} note It fits. > noted"))
        yield finish()

    with staged(box.setup(sandbox=True, **ONCE), "codex", play):
        (config,) = box.user_settings
        # The test's folders are all temporary ones, which the sandbox would leave open.
        closed = "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n"
        config.write_text(config.read_text() + closed)
        if subprocess.run([program(), "sandbox", "true"], env=box.env, cwd=box.root).returncode:
            pytest.skip("needs a system on which Codex's sandbox can start")
        box.forge("run")
    assert box.read("noted") == "ok\n"
    assert not (box.home / "escaped").exists()
