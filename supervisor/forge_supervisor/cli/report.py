"""The commands that say what is happening, or what has."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from forge_supervisor.cli import streams
from forge_supervisor.cli.app import (
    AsJson,
    BranchOption,
    PlanOption,
    app,
    invocation,
    is_terminal,
    say,
    show,
    supervisor,
)
from forge_supervisor.text import Redactor
from forge_supervisor.views.log_reader import Level

WATCH_SECONDS = 1.0


@app.command(epilog="Example: forge-supervisor status --watch")
def status(
    plan: PlanOption = None,
    branch: BranchOption = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep it up to date. In a pipe, print each change.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show progress, live sessions, waits and what needs a person."""
    from forge_supervisor.views.status import as_text

    project = supervisor(plan=plan, branch=branch)
    if not watch:
        now = project.status()
        show(now, as_text(now), as_json)
        return
    with contextlib.suppress(KeyboardInterrupt):
        if is_terminal(sys.stdout) and not as_json:
            from forge_supervisor.views import screen

            screen.watch(project, Redactor(os.environ), WATCH_SECONDS)
            return
        shown = None
        while not streams.reader_left():
            now = project.status()
            if now != shown:
                say(json.dumps(now) if as_json else as_text(now))
            shown = now
            time.sleep(WATCH_SECONDS)


@app.command(epilog="Example: forge-supervisor report --html night.html")
def report(
    plan: PlanOption = None,
    branch: BranchOption = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write it as one page with charts.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what got done, what needs you, and what it cost."""
    from forge_supervisor.views.report_text import as_text

    found = supervisor(plan=plan, branch=branch).report(html and invocation.folder / html)
    show(found, f"Wrote {html}." if html else as_text(found), as_json)


@app.command(epilog="Example: forge-supervisor logs -f --task 4.1.3 --level warning")
def logs(
    follow: Annotated[bool, Option("-f", "--follow", help="Keep printing new lines.")] = False,
    lines: Annotated[
        int | None, Option("-n", "--lines", min=0, help="Only the last N. Default with -f: 50.")
    ] = None,
    task: Annotated[str | None, Option(metavar="ID", help="Only this task's lines.")] = None,
    level: Annotated[Level | None, Option(help="The lowest level to show.")] = None,
    event: Annotated[list[str] | None, Option(metavar="NAME", help="Only this event. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the log."""
    from forge_supervisor.logs import as_text

    if level is None:
        level = "debug" if as_json or event else "info"
    if follow and lines is None:
        lines = 50
    entries = supervisor().events(follow=follow, last=lines, task=task, level=level, names=event or ())
    with contextlib.suppress(KeyboardInterrupt):
        for entry in entries:
            say(json.dumps(entry) if as_json else as_text(entry))
            if streams.reader_left():
                break
