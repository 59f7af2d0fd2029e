"""The `checkpoint` commands."""

from dataclasses import asdict
from typing import Annotated

import typer

from forge_supervisor.cli.app import AsJson, app, group, show, supervisor
from forge_supervisor.text import one_line

commands = group("List, show, create and restore saved work.")
app.add_typer(commands, name="checkpoint")

Id = Annotated[str, typer.Argument(metavar="ID", help="A checkpoint's id, as `checkpoint list` shows it.")]


@commands.command("list")
def list_checkpoints(as_json: AsJson = False) -> None:
    """List the checkpoints, oldest first."""
    found = supervisor().checkpoints()
    lines = [f"{c.id:>4}  {c.created}  {c.task or '-'}  {one_line(c.reason, 80)}" for c in found]
    summaries = [{key: value for key, value in asdict(c).items() if key != "handoff"} for c in found]
    show(summaries, "\n".join(lines) or "There are no checkpoints.", as_json)


@commands.command("show")
def show_checkpoint(checkpoint: Id, as_json: AsJson = False) -> None:
    """Print a checkpoint's handoff, ready to paste into any agent."""
    found = supervisor().checkpoint(checkpoint)
    plain = f"{found.reason} It belongs to no task.\nChanged: {', '.join(found.files_changed) or 'nothing'}"
    show(asdict(found), found.handoff or plain, as_json)


@commands.command()
def create(
    note: Annotated[str, typer.Argument(metavar="[NOTE]", help="What it is for.")] = "Made by hand.",
    as_json: AsJson = False,
) -> None:
    """Save the work tree now, without touching the index or HEAD."""
    number = supervisor().create_checkpoint(note)
    show({"id": number}, f"Saved checkpoint {number}.", as_json)


@commands.command()
def restore(checkpoint: Id, as_json: AsJson = False) -> None:
    """Put a checkpoint's files back. What they replace is saved first."""
    backup = supervisor().restore_checkpoint(checkpoint)
    text = f"Restored checkpoint {checkpoint}. The work tree as it was is checkpoint {backup}."
    show({"id": checkpoint, "backup": backup}, text, as_json)
