"""The `memory` commands."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from forge_supervisor.cli.app import AsJson, BranchOption, PlanOption, app, group, show, supervisor
from forge_supervisor.text import one_line

if TYPE_CHECKING:
    from forge_supervisor.api.memory import MemoryEntry

commands = group("See and change the decisions, lessons and standing instructions that briefs carry.")
app.add_typer(commands, name="memory")

TITLES = {"instruction": "Standing instructions", "decision": "Decisions", "lesson": "Lessons"}
EMPTY = (
    "Memory is empty. Finished tasks add decisions and lessons, and `memory add TEXT` adds an instruction."
)


@commands.command("list")
def list_memory(plan: PlanOption = None, branch: BranchOption = None, as_json: AsJson = False) -> None:
    """List them, oldest first, each with its number and its source."""
    found = supervisor(plan=plan, branch=branch).memory()
    sections = [
        "\n".join([title, *lines])
        for kind, title in TITLES.items()
        if (lines := [_lines(entry) for entry in found if entry["kind"] == kind])
    ]
    if not all(entry["in_briefs"] for entry in found):
        sections.append("To make room, use `memory forget N` or raise `brief.budget`.")
    show(found, "\n\n".join(sections) or EMPTY, as_json)


def _lines(entry: "MemoryEntry") -> str:
    room = "" if entry["in_briefs"] else "; left out of briefs for room"
    body = textwrap.indent(f"{entry['text']}\n({entry['source']}{room})", " " * 6)
    return f"{entry['number']:>4}  {body.lstrip()}"


@commands.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The instruction, in quotes.")],
    as_json: AsJson = False,
) -> None:
    """Add a standing instruction, for every task from now on."""
    entry = supervisor().remember(text)
    show(entry, f"Every brief from now on carries it. `memory forget {entry['number']}` ends that.", as_json)


@commands.command()
def forget(
    number: Annotated[int, typer.Argument(metavar="N", help="Its number, as `memory list` shows it.")],
    plan: PlanOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Stop briefs from carrying an entry. The others keep their numbers."""
    entry = supervisor(plan=plan, branch=branch).forget(number)
    show(entry, f"Forgot {entry['kind']} {number}: {one_line(entry['text'])}", as_json)
