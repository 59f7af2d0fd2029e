import json
import shutil

import pytest

from forge_supervisor import Supervisor
from forge_supervisor.errors import ForgeError
from tests.support import DONE, ONE_TASK, WORK, Sandbox

SECRET = "hunter2-hunter2"
QUESTION = "Which bank? " + "There is much to weigh. " * 60 + "Say A or B."
PLAN = """\
- [ ] Task 1: Plain
  - Verify: `true`
- [ ] Task 2: Decide
  - Verify: `test -f second`
- [ ] Task 3: Touch tests
  - Verify: `true`
- [ ] Task 4: Unchecked
- [ ] Task 5: Ask
  - Verify: `echo no bank; false`
- [ ] Task 6: Later
"""
AGENT = f"""
echo "$FORGE_SESSION_ID" >> "task-$FORGE_TASK_ID.txt"
case $FORGE_TASK_ID in
2) [ -f first ] && touch second; touch first; echo "Decision: Use @property, as it closes #7." ;;
3) mkdir tests; echo pass > tests/test_a.py; seq 5000 > big; head -c 99 /dev/zero > blob ;;
5) if [ -f asked ]; then echo '{QUESTION}'; echo '<promise>BLOCKED</promise>'; exit; fi; touch asked ;;
esac
printf 'Did task %s with \\033[31m%s.\\n' "$FORGE_TASK_ID" "$SHOP_TOKEN"
{DONE}
"""


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("night"), forks=True)
    box.env["SHOP_TOKEN"] = SECRET
    box.setup(PLAN, AGENT, notify={"command": 'cat >> "$OUT/notified"'}).forge("run", code=1)
    return box


@pytest.fixture
def night(first_night, box):
    shutil.copytree(first_night.root, box.root, dirs_exist_ok=True)
    return box


def show(box, name, **options):
    return Supervisor(box.root).show(name, **options)


def test_a_finished_task_has_its_story_in_show_and_in_git(night):
    task = night.json("show", "2")
    assert (task["state"], task["title"], task["question"]) == ("done", "Decide", None)
    assert task["summary"] == "Did task 2 with [redacted SHOP_TOKEN]."
    assert task["decisions"] == ["Use @property, as it closes #7."]
    assert [file["path"] for file in task["files"]] == ["first", "second", "task-2.txt"]
    assert [(check["command"], check["passed"]) for check in task["checks"]] == [("test -f second", True)]
    assert [bool(session["handoff"]) for session in task["sessions"]] == [True, False]
    assert "failed (exit 1)" in task["attempts"][0]["reason"]
    assert night.git("log", "-1", "--format=%b", task["commit"]) == (
        "Did task 2 with [redacted SHOP_TOKEN].\n\nDecision: Use @\\property, as it closes #\\7.\n\n"
        "Forge-Task: 2\nForge-Plan: progress.md\nForge-Session: 3"
    )


def test_a_blocked_task_has_its_whole_question_what_was_tried_and_its_work(night, first_night):
    text = night.forge("show", "5", "--diff").stdout
    assert all(part in text for part in (QUESTION, "| no bank", "=== task-5.txt  +2 -0", "answer 5"))
    assert show(night, "5")["reason"].startswith("Which bank? […] There is much")
    notified = json.loads((first_night.outside / "notified").read_text().splitlines()[0])
    assert notified["question"] == QUESTION
    assert QUESTION in notified["summary"] and "forge-supervisor answer 5" in notified["summary"]


def test_the_report_opens_with_the_question_and_accepted_tasks_go_last(night):
    text, project = night.forge("report").stdout, Supervisor(night.root)
    assert text.startswith("Needs you\n  5 asks") and QUESTION in text
    assert [task["id"] for task in project.review()] == ["4", "3", "2", "1"]
    assert text.index("Did task 4") < text.index("Did task 3") < text.index("Did task 1")
    night.forge("accept", "4")
    assert [(task["id"], task["seen"]) for task in project.report()["review"]][-1] == ("4", True)
    with pytest.raises(ForgeError, match="not done"):
        project.accept("5")


def test_a_diff_is_cut_and_runs_no_driver(night):
    night.write(".git/info/attributes", "* diff=mine\n")
    for key in ("diff.mine.textconv", "diff.mine.command", "diff.external"):
        night.git("config", key, "touch ran; cat")
    files = {file["path"]: file for file in show(night, "3", diff=True)["diff"]}
    assert files["tests/test_a.py"]["patch"] == "@@ -0,0 +1 @@\n+pass\n"
    assert "cut here" in files["big"]["notice"] and files["big"]["patch"].count("\n") == 1000
    assert "binary" in files["blob"]["notice"]
    assert Supervisor(night.root).review() and not (night.root / "ran").exists()


