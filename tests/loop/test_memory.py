import sqlite3

import pytest

from forge_supervisor import Supervisor
from forge_supervisor.context.story import Story, body
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.memory.wording import gist
from tests.support import TWO_TASKS, WORK, eventually

THREE_TASKS = TWO_TASKS + "- [ ] Task 3: Make the last thing\n"
FORGE = """# Progress

## Current State
- Epic: 1

## Tasks
- [ ] Task 1.1: Parse
- [ ] Task 1.2: Print

## Patterns Learned
- Warm the pot
"""
TEACH = f'echo "Decision: Choice $FORGE_TASK_ID."; echo "Lesson: Trick $FORGE_TASK_ID."; {WORK}'


def teach(box, task, *decisions, lessons=(), plan="progress.md"):
    box.write(f"{task}.txt", "made\n")
    box.commit(f"{task}: Make it\n\n" + body(Story(task, plan, int(task[-1]), "", decisions, lessons)))
    return box.git("rev-parse", "HEAD")


def carried(box):
    return [entry["text"] for entry in Supervisor(box.root).memory()]


def brief(box):
    return Supervisor(box.root).preview()["prompt"]


def rebase(box, onto):
    """Every commit after `onto` gets a new hash, and git forgets the old ones."""
    box.git("checkout", "-qb", "base", onto)
    box.commit("Something else")
    box.git("checkout", "-q", "main")
    box.git("rebase", "-q", "base")
    box.git("branch", "-D", "base")
    box.git("update-ref", "-d", "ORIG_HEAD")
    box.git("reflog", "expire", "--expire=now", "--all")
    box.git("prune")


@pytest.fixture
def taught(box):
    box.setup(THREE_TASKS, WORK)
    box.start_commit = box.git("rev-parse", "HEAD")
    box.first, box.second = teach(box, "1", "Use cents."), teach(box, "2", "Use UTC.")
    return box


def test_what_a_run_teaches_is_listed_briefed_and_in_a_clone(box):
    box.setup(TWO_TASKS, TEACH).forge("run")
    assert "- Choice 1." in box.prompt(2) and "- Trick 1." in box.prompt(2)
    box.git("clone", "-q", ".", str(box.outside / "clone"))
    listed = box.json("-C", str(box.outside / "clone"), "memory", "list")
    assert [(each["kind"], each["text"], each["task"]) for each in listed[:2]] == [
        ("decision", "Choice 1.", "1"),
        ("lesson", "Trick 1.", "1"),
    ]
    assert listed[-1]["commit"] == box.git("rev-parse", "HEAD")
    box.git("reset", "-q", "--hard", "HEAD^")
    assert carried(box) == ["Choice 1.", "Trick 1."]
    assert "Choice 2." not in brief(box)


def test_another_branch_has_only_what_is_picked_onto_it(taught):
    assert carried(taught) == ["Use cents.", "Use UTC."]
    taught.git("checkout", "-qb", "other", taught.start_commit)
    assert carried(taught) == []
    taught.git("cherry-pick", taught.second)
    assert carried(taught) == ["Use UTC."]


@pytest.mark.parametrize("rebased", [False, True])
@pytest.mark.parametrize("reverts", [1, 2, 3])
def test_each_revert_turns_a_task_off_or_on(taught, reverts, rebased):
    for commit in [taught.first, "HEAD", "HEAD"][:reverts]:
        taught.git("revert", "--no-edit", commit)
    if rebased:
        rebase(taught, taught.start_commit)
    assert sorted(carried(taught)) == (["Use UTC."] if reverts % 2 else ["Use UTC.", "Use cents."])


def test_an_undo_is_known_by_its_trailer_after_a_rebase(taught):
    taught.git("rm", "-q", "1.txt")
    taught.commit(f"Undo 1\n\nThis reverts commit {taught.first}.\n\nForge-Undoes: 1 1")
    rebase(taught, taught.start_commit)
    assert carried(taught) == ["Use UTC."]
    taught.git("revert", "--no-edit", "HEAD")
    assert carried(taught) == ["Use UTC.", "Use cents."]


