import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import add_subtasks, restore_marks, tick

PRD = """{"description": "A tea shop",
 "userStories": [
  {"id": "S-3", "title": "Pay", "priority": 10, "passes": false},
  {"id": "S-2", "title": "Basket", "notes": "says \\"passes\\": false", "extra": {"passes": false},
   "acceptanceCriteria": ["Holds tea"], "priority": 2,
   "passes" :  false},
  {"id": "S-1", "title": "Menu", "priority": 1, "passes": true},
  {"id": "S-4", "title": "Unsure", "passes": "no"}
]}"""


def test_stories_run_by_priority(read):
    plan = read(PRD, "prd.json")
    assert [(t.id, t.state, t.line) for t in plan.tasks] == [
        ("S-1", "done", 7),
        ("S-2", "open", 4),
        ("S-3", "open", 3),
    ]
    assert plan.tasks[1].acceptance == ("Holds tea",)
    assert plan.intro == "A tea shop"
    assert [entry.line for entry in plan.passed_over] == [8]


def test_a_tick_rewrites_only_that_storys_passes(read):
    plan = read(PRD, "prd.json")
    ticked = read(tick(plan, plan.get("S-2")), "prd.json")
    assert ticked.raw.decode() == PRD.replace('"passes" :  false', '"passes" :  true')
    assert restore_marks(ticked, plan, ["S-2"]) == plan.raw


def test_a_priority_that_is_no_number_is_reported(read):
    plan = read(PRD.replace('"priority": 1,', '"priority": null,'), "prd.json")
    assert plan.tasks[-1].id == "S-1"
    assert "line 7: the priority" in plan.warnings[-1]


def test_a_story_cannot_be_split(read):
    plan = read(PRD, "prd.json")
    with pytest.raises(PlanError, match="no subtasks"):
        add_subtasks(plan, plan.get("S-2"), ["a"])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [('{\n"userStories": [,]}', "line 2"), ("[]", "no task"), ('{"userStories": []}', "no task")],
)
def test_other_json_is_refused(read, text, complaint):
    with pytest.raises(PlanError, match=complaint):
        read(text, "prd.json")


def test_a_story_reads_as_it_did_in_the_first_release(read):
    story = """{"title": "Pay", "status": "new", "notes": "n", "steps": ["a"], "optional": true,
        "testCommand": "make", "subtasks": [{"title": "x", "passes": false}], "passes": false}"""
    (task,) = read(f'{{"userStories": [{story}]}}', "prd.json").tasks
    assert (task.id, task.fingerprint) == ("t-723afa39", "7028a3c397ed9605")
    assert (task.state, task.checks, task.acceptance) == ("open", (), ())
