"""The commands that say what is happening, or what has."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from forge_supervisor.cli.app import (
    AsJson,
    PlanOption,
    app,
    invocation,
    is_terminal,
    plan_flag,
    project,
    say,
    show,
)
from forge_supervisor.errors import ForgeError
from forge_supervisor.text import Redactor

if TYPE_CHECKING:
    from forge_supervisor.project import Project

WATCH_SECONDS = 1.0


def _status(here: "Project", plan: str | None) -> dict[str, Any]:
    from forge_supervisor.store import Ledger, StateFolder
    from forge_supervisor.views import status as view
    from forge_supervisor.views.tasks import current_plan

    with Ledger(StateFolder(here.state)) as ledger:
        named = plan_flag(plan).get("plan") or os.environ.get("FORGE_PLAN")
        # The settings are slow to load, and a project that has run needs none of them here.
        if not named and not ledger.fact("plan") and (here.root / ".forge/config.yaml").exists():
            from forge_supervisor import config

            named = config.load(here.root, os.environ).settings.plan
        return view.status(here, ledger, current_plan(here, named, ledger, prefer_last=True))


def _watch(here: "Project", plan: str | None) -> None:
    from rich.console import Console
    from rich.live import Live

    from forge_supervisor.views.live import Picture

    with Live(console=Console(), auto_refresh=False) as live:
        while True:
            live.update(Picture(Redactor(os.environ).scrub(_status(here, plan))), refresh=True)
            time.sleep(WATCH_SECONDS)


@app.command(epilog="Example: forge-supervisor status --watch")
def status(
    plan: PlanOption = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep it up to date. In a pipe, print each change.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show progress, live sessions, waits and what needs a person."""
    from forge_supervisor.views.status import as_text

    here, shown = project(), None
    if not watch:
        show(now := _status(here, plan), as_text(now), as_json)
        return
    with contextlib.suppress(KeyboardInterrupt):
        if is_terminal(sys.stdout) and not as_json:
            _watch(here, plan)
        while True:
            if (now := _status(here, plan)) != shown:
                say(json.dumps(now) if as_json else as_text(now))
            shown = now
            time.sleep(WATCH_SECONDS)


@app.command(epilog="Example: forge-supervisor report --html night.html")
def report(
    plan: PlanOption = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write it as one page with charts.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what got done, what needs you, and what it cost."""
    from forge_supervisor.cli.plan import opened
    from forge_supervisor.files import write_atomic
    from forge_supervisor.plan import normalise_epic
    from forge_supervisor.views import report as view
    from forge_supervisor.views.report_text import as_text

    with opened(plan, prefer_last=True) as it:
        settings = it.loaded.settings
        budgets = {normalise_epic(name): tokens for name, tokens in settings.budgets.epics.items()}
        kept = it.plan.tracks_state and settings.bookkeeping
        found = view.report(it.plan, it.ledger, it.key, budgets, table_is_kept=kept)
        if html:
            from forge_supervisor.views.report_html import page

            text = page(Redactor(os.environ).scrub(found), it.ledger, it.key)
            if (
                not (target := invocation.folder / html).parent.is_dir()
                or target.resolve() == it.plan.path.resolve()
            ):
                raise ForgeError(
                    f"The report cannot go to {html}.", "Name a file of its own, in a folder that exists."
                )
            write_atomic(target, text.encode(), new_mode=0o644)
    show(found, f"Wrote {html}." if html else as_text(found), as_json)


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
