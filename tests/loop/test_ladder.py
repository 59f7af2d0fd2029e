from forge_supervisor.agents.ladder import Choice, on_rung
from forge_supervisor.config import Settings
from tests.support import TWO_TASKS, WORK


def test_each_rung_builds_on_the_one_before_and_a_new_agent_brings_its_own_model():
    settings = Settings(escalate=[{"model": "opus"}, {"ceiling": "30K"}, {"agent": "codex"}])
    assert [on_rung(settings, Choice(model="haiku"), rung) for rung in range(4)] == [
        Choice(None, "haiku", None),
        Choice(None, "opus", None),
        Choice(None, "opus", 30_000),
        Choice("codex", None, 30_000),
    ]


def test_a_task_out_of_attempts_climbs_with_fresh_ones_and_the_next_starts_at_the_bottom(box):
    strong = {"command": box.agent(WORK, "strong.sh")}
    ladder = [{"ceiling": "30K"}, {"agent": "strong"}]
    weak = f'[ "$FORGE_TASK_ID" = 1 ] && exit 1; {WORK}'
    box.setup(
        TWO_TASKS, weak, attempts=2, escalate=ladder, agents={"strong": strong}, session={"warning": 9000}
    )
    box.forge("run")
    started = [(e["task"], e["agent"], e["ceiling"], e["warning"]) for e in box.events("session_started")]
    assert started == [
        *[("1", "command", 15_000, 9000)] * 2,
        *[("1", "command", 30_000, 24_000)] * 2,
        ("1", "strong", 30_000, 24_000),
        ("2", "command", 15_000, 9000),
    ]
    assert [(e["rung"], e["agent"]) for e in box.events("escalated")] == [(1, "command"), (2, "strong")]
    assert [e["rung"] for e in box.events("task_done")] == [2, 0]


def test_a_question_does_not_climb_and_the_top_rung_blocks(box):
    agent = "[ $FORGE_TASK_ID = 2 ] && exit 1; echo 'Which port?'; echo '<promise>BLOCKED</promise>'"
    box.setup(TWO_TASKS, agent, attempts=1, keep_going=True, escalate=[{"ceiling": "30K"}])
    box.forge("run", code=1)
    assert [e["task"] for e in box.events("escalated")] == ["2"]
    assert [e["task"] for e in box.events("task_blocked")] == ["1", "2"]


def test_a_prompt_with_no_room_climbs_to_a_ceiling_that_holds_it(box):
    plan = "- [ ] Task 1: Make the thing\n" + "".join(f"  - detail number {n}\n" for n in range(400))
    box.setup(plan, WORK, session={"ceiling": 2000}, escalate=[{"ceiling": "30K"}]).forge("run")
    assert [e["ceiling"] for e in box.events("session_started")] == [30_000]


def test_without_a_ladder_a_task_blocked_for_room_names_the_setting(box):
    said = box.setup(agent="yes", attempts=1, pivots={"auto": False}).forge("run", code=1).stdout
    assert "more room" in said and "`escalate`" in said
    assert {e["ceiling"] for e in box.events("session_started")} == {15_000}


def test_an_unknown_agent_on_a_rung_is_refused_before_any_session(box):
    box.setup(agent=WORK, escalate=[{"agent": "nobody"}])
    assert "nobody" in box.forge("run", code=2).stderr
    assert not box.events("session_started")
