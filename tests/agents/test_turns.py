"""Whose time it is, for every real, pinned agent CLI: the agent's ticks are taken back, and a person's stay."""

import pytest

from forge_supervisor.rehearsal import Call, Reply, finish
from tests.agents.staging import AGENTS, stage_of, staged
from tests.support import eventually

PLAN = "## Epic 1\n- [ ] Task 1.1: One\n\n## Epic 2\n" + "".join(
    f"- [ ] Task 2.{n}: Other {n}\n" for n in (1, 2, 3)
)
TICK_ALL = 'for f in *.md; do text=$(sed "s/\\[ \\]/[x]/" "$f"); echo "$text" > "$f"; done; touch made\n'
WAIT_THEN_TICK = f"until [ -e ../go ]; do sleep 0.05; done\n{TICK_ALL}"


def ticked(box):
    return [line.split()[3].rstrip(":") for line in box.read().splitlines() if "[x]" in line]


def undone(box):
    return sorted(event["ticked"] for event in box.events("tick_undone"))


def tick_by_hand(box, task):
    box.write("progress.md", box.read().replace(f"[ ] Task {task}", f"[x] Task {task}"))


@pytest.mark.parametrize("name", AGENTS)
def test_a_scripts_ticks_are_taken_back_and_those_made_during_a_reply_stay(box, name):
    shell = stage_of(name).shell

    def play(request):
        tick_by_hand(box, "2.1")
        yield Reply(calls=(shell("true"), shell("echo one")))
        tick_by_hand(box, "2.2")
        yield Reply(calls=(shell("true"), shell("sh tidy.sh")))
        yield finish()

    with staged(box.setup(PLAN, files={"tidy.sh": TICK_ALL}, attempts=1), name, play):
        box.forge("run", "epic-1")
    assert ticked(box) == ["1.1", "2.1", "2.2"]
    assert undone(box) == ["1.1", "2.3"]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("codex", Call("exec_command", {"cmd": "sh tidy.sh", "yield_time_ms": 250})),
        pytest.param(
            "gemini",
            Call("run_shell_command", {"command": "sh tidy.sh", "is_background": True}),
            marks=pytest.mark.npm,
        ),
        pytest.param(
            "copilot",
            Call("bash", {"command": "sh tidy.sh", "description": "Tidy", "mode": "async"}),
            marks=pytest.mark.npm,
        ),
    ],
)
def test_the_ticks_of_a_command_in_the_background_are_taken_back(box, name, call):
    def play(request):
        yield Reply(calls=(call,))
        box.write("../go", "")
        eventually((box.root / "made").exists)
        while True:
            yield finish()

    with staged(box.setup(PLAN, files={"tidy.sh": WAIT_THEN_TICK}, attempts=1), name, play):
        box.forge("run", "epic-1")
    assert ticked(box) == ["1.1"]
    assert undone(box) == ["1.1", "2.1", "2.2", "2.3"]


def test_with_no_hooks_the_whole_session_is_the_agents(box):
    def play(request):
        tick_by_hand(box, "2.1")
        yield Reply(calls=(stage_of("claude").shell("touch made"),))
        tick_by_hand(box, "2.2")
        yield finish()

    with staged(box.setup(PLAN, attempts=1, agents={"claude": {"args": ["--bare"]}}), "claude", play):
        box.forge("run", "epic-1")
    assert ticked(box) == ["1.1"]
    assert undone(box) == ["2.1", "2.2"]
