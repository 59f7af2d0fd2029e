"""No session is paid for what no agent can mend."""

import contextlib
import json
import sys
import time

import psutil
import pytest

from forge_supervisor.checks import CheckResult
from forge_supervisor.plan import Task, only_asks_for_a_check
from forge_supervisor.work import failing_tests
from forge_supervisor.work.old_failures import is_named
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, eventually

pytestmark = pytest.mark.slow

# It reports as pytest does, and fails a test for each file in broken/.
RUNNER = """n=0
for name in $(ls broken); do echo "FAILED t.py::$name - no"; n=$((n + 1)); done
echo "$n failed, 1 passed in 0.$$s"
[ $n = 0 ]
"""
SUITE = {"suite.sh": RUNNER, "broken/test_old": "", "broken/.keep": ""}


def sessions(box):
    return len(box.events("session_started"))


def failing_at_start(box):
    return json.loads(box.query("SELECT value FROM facts WHERE key = 'failing_at_start'")[0][0])


@pytest.mark.parametrize("check", ["no-such-program --all", "./plain.sh"])
def test_a_check_that_could_never_run_blocks_at_once(box, check):
    box.setup(f"{ONE_TASK}  - Verify: `{check}`\n", WORK, {"plain.sh": "true\n"})
    assert "cannot run" in box.forge("run", code=1).stdout
    assert sessions(box) == 1


def test_a_check_that_the_session_creates_is_run_once(box):
    agent = f"echo 'echo ran >> $OUT/ran' > check.sh; chmod +x check.sh; {DONE}"
    box.setup(f"{ONE_TASK}  - Verify: `./check.sh`\n", agent).forge("run")
    assert (box.outside / "ran").read_text() == "ran\n"


def test_a_check_that_the_session_broke_costs_an_attempt(box):
    box.write("check.sh", "touch litter; tools/tool\n", executable=True)
    box.write("tools/tool", "true\n", executable=True)
    agent = f"if [ $FORGE_SESSION_ID = 1 ]; then chmod -x check.sh; else chmod +x check.sh; fi; {WORK}"
    box.setup(f"{ONE_TASK}  - Verify: `./check.sh`\n", agent, {".gitignore": "tools/\n"}).forge("run")
    assert sessions(box) == 2


def test_an_old_failure_stops_the_run_and_the_option_carries_on(box):
    box.setup(TWO_TASKS, WORK, SUITE, verify=["sh suite.sh", "echo ran >> $OUT/later"], attempts=1)
    assert "--allow-failing" in box.forge("run", "--keep-going", code=1).stdout
    assert sessions(box) == 1
    assert failing_at_start(box) == {"sh suite.sh": ["t.py::test_old"]}
    (box.outside / "later").unlink()
    box.forge("run", "--allow-failing")
    assert "t.py::test_old" in box.prompt(3)
    assert (box.outside / "later").read_text() == "ran\n" * 3


def test_an_old_failure_with_no_test_names_is_never_excused(box):
    box.setup(TWO_TASKS, WORK, verify=["echo broken in $$ ms; false"], attempts=1, allow_failing=True)
    assert "cannot excuse" in box.forge("run", "--keep-going", code=1).stdout
    assert sessions(box) == 1


def test_a_task_must_fix_the_test_that_it_names(box):
    plan = "- [ ] Task 1: Fix test_old\n- [ ] Task 2: Make the thing\n"
    box.setup(plan, WORK, SUITE, verify=["sh suite.sh"], attempts=1)
    box.forge("run", "--allow-failing", "--keep-going", code=1)
    assert [task["state"] for task in box.json("tasks")] == ["blocked", "done"]


def test_a_test_that_has_passed_may_not_fail_again(box):
    agent = f"if [ $FORGE_TASK_ID = 1 ]; then rm broken/test_old; else touch broken/test_old; fi; {WORK}"
    box.setup(TWO_TASKS, agent, SUITE | {"broken/test_other": ""}, verify=["sh suite.sh"], attempts=1)
    box.forge("run", "--allow-failing", code=1)
    assert [task["state"] for task in box.json("tasks")] == ["done", "blocked"]


@pytest.mark.parametrize("first_check", ["sh suite.sh", "sh ./suite.sh"])
def test_a_new_failure_does_not_become_old_by_a_restart(box, first_check):
    box.setup(ONE_TASK, f"touch broken/test_new; {WORK}", SUITE, attempts=1, allow_failing=True)
    box.forge("run", "--verify", first_check, code=1)
    box.forge("retry", "1")
    box.forge("run", "--verify", "sh suite.sh", code=1)
    assert failing_at_start(box) == {"sh suite.sh": ["t.py::test_old"]}


PYTEST = (
    "FAILED t.py::test_a[x y] - assert 0\nERROR t.py::T::test_b\n== 1 failed, 2 passed, 1 error in 0.1s ==\n"
)
CARGO = "test a::b ... FAILED\ntest result: FAILED. 1 passed; 1 failed;\nerror: test failed, to rerun\n"


