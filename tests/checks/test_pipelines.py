import subprocess

import pytest

from forge_supervisor.checks.pipelines import with_true_status
from tests.support import WORK

FAIL = "sh -c 'echo out; exit 3'"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (f"{FAIL} | tail -5", 3),
        ("echo é | tail -5", 0),
        (f"{FAIL} 2>&1 | tee log | /usr/bin/tail -n 5 | cat", 3),
        (f"{FAIL} |& head -1", 3),
        (f"true && {FAIL} 2>&1 | tail", 3),
        (f"true && {FAIL} | tail > log 2>&1 && echo on", 3),
        (f"{FAIL} 2>&1 | head -1 > log", 3),
        (f"{FAIL} | head -1 2>&1 | tail", 3),
        (f"{FAIL} | tail && echo x 2>&1 | tail", 3),
        (f"echo x | tail && {FAIL} 2>&1 | tail", 3),
        (f"{FAIL} | tail || true", 0),
        (f"true || {FAIL} | tail", 0),
        (f"(cd . && {FAIL}) | tail # the end", 3),
        (f"A=1 {FAIL} |\n  tail", 3),
        (f"set -e\n{FAIL} | tail\necho on", 3),
        (f"out=$({FAIL} | tail -1)", 3),
        ("sh <<EOF | tail\nexit 3\nEOF", 3),
        ("sh <<EOF 2>&1 | tee log | tail\nexit 3\nEOF", 3),
        (f"! {FAIL} | tail", 0),
        ("! echo x | tail", 1),
        ("no-such-program | tail", 127),
        ("echo x | tee no/such/file", 1),
        ("yes | head -1", 0),
        ("yes | cat | head -1 | tail", 0),
        ("sh -c 'seq 100000; exit 3' | head -1", 3),
        ("python3 -c 'for n in range(99999): print(n)' | head -1", 0),
        ("sh -c 'exit 141' | tail", 141),
        (f"{FAIL} | grep -q out", 0),
        (f"{FAIL} | tail | grep -q out", 0),
        (f"{FAIL} | tail 2>&1 | grep -q out", 0),
        (f"{FAIL} | grep out | tail", 0),
        (f"! {FAIL} | grep out", 1),
        ("echo x | grep y | head", 1),
        ("test \"$(echo 'a | tail')\" = 'a | tail'", 0),
        (f'{FAIL} | tee log; test "${{PIPESTATUS[*]}}" = "3 0"', 0),
    ],
)
def test_the_command_before_the_closing_filters_decides(command, status, tmp_path):
    done = subprocess.run(["bash", "-c", with_true_status(command)], cwd=tmp_path, capture_output=True)
    assert done.returncode == status, done.stderr


def test_the_output_is_still_filtered():
    assert subprocess.check_output(["bash", "-c", with_true_status("seq 9 | head -3 | tail -1")]) == b"3\n"


@pytest.mark.parametrize(
    "check",
    [
        "  - Verify: `false | tail -5`\n",
        "  - Verify:\n    ```bash\n    false 2>&1 | tail -5\n    true\n    ```\n",
    ],
    ids=["a line", "a block"],
)
def test_a_failure_behind_tail_leaves_the_task_open(box, check):
    box.setup("- [ ] Task 1: Work\n" + check, WORK, attempts=1).forge("run", code=1)
    assert [event["status"] for event in box.events("check_failed")] == ["exit 1"]
