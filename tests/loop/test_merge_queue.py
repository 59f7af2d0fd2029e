"""Finished tasks are checked side by side, each on what should land before it, and land in order."""

import pytest

from forge_supervisor.loop.merge_queue import MergeQueue
from tests.support import DONE, eventually

slow = pytest.mark.slow
PLAN = "".join(f"- [ ] Task {n}: Make part {n}\n  - Depends: none\n" for n in (1, 2, 3, 4))
AGENT = f'echo made > "part-$FORGE_TASK_ID"; {DONE}'
UNTIL = (
    "until_there() { for _ in $(seq 600); do ls $@ >/dev/null 2>&1 && return; sleep 0.05; done; exit 9; }\n"
)
# Task 1 lands first, and the others then join the queue in order, each while the one ahead is being checked again.
CHECK = (
    UNTIL
    + """
parts=$(ls part-* 2>/dev/null | tr -dc 0-9); task=$FORGE_TASK_ID
[ -n "$task" ] || exit 0
touch "$OUT/began-$task-on-$parts"
case $task:$parts in
    2:2) until_there "$PROJECT/part-1" ;;
    3:3) until_there "$OUT/began-2-on-12" ;;
    4:4) until_there "$OUT/began-3-on-123" ;;
    2:12 | 3:123) until_there "$OUT/began-4-on-1234" ;;
esac
RULE
echo "$parts" >> "$OUT/passed"
"""
)


def queued(box, rule="", agent=AGENT, **config):
    check = box.outside / "check.sh"
    check.write_text(CHECK.replace("RULE", rule))
    box.env["PROJECT"] = str(box.root)
    return box.setup(PLAN, agent, verify=[f"bash {check}"], jobs=4, **config)


def began(box):
    return sorted(path.name.removeprefix("began-") for path in box.outside.glob("began-*"))


def assert_every_commit_passed(box):
    passed = (box.outside / "passed").read_text().split()
    for commit in box.git("log", "--format=%H", "--grep=Forge-Task").split():
        names = box.git("ls-tree", "--name-only", commit).split()
        assert "".join(name[5:] for name in names if name.startswith("part-")) in passed


def test_each_spot_builds_on_the_nearest_ahead_that_may_land():
    queue = MergeQueue()
    with queue.joined("A", "head") as a, queue.joined("B", "ignored") as b, queue.joined("C", "ignored") as c:
        assert [a.base, b.base, c.base] == ["head", None, None]
        a.offer("head", "a")
        b.offer("a", "a+b")
        assert (c.base, c.titles_ahead) == ("a+b", ["B", "A"])
        b.offer("a", None)
        assert (c.base, c.titles_ahead) == ("a", ["A"])
        a.offer("head", None)
        assert (b.base, b.is_outdated, c.base) == ("head", True, None)


@slow
def test_waiting_tasks_are_checked_side_by_side_and_only_once_more(box):
    queued(box).forge("run")
    assert began(box) == ["1-on-1", "2-on-12", "2-on-2", "3-on-123", "3-on-3", "4-on-1234", "4-on-4"]
    assert len(box.events("check_passed")) == 7
    assert [event["task"] for event in box.events("task_done")] == ["1", "2", "3", "4"]
    assert_every_commit_passed(box)
    assert (box.status(), len(box.subjects())) == ("", 5)


@slow
def test_one_that_fails_goes_back_and_those_behind_are_redone_without_it(box):
    # Part 2 as first made breaks part 1, and so fails in every check that has both.
    rule = 'if [ -e part-1 ] && grep -qs made part-2; then echo "1 and 2 clash"; exit 1; fi'
    again = f'if [ -e part-2 ]; then {UNTIL} until_there "$PROJECT/part-4"; echo mended > part-2; {DONE}; exit; fi'
    queued(box, rule, f"{again}\n{AGENT}").forge("run")
    assert [event["task"] for event in box.events("task_done")] == ["1", "3", "4", "2"]
    assert [event["task"] for event in box.events("check_failed")] == ["2"]
    assert {"3-on-13", "4-on-134"} <= set(began(box))
    assert len(box.events("session_started")) == 5
    assert not box.events("attempt_failed")
    assert "not merged with" in box.prompt(5) and "1 and 2 clash" in box.prompt(5)
    assert_every_commit_passed(box)