@pytest.mark.parametrize(
    ("log", "names"),
    [
        (PYTEST + "make: *** [test] Error 1\n", ("t.py::T::test_b", "t.py::test_a[x y]")),
        ("FAIL: test_a (m.T.test_a)\nRan 2 tests in 0.1s\n\nFAILED (failures=1)\n", ("m.T.test_a",)),
        ("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tx/p\t0.1s\nok  \tx/q\t0.1s\nFAIL\n", ("x/p::TestA",)),
        (CARGO + "error: 1 target failed:\n", ("a::b",)),
        ("FAIL a.test.js\n  ● sum › adds\nTests:       1 failed, 2 total\n", ("a.test.js::sum › adds",)),
        (" FAIL  a.test.ts > adds\n      Tests  1 failed | 1 passed (2)\n", ("a.test.ts > adds",)),
        ("ok 1 - a\nnot ok 2 - b\n# fail 1\n", ("b",)),
        (CARGO, None),
        (PYTEST.replace("1 failed", "2 failed"), None),
        (PYTEST.replace("t.py::T::test_b", "u.py"), None),
        (PYTEST.rpartition("== 1")[0], None),
        ("\n[9 bytes dropped]\n" + PYTEST, None),
        ("!!!!!! stopping after 1 failures !!!!!!\n" + PYTEST, None),
        (PYTEST + "a.py:1: error: bad type\n", None),
        ("--- FAIL: TestA (0.00s)\nFAIL\tx/p\t0.1s\nFAIL\tx/q [build failed]\n", None),
        ("not ok 1 - b\nnot ok 2 - b\n# fail 2\n", None),
    ],
)
def test_tests_are_told_apart_only_in_a_whole_report(log, names):
    assert failing_tests(CheckResult("cd web && make test", 1, log)) == names


@pytest.mark.parametrize(
    "result",
    [
        CheckResult("pytest", 139, PYTEST),
        CheckResult("pytest", 1, PYTEST, timed_out=True),
        CheckResult("pytest && mypy .", 1, PYTEST),
    ],
)
def test_a_check_that_did_not_reach_its_end_names_no_tests(result):
    assert failing_tests(result) is None


@pytest.mark.parametrize("runner", ["pytest -q -p no:cacheprovider", "unittest"])
def test_real_runners_are_excused(box, runner):
    # The long message keeps the runner's traceback out of our log, where it would pass for ours.
    test = "import unittest\nclass T(unittest.TestCase):\n  def test_old(self):\n    assert 0, 'x' * 300\n"
    box.setup(ONE_TASK, WORK, {"test_t.py": test}, verify=[f"{sys.executable} -B -m {runner}"], attempts=1)
    box.forge("run", "--allow-failing")
    assert "test_old" in box.prompt(1)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Fix test_sum", True),
        ("Make tests/test_a.py pass", True),
        ("Mend TestBasket", True),
        ("Fix test_summary", False),
        ("Fix tests/test_a.py::test_other", False),
        ("Add tests", False),
    ],
)
def test_what_names_a_test(text, named):
    assert is_named("tests/test_a.py::TestBasket::test_sum[1]", text) is named


@pytest.mark.parametrize("flags", [[], ["--jobs", "2"]])
def test_a_failing_test_and_its_fix_are_one_unit(box, flags):
    box.setup("- [ ] Task 1: Write a failing test\n- [ ] Task 2: Total the basket\n", WORK)
    assert [task["title"] for task in box.json("tasks")] == [
        "Total the basket (with 1: Write a failing test)"
    ]
    assert "as one unit" in box.forge("lint").stdout
    box.forge("run", *flags)
    assert "Write a failing test" in box.prompt(1)
    assert (sessions(box), len(box.subjects()), box.read().count("[x]"), box.status()) == (1, 2, 2, "")


def test_a_step_that_was_blocked_alone_brings_its_work_to_the_unit(box):
    red = "- [ ] Task 1: Write a failing test\n"
    box.setup(red, WORK, verify=["test ! -f task-1.txt || test -f task-2.txt"], attempts=1).forge(
        "run", code=1
    )
    box.write("progress.md", red + "- [ ] Task 2: Total the basket\n")
    box.forge("run")
    assert box.committed() == ["progress.md", "task-1.txt", "task-2.txt"]


def test_a_task_that_only_asks_for_a_check_needs_one(box):
    box.setup("- [ ] Task 1: Run the test suite\n", DONE)
    assert "no check is configured" in box.forge("run", code=1).stdout
    assert sessions(box) == 1


@pytest.mark.parametrize(
    ("title", "asks"),
    [
        ("Checkpoint - Ensure all tests pass", True),
        ("Typecheck passes", True),
        ("Verify that the build works", True),
        ("Run the tests and update the docs", False),
        ("Make the tests pass", False),
    ],
)
def test_what_only_asks_for_a_check(title, asks):
    assert only_asks_for_a_check(Task("1", title)) is asks


@pytest.mark.parametrize("during", ["session", "check"])
def test_a_sleep_of_the_machine_trips_no_timeout(box, during):
    wait = 'touch "$OUT/waiting"; until [ -f "$OUT/awake" ]; do sleep 0.05; done'
    agent, check = f"{wait}; {WORK}", "true"
    if during == "check":
        agent, check = WORK, wait
    box.setup(f"{ONE_TASK}  - Verify: `{check}`\n", agent, timeouts={"idle": 3, "session": 3, "check": 3})
    process = box.start("run")
    eventually((box.outside / "waiting").exists)
    top = psutil.Process(process.pid)
    family = [top, *top.children(recursive=True)]
    for action, pause in ((psutil.Process.suspend, 3.5), (psutil.Process.resume, 0.3)):
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                action(member)
        time.sleep(pause)
    (box.outside / "awake").touch()
    box.finish(process)
    assert (sessions(box), box.events("attempt_failed")) == (1, [])
