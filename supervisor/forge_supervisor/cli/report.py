"""The commands that say what is happening, or what has."""

import contextlib
import json
import os
from typing import Annotated, Literal

from typer import Option

from forge_supervisor.cli.app import AsJson, PlanOption, app, plan_flag, project, say, show


@app.command()
def status(plan: PlanOption = None, as_json: AsJson = False) -> None:
    """Show progress, live sessions, waits and what needs a person."""
    from forge_supervisor.store import Ledger, StateFolder
    from forge_supervisor.views import status as view
    from forge_supervisor.views.tasks import current_plan

    here = project()
    with Ledger(StateFolder(here.state)) as ledger:
        named = plan_flag(plan).get("plan")
        # The settings are slow to load, and a project that has run needs none of them here.
        if not named and not ledger.fact("plan"):
            from forge_supervisor import config

            named = config.load(here.root, os.environ).settings.plan
        now = view.status(here, ledger, current_plan(here, named, ledger, prefer_last=True))
    show(now, view.as_text(now), as_json)


@app.command(epilog="Example: forge-supervisor logs -f --task 4.1.3 --level warning")
def logs(
    follow: Annotated[bool, Option("-f", "--follow", help="Keep printing new lines.")] = False,
    lines: Annotated[
        int | None, Option("-n", "--lines", min=0, help="Only the last N. Default with -f: 50.")
    ] = None,
    task: Annotated[str | None, Option(metavar="ID", help="Only this task's lines.")] = None,
    level: Annotated[
        Literal["debug", "info", "warning", "error"] | None, Option(help="The lowest level to show.")
    ] = None,
    event: Annotated[list[str] | None, Option(metavar="NAME", help="Only this event. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the log."""
    from forge_supervisor.logs import as_text
    from forge_supervisor.store import StateFolder
    from forge_supervisor.views.log_reader import Filter, read_log

    wanted = Filter(level or ("debug" if as_json or event else "info"), task, tuple(event or ()))
    last = 50 if follow and lines is None else lines
    with contextlib.suppress(KeyboardInterrupt):
        for entry in read_log(StateFolder(project().state).log, wanted, last, follow=follow):
            say(json.dumps(entry) if as_json else as_text(entry))