@pytest.mark.parametrize("how", ["merge", "joined"])
def test_a_squash_keeps_its_tasks_and_its_reverts(taught, how):
    teach(taught, "3", "Use tabs.")
    taught.git("revert", "--no-edit", taught.first)
    rebase(taught, taught.start_commit)
    joined = taught.git("log", "--reverse", "--format=* %B", "-4")
    taught.git("checkout", "-qb", "squashed", "HEAD~4")
    taught.git("merge", "-q", "--squash", "main")
    taught.git("commit", "-q", *(["--no-edit"] if how == "merge" else ["-m", f"All of it\n\n{joined}"]))
    assert carried(taught) == ["Use UTC.", "Use tabs."]
    taught.git("revert", "--no-edit", "HEAD")
    assert carried(taught) == []


def test_reverting_a_merge_withdraws_what_it_brought(taught):
    taught.git("checkout", "-qb", "trunk", taught.first)
    taught.git("merge", "-q", "--no-ff", "--no-edit", "main")
    taught.git("revert", "--no-edit", "-m", "1", "HEAD")
    assert carried(taught) == ["Use cents."]


@pytest.mark.slow
def test_the_ledger_speaks_for_a_commit_of_an_older_release(box):
    box.setup(TWO_TASKS, f"[ $FORGE_TASK_ID = 1 ] || exit 1; {TEACH}", attempts=1).forge("run", code=1)
    box.git("commit", "-q", "--amend", "-m", "1: Make the thing\n\nForge-Task: 1\nForge-Session: 1")
    assert carried(box) == []
    with sqlite3.connect(box.state / "ledger.sqlite") as ledger:
        ledger.execute("UPDATE remarks SET in_body = 0")
    ledger.close()
    assert carried(box) == ["Choice 1.", "Trick 1."]
    box.git("revert", "--no-edit", "HEAD")
    assert carried(box) == []
    box.git("reset", "-q", "--hard", "HEAD~2")
    assert carried(box) == []


@pytest.mark.slow
def test_without_commits_a_remark_holds_while_its_task_is_ticked(box):
    box.setup(TWO_TASKS, TEACH, commit={"enabled": False}).forge("run")
    assert "Choice 1." in box.prompt(2)
    box.write("progress.md", box.read().replace("[x] Task 2", "[ ] Task 2"))
    assert carried(box) == ["Choice 1.", "Trick 1."]


def test_a_plans_patterns_go_with_their_task_or_when_forgotten(box):
    box.setup(FORGE, f"echo 'Lesson: Warm the pot'; {TEACH}").forge("run")
    sources = {entry["text"]: entry["source"] for entry in Supervisor(box.root).memory()}
    assert sources["Trick 1.2."].startswith("task 1.2, commit ")
    assert sources["Trick 1.2."].endswith("progress.md, Patterns Learned")
    plan = box.read().replace("[x]", "[ ]")
    box.git("revert", "--no-edit", "HEAD", "HEAD^")
    box.write("progress.md", plan)
    assert "Trick 1.2." in plan and "Trick" not in brief(box)
    (entry,) = Supervisor(box.root).memory()
    assert (entry["text"], entry["source"]) == ("Warm the pot", "progress.md, Patterns Learned")
    Supervisor(box.root).forget(entry["number"])
    assert "Warm the pot" not in brief(box)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Use UTC for timestamps.", "we use `UTC` for all the timestamps", True),
        ("Don't use floats!", "Never use a float.", True),
        ("Store prices in cents", "Stored prices in cents.", True),
        ("Use floats.", "Do not use floats.", False),
        ("Use port 80.", "Use port 8080.", False),
        ("Use httpx instead of requests.", "Use requests instead of httpx.", False),
        ("Retry while n < 3", "Retry while n > 3", False),
        ("Return -1 on failure", "Return 1 on failure", False),
        ("Write it in C++", "Write it in C", False),
    ],
)
def test_only_a_rewording_is_a_repeat(one, other, same):
    assert (gist(one) == gist(other)) is same


