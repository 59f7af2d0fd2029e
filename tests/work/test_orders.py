import sys

import pytest
from pydantic import TypeAdapter

from forge_supervisor.work import WorkOrder, WorkReport
from tests.support import DONE, expect, run_forked

# The real command, with a worker whose orders and reports each make the trip through JSON.
THROUGH_JSON = """
import os
from pydantic import TypeAdapter
from forge_supervisor.cli import main
from forge_supervisor.work import LocalWorker

def sent(value):
    codec = TypeAdapter(type(value))
    data = codec.dump_json(value)
    with open(os.environ["OUT"] + "/" + type(value).__name__, "ab") as file:
        file.write(data + b"\\n")
    return codec.validate_json(data)

async def do(self, order, emit, control, real=LocalWorker.do):
    return sent(await real(self, sent(order), emit, control))

LocalWorker.do = do
main()
"""


@pytest.mark.parametrize("flags", [[], ["--worktree"]], ids=["in place", "worktree"])
def test_orders_and_reports_are_small_json_with_no_secret_or_local_path(box, flags):
    box.env["SHOP_TOKEN"] = "very-secret-value"
    agent = f"echo $SHOP_TOKEN; touch made-$FORGE_SESSION_ID; {DONE}"
    box.setup(
        agent=agent,
        verify=["echo $SHOP_TOKEN; test -e made-2"],
        agents={"command": {"env": {"KEY": "own-key-value"}}},
    )
    script = box.write("../through_json.py", THROUGH_JSON)
    expect(run_forked([str(script), "run", *flags], box.root, box.env, 150), 0)
    assert f"{box.state}/sessions/ctx" in box.prompt(2)
    for kind in (WorkOrder, WorkReport):
        lines = box.read(f"../{kind.__name__}").splitlines()
        assert len([TypeAdapter(kind).validate_json(line) for line in lines]) == 4
        assert max(map(len, lines)) < 10_000
        for private in (str(box.outside), sys.prefix, "very-secret-value", "own-key-value"):
            assert private not in "".join(lines)
