"""The commands that review one task."""

from typing import Annotated

from typer import Option

from forge_supervisor.cli.app import AsJson, BranchOption, PlanOption, TaskArgument, app, supervisor
from forge_supervisor.cli.app import show as print_answer


@app.command(epilog="Example: forge-supervisor show 4.1.3 --diff")
def show(
    task: TaskArgument,
    diff: Annotated[bool, Option("--diff", help="Add its changes, finished or not.")] = False,
    transcript: Annotated[
        bool, Option("--transcript", help="Print its sessions as conversations, with trims marked.")
    ] = False,
    plan: PlanOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Say what a task did and why, or what it asks."""
    from forge_supervisor.views.review_text import as_text

    found = supervisor(plan=plan, branch=branch).show(task, diff=diff, transcript=transcript)
    print_answer(found, as_text(found), as_json)


@app.command(epilog="Example: forge-supervisor accept 4.1.3")
def accept(
    task: TaskArgument, plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Mark a finished task as seen, and clear its flags."""
    message = supervisor(plan=plan, branch=branch).accept(task)
    print_answer({"task": task, "message": message}, message, as_json)
