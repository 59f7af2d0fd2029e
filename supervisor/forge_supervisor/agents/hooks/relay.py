"""The socket through which a hook shim, running inside an agent, reaches its session's guard."""

import contextlib
import shlex
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import Ending
from forge_supervisor.ipc.client import short_address
from forge_supervisor.ipc.server import Handler, serving

SHIMS = Path(__file__).with_name("shims")
SOCKET = "hook.sock"
"""Its name in the session's folder. That path can be too long to connect to, so shims get a short link."""
SOCKET_VARIABLE = "FORGE_HOOK_SOCKET"


def shim_command(event: str, halt: str) -> str:
    """A hook as a shell command. It relays `{"hook": event, "input": ...}`, and prints `halt` if it cannot."""
    return shlex.join([sys.executable, "-I", "-S", str(SHIMS / "relay.py"), event, halt])


@contextlib.asynccontextmanager
async def relaying(monitor: Monitor, handler: Handler) -> AsyncIterator[dict[str, str]]:
    """Serves `handler`, and yields the variables that lead a shim to it. A fault in it kills the agent."""

    async def guarded(request: Json) -> Json:
        monitor.alive()
        await monitor.until_weighed()
        try:
            return await handler(request)
        except Exception as error:
            monitor.kill(f"The guard failed: {error!r}.", Ending.FAILED)
            return {"error": "The guard failed."}

    path = monitor.spec.folder / SOCKET
    async with serving(path, guarded):
        with short_address(path) as address:
            yield {SOCKET_VARIABLE: address}
