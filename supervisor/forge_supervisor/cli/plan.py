"""The commands that look at tasks, or change what happens to one."""

from typing import Annotated

import typer

from forge_supervisor.cli.app import (
    AsJson,
    BranchOption,
    EpicArgument,
    PlanOption,
    ReadAsOption,
    TaskArgument,
    UnitOption,
    app,
    note,
    show,
    supervisor,
)
from forge_supervisor.errors import Exit
from forge_supervisor.text import plural

WithOptional = Annotated[bool, typer.Option("--optional", help="Count optional tasks as open.")]


@app.command(epilog="Example: forge-supervisor tasks epic-4 --json")
def tasks(
    epic: EpicArgument = None,
    plan: PlanOption = None,
    branch: BranchOption = None,
    optional: WithOptional = False,
    unit: UnitOption = None,
    read_as: ReadAsOption = None,
    as_json: AsJson = False,
) -> None:
    """List the tasks in run order, with their ids and states."""
    from forge_supervisor.views import tasks as view

    listed = supervisor(plan=plan, branch=branch, optional=optional, unit=unit, read_as=read_as).tasks(
        epic, note=note
    )
    show(listed, view.as_text(listed), as_json)


@app.command(epilog="Example: forge-supervisor lint --plan specs/001-login/tasks.md")
def lint(
    epic: EpicArgument = None,
    plan: PlanOption = None,
    branch: BranchOption = None,
    optional: WithOptional = False,
    unit: UnitOption = None,
    read_as: ReadAsOption = None,
    as_json: AsJson = False,
) -> None:
    """Show what will run, what will not, and what is too big."""
    from forge_supervisor.views import tasks as view

    report = supervisor(plan=plan, branch=branch, optional=optional, unit=unit, read_as=read_as).lint(epic)
    runs, findings = report["will_run"], report["findings"]
    lines = [f"{plural(len(runs), 'task')} will run.", view.as_text(runs)]
    if for_person := report["for_person"]:
        lines += [f"{plural(len(for_person), 'step')} for a person:", view.as_text(for_person)]
    lines += [f"{f['plan']}:{f['line']}: {f['severity']}: {f['message']}" for f in findings]
    lines += [f"note: {text}" for text in (*report["notes"], *report["config_notes"])]
    show(report, "\n".join(filter(None, lines)), as_json)
    if any(finding["severity"] == "error" for finding in findings):
        raise typer.Exit(Exit.BAD_INPUT)


def _tell(task: str, message: str, as_json: bool) -> None:
    show({"task": task, "message": message}, message, as_json)


@app.command(epilog="Example: forge-supervisor retry 4.1.3")
def retry(
    task: TaskArgument, plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Open a blocked or skipped task again, with fresh attempts."""
    _tell(task, supervisor(plan=plan, branch=branch).retry(task), as_json)


@app.command(epilog="Example: forge-supervisor skip 4.1.3")
def skip(
    task: TaskArgument, plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Pass over a task, without ticking it."""
    _tell(task, supervisor(plan=plan, branch=branch).skip(task), as_json)


@app.command(epilog="Example: forge-supervisor done 4.1.3")
def done(
    task: TaskArgument, plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Tick a task yourself, with no checks and no commit."""
    _tell(task, supervisor(plan=plan, branch=branch).done(task), as_json)


@app.command(epilog="Example: forge-supervisor clear 4.1.3")
def clear(
    task: TaskArgument, plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Clear a task's flags, once you have looked at them."""
    _tell(task, supervisor(plan=plan, branch=branch).clear(task), as_json)


@app.command(epilog="Example: forge-supervisor split 4.1.3")
def split(
    task: TaskArgument,
    plan: PlanOption = None,
    branch: BranchOption = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="The agent to ask.")] = None,
    agent_command: Annotated[
        str | None, typer.Option(metavar="CMD", help="Any program as the agent.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Have the agent write subtasks for a task into the plan."""
    steps = supervisor(plan=plan, branch=branch, agent=agent, agent_command=agent_command).split(task)
    text = "\n".join([f"Task {task} now has these subtasks:", *(f"- {step}" for step in steps)])
    show({"task": task, "steps": steps}, text, as_json)
