"""`limits`: each agent's window, and how firmly the ceiling holds on it."""

import os
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from forge_supervisor.cli.app import AsJson, app, invocation, show

_COLUMNS = {"agent": "agent", "window": "window", "safe": "safe_limit", "reserve": "output_reserve"}
_COLUMNS |= {name: name for name in ("ceiling", "usage", "trim", "warn", "halt", "sandbox")}


def _rows(ceiling: str | None) -> list[dict[str, Any]]:
    from forge_supervisor import config
    from forge_supervisor.agents import registry
    from forge_supervisor.errors import GitError
    from forge_supervisor.project import find_project
    from forge_supervisor.store import Ledger, StateFolder

    try:
        project = find_project(invocation.folder)
        root, state = project.root, project.state
    except GitError:
        root, state = invocation.folder, invocation.folder / ".git/forge"
    settings, rows = config.load(root, os.environ, {"ceiling": ceiling}).settings, []
    with Ledger(StateFolder(state)) as ledger:
        for name in dict.fromkeys([*registry.adapter_names(), *settings.agents]):
            reported = ledger.fact(registry.window_key(registry.describe(settings, name)))
            agent = registry.describe(settings, name, window=reported)
            able = registry.adapter_class(agent.adapter).capabilities
            limits = registry.limits_for(settings, agent)
            row = {"agent": name, "window": agent.window, "safe_limit": agent.safe_limit}
            row |= {
                "output_reserve": agent.output_reserve,
                "ceiling": limits.ceiling,
                "max_context": limits.max_context,
            }
            row |= {"enforcement": able.enforcement, "untested": agent.adapter in registry.UNTESTED}
            rows.append(row | asdict(able))
    return rows


@app.command(epilog="Example: forge-supervisor limits --ceiling 80%")
def limits(
    ceiling: Annotated[str | None, Option(metavar="N", help="Show what this ceiling comes to.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each agent's limits, and how firmly the ceiling holds."""
    from forge_supervisor.views.table import table

    rows = _rows(ceiling)
    verdicts = [row["enforcement"] + ", untested" * row["untested"] for row in rows]
    cells = [[*map(row.get, _COLUMNS.values()), verdict] for row, verdict in zip(rows, verdicts, strict=True)]
    show(rows, table([*_COLUMNS, "it holds"], cells, " "), as_json)
