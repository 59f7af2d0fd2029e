"""`undo`."""

from typing import Annotated

from typer import Argument, Option

from forge_supervisor.cli.app import AsJson, BranchOption, PlanOption, app, show, supervisor
from forge_supervisor.errors import DependantsError


@app.command(epilog='Example: forge-supervisor undo 2.1 --note "Keep the old flag working."')
def undo(
    task: Annotated[str, Argument(metavar="ID", help="A task that is done.")],
    note: Annotated[
        str, Option(metavar="TEXT", help="What to do differently. It goes into the next brief.")
    ] = "",
    with_dependants: Annotated[
        bool, Option("--with-dependants", "--with-dependents", help="Undo the tasks that build on it too.")
    ] = False,
    plan: PlanOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Revert a task in a new commit, and open it again."""
    try:
        answer = supervisor(plan=plan, branch=branch).undo(task, note, with_dependants=with_dependants)
    except DependantsError as error:
        if as_json:
            nothing: dict[str, object] = {"commit": None, "undone": [], "waiting": False}
            show({"message": str(error), "dependants": error.dependants, **nothing}, "", as_json)
        raise
    show(answer, answer["message"], as_json)
