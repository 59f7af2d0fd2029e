"""What opencode and pi share: a plugin that shows the guard their messages before each call."""

import pytest

from forge_supervisor.rehearsal import Reply, finish
from tests.agents.staging import bare_session, stage_of, staged
from tests.support import source_text

pytestmark = [pytest.mark.npm, pytest.mark.parametrize("name", ["opencode", "pi"])]
ONCE = {"max_sessions": 1, "attempts": 1}
FILES = {"code.py": source_text(900), "small.py": source_text(20)}
WITHOUT_PLUGIN = {
    "opencode": {"args": ["--pure"]},
    "pi": {"command": ["sh", "-c", "exec pi --mode json --no-session", "sh"]},
}


def cautions(box):
    return " ".join(caution["message"] for caution in box.events("caution"))


def test_no_call_leaves_once_the_supervisor_is_out_of_reach(box, name):
    def play(request):
        yield Reply(calls=(stage_of(name).shell("rm .git/forge/sessions/*/hook.sock"),))
        yield finish()

    with staged(box.setup(**ONCE), name, play) as model:
        box.forge("run", code=1)
    assert len(model.requests) == 1
    assert "cannot be reached" in box.events("session_ended")[0]["detail"]


def test_without_the_plugin_it_says_so_and_is_killed(box, name):
    def play(request):
        for _ in range(30):
            yield Reply(calls=(stage_of(name).shell("head -n 300 code.py"),))

    with staged(box.setup(files=FILES, agents={name: WITHOUT_PLUGIN[name]}, **ONCE), name, play):
        box.forge("run", code=1)
    assert "hooks are not reaching the guard" in cautions(box)
    assert box.events("session_ended")[0]["outcome"] == "halted"


def test_without_usage_it_says_so_and_still_trims(box, name):
    def play(request):
        yield Reply(calls=(stage_of(name).shell("cat code.py"),), report_usage=False)
        yield Reply("Stopping.", report_usage=False)

    with staged(box.setup(files=FILES, **ONCE), name, play) as model:
        box.forge("run", code=1)
    assert "no usage figure" in cautions(box)
    assert model.requests[1].task_tokens < 5000


def test_results_are_shaped_from_the_whole_output_and_stay_as_first_shown(box, name):
    stage = stage_of(name)

    def play(request):
        yield Reply(
            calls=(stage.shell("echo FIRST$?; seq 30000; exit 7"), stage.read(str(box.root / "a.png")))
        )
        yield Reply(
            calls=(
                stage.read(str(box.root / "small.py")),
                stage.shell("sleep 1; sed -i s/line/row/ small.py"),
            )
        )
        yield Reply(calls=(stage.read(str(box.root / "small.py")),))
        yield Reply("Stopping.")

    pixel = bytes.fromhex(
        "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
        "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
    )
    with staged(box.setup(files=FILES | {"a.png": pixel}, **ONCE), name, play) as model:
        box.forge("run", code=1)
    first, shown, _, last = model.requests
    assert set(first.tools) == {"bash", "read", "edit", "write"}
    for part in ("FIRST0\n", "\n30000\n", "code 7", "cannot be shown"):
        assert part in shown.latest, shown.latest
    assert last.whole.startswith(shown.whole)
    assert "# row 20" in last.latest


@pytest.mark.parametrize(
    ("access", "allowed"), [("read", {"read", "grep", "glob", "find", "ls"}), ("none", set())]
)
async def test_a_session_that_may_not_write_is_offered_no_tool_that_can(box, name, access, allowed):
    def play(request):
        yield Reply("Fine.")

    with staged(box.setup(), name, play) as model:
        outcome = await bare_session(box, name, access=access)
    assert outcome.last_message == "Fine."
    assert set(model.requests[0].tools) <= allowed
    assert bool(model.requests[0].tools) == bool(allowed)


@pytest.mark.parametrize("flood", ["seq 140000 | tr -d '\\n'", "seq 400000"], ids=["held", "spilled"])
def test_a_flood_keeps_its_first_and_last_lines(box, name, flood):
    def play(request):
        yield Reply(calls=(stage_of(name).shell(f"echo FIRST$?; {flood}; sleep 2; echo LAST$?; sleep 1"),))
        yield Reply("Stopping.")

    with staged(box.setup(**ONCE), name, play) as model:
        box.forge("run", code=1)
    shown = model.requests[1]
    assert "FIRST0\n" in shown.latest
    assert "LAST0" in shown.latest
    assert shown.task_tokens < 5000
