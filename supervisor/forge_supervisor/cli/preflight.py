"""The commands for the evening: what the night will do, and answers to what would block it."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import forge_supervisor
from forge_supervisor.cli.app import (
    AsJson,
    BranchOption,
    PlanOption,
    ReadAsOption,
    TaskArgument,
    UnitOption,
    app,
    say,
    show,
    supervisor,
)
from forge_supervisor.cli.work import LoopOptions, with_loop_options
from forge_supervisor.errors import Exit, ForgeError

if TYPE_CHECKING:
    from forge_supervisor.onboarding.preflight.outlook import Question


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(text, file=sys.stderr, flush=True)


@app.command(epilog="Example: forge-supervisor preflight epic-4 --until 07:00 --ask")
@with_loop_options
def preflight(
    options: LoopOptions,
    ask: Annotated[
        bool, Option("--ask", help="Pay for read-only sessions that collect the tasks' questions.")
    ] = False,
    ask_limit: Annotated[int, Option(metavar="N", min=1, help="Have --ask go through at most N tasks.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Say what a run with these options would do, cost and need from you."""
    import asyncio

    from forge_supervisor.onboarding.preflight import asking, outlook, showing

    project = options.supervisor()
    with outlook.on_its_branch(replace(project.request, epic=options.epic)) as request:
        found, asked = asyncio.run(outlook.look_ahead(request, _progress)), None
        if ask:
            asked = asyncio.run(asking.ask_about_night(request, ask_limit, _progress))
            found = outlook.brought_up_to_date(request, found)
    show(showing.as_data(found, asked), showing.as_text(found, asked, _reading(options)), as_json)
    if asked and asked.exit_code in (Exit.INTERRUPTED, Exit.TERMINATED):
        raise typer.Exit(asked.exit_code)
    if ask and not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        _take_answers(project, found.questions)
    codes = [asked.exit_code if asked else Exit.OK, *(finding.exit_code for finding in found.findings)]
    raise typer.Exit(next(filter(None, codes), Exit.OK))


def _reading(options: LoopOptions) -> list[str]:
    given = [
        *(("plan", plan) for plan in options.plan or ()),
        ("branch", options.branch),
        ("unit", options.unit),
        ("read-as", options.read_as),
    ]
    return [f"--{name}={value}" for name, value in given if value]


def _take_answers(project: "forge_supervisor.Supervisor", questions: Sequence["Question"]) -> None:
    """Each is stored as soon as it is typed."""
    import readline  # noqa: F401  With it, `input` has line editing and takes a line of any length.

    if questions:
        say("\nType each answer on one line. Enter leaves a question for later, and Ctrl+D all the rest.")
    for question in questions:
        say(f"\nTask {question.task}: {question.text}")
        try:
            while (text := input("> ").strip()) and not _is_stored(project, question, text):
                say("Try again, or press Enter to go on.")
        except EOFError:
            return


def _is_stored(project: "forge_supervisor.Supervisor", question: "Question", text: str) -> bool:
    try:
        say(project.answer(question.task, text, question.number))
    except ForgeError as error:
        say(str(error))
        return False
    return True


@app.command(epilog="Example: forge-supervisor answer 4.1.3 'Use Postgres, on port 5433.'")
def answer(
    task: TaskArgument,
    text: Annotated[str, Argument(metavar="TEXT", help="Put `--` before a text that starts with a dash.")],
    question: Annotated[
        int | None, Option(metavar="N", help="Only this question, as `preflight` numbers it. Default: all.")
    ] = None,
    plan: PlanOption = None,
    branch: BranchOption = None,
    unit: UnitOption = None,
    read_as: ReadAsOption = None,
    as_json: AsJson = False,
) -> None:
    """Answer a task's questions, for its briefs. A blocked task is opened again."""
    message = supervisor(plan=plan, branch=branch, unit=unit, read_as=read_as).answer(task, text, question)
    show({"task": task, "message": message}, message, as_json)
