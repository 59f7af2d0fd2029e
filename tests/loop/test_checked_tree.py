"""The tree that is committed is the tree that passed the checks, whatever changes it in between."""

import pytest

from tests.support import DONE, ONE_TASK, WORK, eventually

CHECK = "! grep -rqs broken --include='*.txt' ."
WAIT = 'touch "$OUT/waiting"; until [ -e "$OUT/go" ]; do sleep 0.02; done'
PLACES = pytest.mark.parametrize("flags", [[], ["--worktree"]], ids=["in place", "worktree"])


def with_reviewer(box, script, agent=WORK, **config):
    agents = {"reviewer": {"command": box.agent(f"{script}; {DONE}", "reviewer.sh")}}
    review = {"enabled": True, "agent": "reviewer"}
    return box.setup(agent=agent, verify=[CHECK], agents=agents, review=review, max_sessions=1, **config)


def assert_not_landed(box):
    assert (box.read(), box.events("task_done")) == (ONE_TASK, [])
    assert "1: Make the thing" not in box.subjects()
    assert box.events("check_failed")


@PLACES
@pytest.mark.slow
def test_a_commit_made_during_a_pause_before_the_review_is_checked(box, flags):
    supervisor = with_reviewer(box, "true", f"{WAIT}; {WORK}").start("run", *flags)
    eventually((box.outside / "waiting").exists)
    box.forge("pause")
    (box.outside / "go").touch()
    box.wait_for("waiting", reason="paused")
    box.write("other.txt", "broken")
    box.git("add", "other.txt")
    box.git("commit", "-qm", "Break it")
    box.forge("resume")
    box.finish(supervisor, 1)
    assert_not_landed(box)
    assert not box.events("reviewed")


@PLACES
def test_a_commit_made_during_the_review_is_checked(box, flags):
    commit = f"cd {box.root}; echo broken > other.txt; git add other.txt; env -u GIT_REFLOG_ACTION git commit -qm Break"
    with_reviewer(box, commit).forge("run", *flags, code=1)
    assert_not_landed(box)


@PLACES
def test_a_commit_made_during_the_checks_is_checked(box, flags):
    commit = f"cd {box.root}; echo broken > other.txt; git add other.txt; git commit -qm Break"
    box.setup(agent=WORK, verify=[CHECK, f"[ ! -e task-1.txt ] || {{ {commit}; }}"], max_sessions=1)
    box.forge("run", *flags, code=1)
    assert_not_landed(box)


@PLACES
def test_a_reviewers_edit_is_checked_and_not_reviewed_again(box, flags):
    with_reviewer(box, "echo $FORGE_SESSION_ID >> task-1.txt").forge("run", *flags)
    assert (len(box.events("check_passed")), len(box.events("reviewed"))) == (2, 1)
    assert box.git("show", "HEAD:task-1.txt") == "1\n2"


@PLACES
def test_what_a_hook_stages_is_checked(box, flags):
    box.setup(agent=WORK, verify=[CHECK], attempts=1).hook(
        "pre-commit", "echo broken >> task-1.txt; git add -u"
    )
    box.forge("run", *flags, code=1)
    assert_not_landed(box)
    assert box.status() == ("" if flags else "?? task-1.txt")


@PLACES
@pytest.mark.slow
def test_a_hooks_harmless_change_lands_after_its_check_and_the_hook_runs_once(box, flags):
    box.setup(agent=WORK, verify=[CHECK], attempts=1).hook(
        "pre-commit", "echo tidied >> task-1.txt; git add -u"
    )
    box.hook("commit-msg", 'echo "Change-Id: 1" >> "$1"')
    box.forge("run", *flags)
    assert (box.git("show", "HEAD:task-1.txt"), box.status()) == ("1\ntidied", "")
    assert (len(box.events("check_passed")), box.subjects()) == (2, ["1: Make the thing", "Set up"])
    assert box.git("log", "-1", "--format=%B").count("Change-Id") == 1


@PLACES
@pytest.mark.parametrize(("fix", "code"), [("tidied", 0), ("broken", 1)])
@pytest.mark.slow
def test_a_hook_that_fixes_files_and_refuses_has_its_fixes_checked_at_no_cost(box, flags, fix, code):
    box.setup(agent=WORK, verify=[CHECK], attempts=1)
    box.hook("pre-commit", f"grep -q {fix} task-1.txt || {{ echo {fix} >> task-1.txt; exit 1; }}")
    box.forge("run", *flags, code=code)
    assert len(box.events("session_started")) == 1
    if code:
        assert_not_landed(box)
    else:
        assert (box.git("show", "HEAD:task-1.txt"), box.status()) == ("1\ntidied", "")


def test_a_hook_that_never_stops_fixing_is_a_refusal(box):
    box.setup(agent=WORK, attempts=1).hook("pre-commit", "echo more >> task-1.txt; exit 1")
    assert "`git commit` failed" in box.forge("run", code=1).stdout


def test_what_a_later_check_changes_is_seen_by_the_earlier_ones(box):
    formatter = "[ ! -e task-1.txt ] || echo broken > task-1.txt"
    box.setup(agent=WORK, verify=[CHECK, formatter], attempts=1).forge("run", code=1)
    assert_not_landed(box)