def test_numbers_stay_and_a_forgotten_remark_does_not_come_back(taught):
    teach(taught, "3", "We use cents", "Use tabs.", lessons=("Use tabs",))
    assert carried(taught) == ["Use UTC.", "We use cents", "Use tabs."]
    assert "Forgot decision 2: We use cents" in taught.forge("memory", "forget", "2").stdout
    assert taught.json("memory", "forget", "3")["text"] == "Use tabs."
    teach(taught, "4", "use tabs", "Log to stderr.")
    assert [(each["number"], each["text"]) for each in taught.json("memory", "list")] == [
        (1, "Use UTC."),
        (4, "Log to stderr."),
    ]
    assert "tabs" not in brief(taught)
    assert "no entry 2" in taught.forge("memory", "forget", "2", code=2).stderr
    assert taught.status() == ""


def test_the_list_says_what_briefs_leave_out(box):
    box.setup(TWO_TASKS, WORK)
    teach(box, "1", *(f"Rule {n} is about {'many things, ' * 9}and more." for n in range(25)))
    listed, prompt = Supervisor(box.root).memory(), brief(box)
    assert [entry["in_briefs"] for entry in listed] == [entry["text"] in prompt for entry in listed]
    assert listed[-1]["in_briefs"] and not listed[0]["in_briefs"]
    assert "left out of briefs for room" in box.forge("memory", "list").stdout


def test_another_projects_decisions_stay_out(box):
    box.setup(TWO_TASKS, WORK, files={"shop/progress.md": TWO_TASKS})
    teach(box, "1", "Use cents.", plan="shop/done.md")
    teach(box, "2", "Use UTC.", plan="blog/progress.md")
    assert [entry["text"] for entry in Supervisor(box.root / "shop").memory()] == ["Use cents."]


def test_instructions_are_bounded_and_outlast_any_budget_or_template(box):
    box.setup(TWO_TASKS, WORK, files={".forge/prompts/task.md": "{{ task.title }}"}, brief={"budget": 1})
    supervisor = Supervisor(box.root)
    number = box.json("memory", "add", "Write {{ plain }} British English.\n## Rules")["number"]
    assert supervisor.remember("write {{ plain }} British English\n## Rules")["number"] == number
    assert "> write {{ plain }} British English\n> ## Rules" in brief(box)
    supervisor.remember("word " * 1000)
    for text, why in (("other " * 1000, "would pass 1,500 tokens"), (" \n", "empty")):
        with pytest.raises(ForgeError, match=why):
            supervisor.remember(text)
    supervisor.forget(number)
    assert "British" not in brief(box)
    assert box.status() == ""


@pytest.mark.slow
def test_a_running_supervisor_hears_of_changes_and_its_drift_gate_too(box):
    agent = f"""
    case $FORGE_TASK_ID in
    1) echo 'Decision: Use httpx instead of requests for HTTP calls.';;
    2) echo 'import requests' > two.py;;
    3) touch "$OUT/waiting"; until [ -e "$OUT/go" ]; do sleep 0.02; done; echo 'import requests' > three.py;;
    esac; {WORK}"""
    process = box.setup(THREE_TASKS + "- [ ] Task 4: Finish\n", agent).start("run")
    eventually((box.outside / "waiting").exists)
    box.forge("memory", "forget", "1")
    box.forge("memory", "add", "Keep it short.")
    (box.outside / "go").touch()
    box.finish(process)
    assert [(each["task"], each["type"]) for each in box.events("drift_signal")] == [("2", "contradiction")]
    assert "httpx" not in box.prompt(4) and "> Keep it short." in box.prompt(4)


def test_memory_needs_neither_a_plan_nor_a_commit(box):
    assert carried(box) == []
    Supervisor(box.root).remember("Keep it short.")
    assert carried(box) == ["Keep it short."]
