"""`plan`: from an idea, or a document, to tasks."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from forge_supervisor.cli.app import AsJson, ContainOption, app, invocation, say, show
from forge_supervisor.cli.work import LoopOptions
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.text import plural, printable

if TYPE_CHECKING:
    from forge_supervisor.onboarding.planning.command import Planning
    from forge_supervisor.onboarding.planning.planner import WrittenEpic


@app.command(epilog="Example: forge-supervisor plan 'Let customers export their orders as CSV'")
def plan(
    idea: Annotated[str, typer.Argument(metavar="[IDEA]", help="What to build, in your own words.")] = "",
    source: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A document that says what to build.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a new file, and leave the plan alone.")
    ] = None,
    plans: Annotated[
        list[str] | None, Option("--plan", metavar="FILE", help="The plan to add to, or to create.")
    ] = None,
    no_questions: Annotated[bool, Option("--no-questions", help="Ask nothing, even on a terminal.")] = False,
    agent: Annotated[str | None, Option(metavar="NAME", help="The agent CLI. Default: claude.")] = None,
    agent_command: Annotated[
        str | None, Option(metavar="CMD", help="Any program as the agent, with the prompt on standard input.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model. Default: the agent's own.")] = None,
    ceiling: Annotated[
        str | None, Option(metavar="N", help="Tokens a session, now and for each task. Default: 15000.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Stop when the planning has cost that much.")
    ] = None,
    contain: ContainOption = False,
    as_json: AsJson = False,
) -> None:
    """Have the agent write epics and tasks from an idea or a document. It starts no run."""
    from forge_supervisor.onboarding.containment import wary_if_on
    from forge_supervisor.onboarding.planning.command import Planning, Wish
    from forge_supervisor.onboarding.planning.planner import Progress

    options = LoopOptions(
        plan=plans,
        agent=agent,
        agent_command=agent_command,
        model=model,
        ceiling=ceiling,
        max_cost=max_cost,
        contain=contain,
    )
    progress = Progress(on_step=_tell) if as_json else Progress(_show_epic, _tell)
    request = options.supervisor().request
    with wary_if_on(request):
        planning = Planning(request, Wish(idea, _from_here(source), _from_here(out)), progress)
    if planning.resumed:
        _tell(f"Carrying on where this stopped. To start again instead, delete {planning.draft_file}.")
    asks = not no_questions and os.isatty(0) and os.isatty(2)
    try:
        with wary_if_on(request):
            planning.carry_out(_interview if asks else None)
    except KeyboardInterrupt:
        _report(planning, as_json, finished=False)
        raise typer.Exit(Exit.INTERRUPTED) from None
    except ForgeError:
        _report(planning, as_json, finished=False)
        raise
    _report(planning, as_json, finished=True)
    if not planning.draft.has_written:
        raise typer.Exit(Exit.TASKS_LEFT)


def _from_here(path: Path | None) -> Path | None:
    return path and Path(os.path.normpath(invocation.folder.resolve() / path.expanduser()))


def _tell(text: str, end: str = "\n") -> None:
    print(printable(text), end=end, file=sys.stderr, flush=True)


def _interview(questions: Sequence[str]) -> list[tuple[str, str]]:
    _tell("\nPress Enter to leave a question to the agent.")
    answered = []
    for number, question in enumerate(questions, 1):
        _tell(f"\n{number} of {len(questions)}. {question}\n> ", end="")
        line = sys.stdin.buffer.readline()
        if not line:
            break
        if answer := line.decode(errors="replace").strip():
            answered.append((question, answer))
    _tell("")
    return answered


def _show_epic(epic: "WrittenEpic") -> None:
    lines = [f"Epic {epic.id}: {epic.title}"]
    for task in epic.tasks:
        lines.append(f"  {task.id}  {task.title}")
        lines += [f"      $ {line}" for check in task.checks for line in check.command.splitlines()]
    say("\n".join([*lines, ""]))


def _as_json(epic: "WrittenEpic") -> dict[str, Any]:
    tasks = [
        {
            "id": task.id,
            "title": task.title,
            "targets": task.targets,
            "acceptance": task.acceptance,
            "checks": [check.command for check in task.checks],
            "depends": task.depends,
        }
        for task in epic.tasks
    ]
    return {"id": epic.id, "title": epic.title, "tasks": tasks}


def _report(planning: "Planning", as_json: bool, *, finished: bool) -> None:
    epics, warnings = planning.progress.epics, list(dict.fromkeys(planning.progress.warnings))
    path = os.path.relpath(planning.destination.path, invocation.folder.resolve())
    lines = [f"warning: {warning}" for warning in warnings]
    if epics:
        tasks = plural(sum(len(epic.tasks) for epic in epics), "task")
        lines.append(f"Wrote {tasks} in {plural(len(epics), 'epic')} to {path}, for ${planning.cost:.2f}.")
        lines.append("A model wrote the checks marked $, and a run will execute them. Read them first.")
    elif finished:
        lines.append("The agent found nothing more to build.")
    if epics and finished:
        lines.append(f"Next: forge-supervisor run --plan {shlex.quote(path)}")
    elif planning.draft_file.exists():
        lines.append("The planning is unfinished, and is saved. Give the same command again to carry on.")
    summary = {
        "plan": path,
        "finished": finished,
        "epics": [_as_json(epic) for epic in epics],
        "warnings": warnings,
        "cost": round(planning.cost, 4),
    }
    show(summary, "\n".join(lines), as_json)
