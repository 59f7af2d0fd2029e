"""`limits`: each agent's window, and how firmly the ceiling holds on it."""

import os
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from forge_supervisor.cli.app import AsJson, app, invocation, show

_COLUMNS = (
    "agent",
    "window",
    "safe_limit",
    "output_reserve",
    "ceiling",
    "usage",
    "trim",
    "warn",
    "halt",
    "sandbox",
)
_HEADINGS = (
    "agent",
    "window",
    "safe",
    "reserve",
    "ceiling",
    "usage",
    "trim",
    "warn",
    "halt",
    "sandbox",
    "the ceiling is",
)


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
            able, limits = (
                registry.adapter_class(agent.adapter).capabilities,
                registry.limits_for(settings, agent),
            )
            sizes = {
                "window": agent.window,
                "safe_limit": agent.safe_limit,
                "output_reserve": agent.output_reserve,
            }
            verdict = {"enforcement": able.enforcement, "untested": agent.adapter in registry.UNTESTED}
            rows.append(
                {"agent": name}
                | sizes
                | {"ceiling": limits.ceiling, "max_context": limits.max_context}
                | asdict(able)
                | verdict
            )
    return rows


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "-"
    return f"{value:,}" if isinstance(value, int) else str(value)


@app.command()
def limits(
    ceiling: Annotated[
        str | None, Option(metavar="N", help="Show what this ceiling would come to, such as 80%.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show each agent's context limits, and where the ceiling is guaranteed."""
    rows = _rows(ceiling)
    table = [list(_HEADINGS)]
    table += [
        [*(_cell(row[key]) for key in _COLUMNS), row["enforcement"] + ", untested" * row["untested"]]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    show(rows, "\n".join(" ".join(map(str.ljust, line, widths)).rstrip() for line in table), as_json)
