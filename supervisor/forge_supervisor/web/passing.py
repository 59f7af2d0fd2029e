"""The page beside a run. It has a process of its own, so no request competes with the guard for the interpreter."""

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator

from forge_supervisor.api import Supervisor
from forge_supervisor.web.door import LOOPBACK, open_door

EXIT_SECONDS = 5


@contextlib.contextmanager
def in_passing(project: Supervisor, port: int) -> Iterator[str]:
    """Gives the page's address. The server ends with the block, or with this process if that is killed."""
    door = open_door(LOOPBACK, port)
    with door.listener:
        address, descriptor = door.address, door.listener.fileno()
        # Its own session keeps Ctrl+C from it, so the page can show the run winding down.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "forge_supervisor.web"],
            pass_fds=[descriptor],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
    with child:
        # Through a pipe, since other processes can read arguments and variables.
        orders = {
            "descriptor": descriptor,
            "token": door.token,
            "root": str(project.project.root),
            "flags": dict(project.request.flags),
        }
        try:
            assert child.stdin is not None
            child.stdin.write(json.dumps(orders).encode() + b"\n")
            child.stdin.flush()
            yield address
        finally:
            child.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(EXIT_SECONDS)
            child.kill()
