"""`sync`: labelled issues become tasks."""

from typing import Annotated

from typer import Option

from forge_supervisor.cli.app import AsJson, BranchOption, PlanOption, app, show, supervisor


@app.command(epilog="Example: forge-supervisor sync --label forge")
def sync(
    label: Annotated[
        str | None, Option(metavar="NAME", help="Issues with this label are tasks. Default: host.label.")
    ] = None,
    plan: PlanOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Add labelled issues to the plan, withdraw closed ones, and post blocked tasks' questions."""
    answer = supervisor(plan=plan, branch=branch).sync(label)
    lines = []
    for each in answer["issues"]:
        task = f" (task {each['task']})" if each["task"] else ""
        lines.append(f"#{each['number']} {each['change']}{task}: {each['detail']}")
    nothing = (
        f"Nothing to do: no open issue with the label {answer['label']} is missing from {answer['plan']}."
    )
    show(answer, "\n".join(lines) or nothing, as_json)
