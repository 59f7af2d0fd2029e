import asyncio
import json

import pytest

from forge_supervisor.commands import client, requests
from forge_supervisor.errors import ForgeError
from forge_supervisor.ipc import CONTROL_SOCKET, ask
from forge_supervisor.ipc.client import short_address
from forge_supervisor.ipc.server import serving
from forge_supervisor.loop.interruptions import OverBudget, Stopped
from forge_supervisor.store import Ledger, StateFolder
from tests.support import WORK


@pytest.fixture
def state(tmp_path):
    folder = StateFolder(tmp_path / "state")
    with folder.lock():
        yield folder


@pytest.mark.parametrize(
    ("raised", "code"),
    [(OverBudget("Spent."), 1), (Stopped(), 2), (RuntimeError(), 2), (asyncio.CancelledError(), 2)],
)
async def test_a_request_is_answered_whatever_its_handler_raises(state, raised, code):
    heard = []

    async def handler(message):
        heard.append(message)
        raise raised

    async with serving(state.path / CONTROL_SOCKET, handler):
        with pytest.raises(ForgeError) as error:
            await asyncio.to_thread(client.send, state, requests.Split("1"))
    assert "before it answered" not in str(error.value)
    assert (error.value.exit_code, heard) == (code, [{"command": "split", "task": "1"}])


async def test_a_request_that_was_delivered_is_not_sent_again(state):
    heard = []

    async def hang_up(reader, writer):
        heard.append(json.loads(await reader.readline()))
        writer.close()

    with short_address(state.path / CONTROL_SOCKET) as address:
        server = await asyncio.start_unix_server(hang_up, address)
    async with server:
        with pytest.raises(ForgeError, match="before it answered"):
            await asyncio.to_thread(client.send, state, requests.Skip("1"))
    assert heard == [{"command": "skip", "task": "1"}]


def test_split_over_a_spent_budget_ends_alike_with_and_without_a_supervisor(box):
    box.setup(agent=WORK, budgets={"max_cost": 1}, settle=0).forge("pause")
    with Ledger(StateFolder(box.state)) as ledger:
        ledger.db.run("INSERT INTO spend VALUES ('progress.md', '2020-01-01', 1000, 2.0)")
    alone = box.forge("split", "1", code=1)
    assert "has reached the cap" in alone.stderr
    box.start("serve")
    box.wait_for("waiting", reason="paused")
    assert box.forge("split", "1", code=1).stderr == alone.stderr
    assert not box.events("session_started")


def test_requests_in_the_first_releases_form_are_served_and_bad_ones_refused(box):
    box.setup(agent=WORK).forge("pause")
    box.start("serve")
    box.wait_for("waiting", reason="paused")
    socket = box.state / CONTROL_SOCKET
    assert ask(socket, {"command": "status"}).keys() >= {"waiting", "doing", "epic"}
    assert ask(socket, {"command": "checkpoint", "note": "Mine."}).keys() == {"id"}
    assert "skipped" in ask(socket, {"command": "skip", "task": "1"})["message"]
    with pytest.raises(ForgeError, match="does not know `dance`"):
        ask(socket, {"command": "dance"})
    with pytest.raises(ForgeError, match="could not be served"):
        ask(socket, {"command": "skip"})
