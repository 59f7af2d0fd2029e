"""`web`, and the `--web` of the commands that run the loop."""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Option

import forge_supervisor
from forge_supervisor.cli.app import BranchOption, PlanOption, app, invocation, supervisor

WebPort = Annotated[
    int | None,
    Option("--web", metavar="PORT", min=0, max=65535, help="Serve the web page too. 0 takes a free port."),
]
EXPOSED = (
    "warning: Other machines can reach this page, over plain HTTP. Whoever has its address, or reads it off"
    " the network, can run commands as you. An SSH tunnel to the default host is safer."
)


@app.command(epilog="Example: forge-supervisor web --port 8420")
def web(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 0,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback lets other machines reach the page.")
    ] = "127.0.0.1",
    plan: PlanOption = None,
    branch: BranchOption = None,
) -> None:
    """Serve a page to watch, answer, review and undo, until Ctrl+C."""
    from forge_supervisor.web import open_door

    project = supervisor(plan=plan, branch=branch)
    door = open_door(host, port)
    # Only now is the extra known to be there.
    from forge_supervisor.web.server import serve

    if door.exposed:
        print(EXPOSED, file=sys.stderr)
    serve(project, door, ready=lambda: print(door.address, flush=True))


@contextlib.contextmanager
def page_beside(
    project: "forge_supervisor.Supervisor", port: int | None, as_json: bool = False
) -> Iterator[None]:
    """The page for as long as the block, if a port was given."""
    if port is None:
        yield
        return
    from forge_supervisor.web import in_passing

    with in_passing(project, port) as address:
        line = f"Web page: {address}"
        if as_json and invocation.json_logs:
            line = json.dumps({"level": "info", "event": "web_page", "address": address})
        print(line, file=sys.stderr if as_json else sys.stdout, flush=True)
        yield