@slow
def test_a_conflict_with_one_ahead_counts_only_if_that_lands(box):
    agent = f'case $FORGE_TASK_ID in 2 | 3) echo "$FORGE_TASK_ID" > shared ;; esac; [ -e part-2 ] && echo "<promise>BLOCKED</promise>" && exit; {AGENT}'
    queued(box, agent=agent, keep_going=True)
    # Task 4 is checked past task 3, which conflicts with task 2. Then task 2 fails.
    check = CHECK.replace("RULE", "").replace('"$OUT/began-3-on-123" ;;', '"$OUT/passed-3" ;;')
    check = check.replace(
        '2:12 | 3:123) until_there "$OUT/began-4-on-1234"', '2:12) until_there "$OUT/began-4-on-124"; exit 1'
    )
    (box.outside / "check.sh").write_text(check)
    process = box.start("run")
    eventually(
        lambda: [
            task
            for task in box.json("status")["in_hand"]
            if (task["task"], task["stage"]) == ("3", "landing")
        ]
    )
    (box.outside / "passed-3").touch()
    box.finish(process, 1)
    assert box.read("shared") == "3\n"
    assert [event["task"] for event in box.events("session_started")].count("3") == 1
    assert_every_commit_passed(box)


@slow
def test_a_commit_of_the_users_under_the_queue_is_checked_with_each_task(box):
    rule = """if [ $task:$parts = 2:12 ]; then (cd "$PROJECT"; touch part-9; git add part-9; git commit -qm Mine); fi"""
    queued(box, rule).forge("run")
    assert "Mine" in box.subjects()
    assert_every_commit_passed(box)


@slow
def test_a_crash_in_the_queue_lands_no_guess(box):
    queued(box, '[ $parts != 1234 ] && [ $parts != 12 ] || until_there "$OUT/go"')
    process = box.start("run")
    eventually((box.outside / "began-4-on-1234").exists)
    process.kill()
    box.finish(process, None)
    box.forge("skip", "2")
    (box.outside / "go").touch()
    box.forge("run")
    assert sorted(path.name for path in box.root.glob("part-*")) == ["part-1", "part-3", "part-4"]
    assert len(box.events("session_started")) == 4
    assert_every_commit_passed(box)


GIVES_UP = '[ -e "part-$FORGE_TASK_ID" ] && echo "<promise>BLOCKED</promise>" && exit'


@slow
@pytest.mark.parametrize("crash", [False, True])
def test_a_change_that_one_ahead_made_too_is_kept_if_that_does_not_land(box, crash):
    agent = f"{GIVES_UP}; case $FORGE_TASK_ID in 2 | 3) echo same > shared ;; esac; {AGENT}"
    queued(box, 'if [ $parts = 12 ]; then until_there "$OUT/go"; exit 1; fi', agent, keep_going=True)
    process = box.start("run")
    eventually((box.outside / "began-4-on-1234").exists)
    if crash:
        process.kill()
        box.finish(process, None)
        box.forge("skip", "2")
        process = box.start("run")
    (box.outside / "go").touch()
    box.finish(process, 0 if crash else 1)
    assert (box.read("shared"), (box.root / "part-2").exists()) == ("same\n", False)


@slow
def test_a_task_is_not_blamed_for_lacking_a_commit_that_the_queue_had_not_seen(box):
    check = box.outside / "check.sh"
    queued(box, agent=f"{GIVES_UP}; {AGENT}", keep_going=True).write(
        "progress.md", PLAN.partition("- [ ] Task 3")[0]
    )
    box.commit()
    rules = '2:12) until_there "$OUT/go"; exit 1 ;;\n2:129) exit 1 ;;\n3:*) test -e part-9 || exit 1 ;;\n2:2)'
    check.write_text(CHECK.replace("RULE", "").replace("2:2)", rules))
    process = box.start("run")
    eventually((box.outside / "began-2-on-12").exists)
    box.write("part-9", "")
    box.write("progress.md", box.read() + "- [ ] Task 3: Make part 3\n  - Depends: none\n")
    box.commit("Mine")
    eventually((box.outside / "began-3-on-123").exists)
    (box.outside / "go").touch()
    box.finish(process, 1)
    assert [event["task"] for event in box.events("task_done")] == ["1", "3"]
    assert [event["task"] for event in box.events("session_started")].count("3") == 1
