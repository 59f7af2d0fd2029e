"""A plan's way through workers when nothing goes wrong."""

import pytest

from tests.cluster.rig import independent
from tests.support import DONE

pytestmark = pytest.mark.slow


def test_tasks_are_shared_out_checked_on_workers_and_landed_here(box, rig):
    both = 'touch "$OUT/on-$WORKER"; until [ -e "$OUT/on-a" ] && [ -e "$OUT/on-b" ]; do sleep 0.05; done'
    agent = f'{both}; echo "$WORKER" > "part-$FORGE_TASK_ID"; echo "Made on $WORKER."; {DONE}'
    box.setup(independent(4), agent, verify=['[ -n "$WORKER" ]'])
    rig.worker("a"), rig.worker("b")
    rig.run("--jobs", "4")
    made = {task: box.read(f"part-{task}").strip() for task in "1234"}
    assert set(made.values()) == {"a", "b"}
    assert {event["task"]: event["worker"] for event in box.events("session_started")} == made
    assert (box.read().count("[x]"), len(box.subjects()), box.status()) == (4, 5, "")
    assert f"Made on {made['3']}." in box.forge("show", "3", "--transcript").stdout
    assert rig.refs() == []
    assert box.git("for-each-ref", "refs/forge/cluster") == ""
