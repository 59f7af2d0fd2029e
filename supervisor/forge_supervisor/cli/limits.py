"""`limits`: each agent's window, and how firmly the ceiling holds on it."""

from typing import Annotated

from typer import Option

from forge_supervisor.cli.app import AsJson, app, invocation, show
from forge_supervisor.views.table import table

_COLUMNS = {"agent": "agent", "window": "window", "safe": "safe_limit", "reserve": "output_reserve"}
_COLUMNS |= {name: name for name in ("ceiling", "usage", "trim", "warn", "halt", "sandbox")}


@app.command(epilog="Example: forge-supervisor limits --ceiling 80%")
def limits(
    ceiling: Annotated[str | None, Option(metavar="N", help="Show what this ceiling comes to.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each agent's limits, and how firmly the ceiling holds."""
    from forge_supervisor.api import limits as api

    rows = api.limits(invocation.folder, ceiling)
    verdicts = [row["enforcement"] + ", untested" * row["untested"] for row in rows]
    cells = [[*map(row.get, _COLUMNS.values()), verdict] for row, verdict in zip(rows, verdicts, strict=True)]
    show(rows, table([*_COLUMNS, "it holds"], cells, " "), as_json)
