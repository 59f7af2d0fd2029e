"""The commands that look at tasks, or change what happens to one."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from forge_supervisor.cli.app import (
    AsJson,
    EpicArgument,
    PlanOption,
    TaskArgument,
    app,
    ask_supervisor,
    plan_flag,
    project,
    show,
)
from forge_supervisor.errors import ForgeError

if TYPE_CHECKING:
    from forge_supervisor.config import Loaded
    from forge_supervisor.plan import Plan
    from forge_supervisor.store import Ledger

WithOptional = Annotated[bool, typer.Option("--optional", help="Count optional tasks as open.")]


@dataclass(frozen=True)
class Opened:
    plan: "Plan"
    ledger: "Ledger"
    key: str
    loaded: "Loaded"


@contextlib.contextmanager
def opened(
    path: str | None, *, optional: bool = False, write: bool = False, prefer_last: bool = False
) -> Iterator[Opened]:
    from forge_supervisor import config, plan
    from forge_supervisor.store import Ledger, StateFolder
    from forge_supervisor.views.tasks import current_plan

    here = project()
    loaded = config.load(here.root, os.environ, plan_flag(path) | {"optional": optional or None})
    with Ledger(StateFolder(here.state)) as ledger:
        found = current_plan(here, loaded.settings.plan, ledger, prefer_last=write or prefer_last)
    read = plan.load(found, here.root, optional=loaded.settings.optional)
    with Ledger(StateFolder(here.state), create=write) as ledger:
        yield Opened(read, ledger, here.plan_key(found), loaded)


@app.command(epilog="Example: forge-supervisor tasks epic-4 --json")
def tasks(
    epic: EpicArgument = None,
    plan: PlanOption = None,
    optional: WithOptional = False,
    as_json: AsJson = False,
) -> None:
    """List the tasks in run order, with their ids and states."""
    from forge_supervisor.views import tasks as view

    with opened(plan, optional=optional) as it:
        listed = view.task_list(it.plan, epic, it.ledger, it.key)
    show(listed, view.as_text(listed), as_json)


@app.command(epilog="Example: forge-supervisor lint --plan specs/001-login/tasks.md")
def lint(
    epic: EpicArgument = None,
    plan: PlanOption = None,
    optional: WithOptional = False,
    as_json: AsJson = False,
) -> None:
    """Show what will run, what will not, and what is too big."""
    from forge_supervisor import plan as plans
    from forge_supervisor.context.tokens import Counter
    from forge_supervisor.errors import Exit
    from forge_supervisor.text import plural
    from forge_supervisor.views import tasks as view

    with opened(plan, optional=optional) as it:
        runs = [task for task in view.task_list(it.plan, epic, it.ledger, it.key) if task["state"] == "open"]
    has_checks = bool(it.loaded.settings.verify or it.plan.checks)
    findings = plans.lint(it.plan, epic, has_project_checks=has_checks, count_tokens=Counter.best(os.environ))
    lines = [f"{plural(len(runs), 'task')} will run.", view.as_text(runs)]
    lines += [f"{it.plan.path.name}:{f.line}: {f.severity}: {f.message}" for f in findings]
    lines += [f"note: {note}" for note in it.loaded.notes]
    report = {"will_run": runs, "findings": list(map(asdict, findings)), "config_notes": it.loaded.notes}
    show(report, "\n".join(filter(None, lines)), as_json)
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(Exit.BAD_INPUT)


def _decide(action: str, task: str, plan: str | None, as_json: bool) -> None:
    from forge_supervisor.loop import steering

    with opened(plan, write=True) as it:
        answer = ask_supervisor(action, task=task) if it.key == it.ledger.fact("plan") else None
        message = answer["message"] if answer else getattr(steering, action)(it.ledger, it.key, it.plan, task)
    show({"task": task, "message": message}, message, as_json)


@app.command(epilog="Example: forge-supervisor retry 4.1.3")
def retry(task: TaskArgument, plan: PlanOption = None, as_json: AsJson = False) -> None:
    """Open a blocked or skipped task again, with fresh attempts."""
    _decide("retry", task, plan, as_json)


@app.command(epilog="Example: forge-supervisor skip 4.1.3")
def skip(task: TaskArgument, plan: PlanOption = None, as_json: AsJson = False) -> None:
    """Pass over a task, without ticking it."""
    _decide("skip", task, plan, as_json)


@app.command(epilog="Example: forge-supervisor clear 4.1.3")
def clear(task: TaskArgument, plan: PlanOption = None, as_json: AsJson = False) -> None:
    """Clear a task's flags, once you have looked at them."""
    with opened(plan, write=True) as it:
        if task not in it.ledger.flags(it.key):
            raise ForgeError(f"{task} has no flags.", "`forge-supervisor status` lists those that have.")
        it.ledger.clear_flags(it.key, task)
    show({"task": task}, f"Cleared the flags of {task}.", as_json)


@app.command(epilog="Example: forge-supervisor split 4.1.3")
def split(
    task: TaskArgument,
    plan: PlanOption = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="The agent to ask.")] = None,
    agent_command: Annotated[
        str | None, typer.Option(metavar="CMD", help="Any program as the agent.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Have the agent write subtasks for a task into the plan."""
    import asyncio

    from forge_supervisor.loop import offline
    from forge_supervisor.loop.opening import Request

    with opened(plan, write=True) as it:
        answer = (
            ask_supervisor("split", patience=3600, task=task) if it.key == it.ledger.fact("plan") else None
        )
    request = Request(
        project(), flags={"plan": str(it.plan.path), "agent": agent, "agent_command": agent_command}
    )
    steps = answer["steps"] if answer else asyncio.run(offline.split(request, task))
    text = "\n".join([f"Task {task} now has these subtasks:", *(f"- {step}" for step in steps)])
    show({"task": task, "steps": steps}, text, as_json)