def test_a_task_is_found_after_a_rebase_and_without_the_ledger(night):
    before = show(night, "2")
    night.git("stash", "-u")
    night.git("-c", "user.name=another", "rebase", "--force-rebase", "--root")
    rebased = show(night, "2")
    assert rebased["commit"] == night.git("rev-parse", "HEAD~2") != before["commit"]
    assert rebased == before | {"commit": rebased["commit"]}
    shutil.rmtree(night.state)
    cloned = show(night, "2", diff=True, transcript=True)
    assert all(cloned[key] == rebased[key] for key in ("commit", "summary", "decisions", "files", "risks"))
    Supervisor(night.root).accept("2")
    assert [task["id"] for task in Supervisor(night.root).review()] == ["4", "3", "1", "2"]


def test_every_state_can_be_shown(night):
    assert (show(night, "6")["state"], show(night, "6")["risks"]) == ("open", [])
    Supervisor(night.root).skip("5")
    Supervisor(night.root).done("6")
    night.write(
        "progress.md",
        night.read().replace("[x] Task 1", "[ ] Task 1").replace("- [x] Task 4: Unchecked\n", ""),
    )
    shutil.rmtree(night.state / "sessions")
    tasks = {name: show(night, name, diff=True, transcript=True) for name in "1456"}
    assert [task["state"] for task in tasks.values()] == ["open", "gone", "skipped", "done"]
    assert "undone" in tasks["1"]["notice"] and tasks["1"]["commit"] is None
    assert tasks["4"]["summary"].startswith("Did task 4")
    assert "pruned" in tasks["4"]["transcript"][0]["notice"]
    assert tasks["6"]["notice"] == "Ticked by hand."
    assert "no task 9" in night.forge("show", "9", code=2).stderr


def test_a_new_task_under_an_old_id_has_no_story(night):
    night.write("progress.md", "- [ ] Task 2: Something else\n")
    nothing = {"notice": None, "commit": None, "decisions": [], "sessions": [], "attempts": [], "cost": 0}
    assert show(night, "2").items() >= nothing.items()
    night.commit()
    night.forge("run", "--agent-command", night.agent(WORK))
    task = show(night, "2")
    (session,) = task["sessions"]
    assert (task["cost"], task["attempts"], task["decisions"]) == (session["cost"], [], [])


@pytest.mark.parametrize("how", ["undo", "revert"])
def test_a_ticked_task_whose_commit_was_reverted_is_not_up_for_review(night, how):
    night.git("stash", "-u")
    plan = night.read()
    if how == "undo":
        night.forge("undo", "4")
    else:
        night.git("revert", "--no-edit", "HEAD")
    night.write("progress.md", plan)
    task = show(night, "4", diff=True)
    assert "has been reverted" in task["notice"]
    assert (task["commit"], task["summary"], task["diff"], task["command"]) == (None, "", [], None)
    assert "4" not in [task["id"] for task in Supervisor(night.root).review()]


def test_a_task_that_was_reset_away_says_so(night):
    night.git("reset", "--hard", "HEAD~")
    assert "not in this branch's history" in show(night, "4")["notice"]


def test_tasks_are_found_in_a_squash_and_in_a_clone_of_it(night):
    night.git("stash", "-u")
    night.git("checkout", "-b", "squashed", "HEAD~4")
    night.git("merge", "--squash", "main")
    night.git("commit", "--no-edit")
    task = show(night, "2")
    assert task["commit"] == night.git("rev-parse", "HEAD") and "squashed" in task["notice"]
    assert [file["path"] for file in task["files"]] == ["first", "second", "task-2.txt"]
    shutil.rmtree(night.state)
    assert show(night, "2")["decisions"] == task["decisions"] != []
    assert "4 tasks done, 2 open. 0 sessions" in night.forge("report").stdout


def test_the_headline_counts_what_is_blocked(night):
    assert "4 tasks done, 1 blocked, 1 open. 7 sessions in all." in night.forge("report").stdout


def test_a_running_task_is_shown(box):
    run = box.setup(ONE_TASK, 'until [ -f "$OUT/go" ]; do sleep 0.05; done; ' + AGENT.lstrip()).start("run")
    box.wait_for("session_started")
    task = show(box, "1", diff=True, transcript=True)
    assert (task["state"], task["sessions"][0]["outcome"]) == ("running", None)
    (box.outside / "go").touch()
    box.finish(run)


def test_without_commits_the_ledger_has_the_story_and_the_diff(box):
    box.setup(ONE_TASK, AGENT, commit={"enabled": False}).forge("run")
    task = show(box, "1", diff=True)
    assert (task["commit"], task["summary"], task["diff"][0]["patch"]) == (
        None,
        "Did task 1 with .",
        "@@ -0,0 +1 @@\n+1\n",
    )


def test_a_hook_that_refuses_the_agents_words_gets_a_commit_without_them(box):
    box.setup(ONE_TASK, AGENT).hook("commit-msg", '! grep -q "Did task" "$1"')
    box.forge("run")
    assert box.git("log", "-1", "--format=%b").startswith("Forge-Task: 1")
    assert show(box, "1")["summary"] == "Did task 1 with ."
