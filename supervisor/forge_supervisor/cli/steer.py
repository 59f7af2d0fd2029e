"""The commands that steer a supervisor."""

from typing import Annotated

from typer import Argument, Option

from forge_supervisor.cli.app import AsJson, app, show, supervisor
from forge_supervisor.commands.requests import StrategyName


def _say(message: str, as_json: bool) -> None:
    show({"message": message}, message, as_json)


@app.command()
def pause(as_json: AsJson = False) -> None:
    """Let running sessions finish, and start no more. It lasts across restarts."""
    _say(supervisor().pause(), as_json)


@app.command()
def resume(as_json: AsJson = False) -> None:
    """End a pause, and cut any wait short."""
    _say(supervisor().resume(), as_json)


@app.command()
def reload(as_json: AsJson = False) -> None:
    """Reread the config and the prompts. A bad config is refused, and the old one stays."""
    _say(supervisor().reload(), as_json)


@app.command()
def stop(as_json: AsJson = False) -> None:
    """Checkpoint the running work, and end the supervisor."""
    _say(supervisor().stop(), as_json)


@app.command(epilog='Example: forge-supervisor tell "Use the existing logger" --task 4.1.3')
def tell(
    text: Annotated[str, Argument(metavar="TEXT", help="Your words, in quotes.")],
    task: Annotated[
        str | None, Option(metavar="ID", help="Only this task. Default: every task from now on.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say something to the running session, and to the briefs that follow."""
    _say(supervisor().tell(text, task), as_json)


@app.command(epilog="Example: forge-supervisor pivot spawn --task 4.1.3")
def pivot(
    strategy: Annotated[
        StrategyName | None,
        Argument(metavar="[STRATEGY]", help="compress, export, spawn or chunk."),
    ] = None,
    task: Annotated[
        str | None, Option(metavar="ID", help="Only this task's session. Default: every one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Recommend a pivot for the running session, or make one."""
    answer = supervisor().pivot(strategy, task)
    lines = []
    for session in answer["sessions"]:
        size = f"{session['tokens']:,} tokens ({session['share']:.0%})"
        signs = " and ".join(session["signs"]) or "on course"
        advice = f"Recommended: {session['strategy']}."
        if strategy:
            advice = f"Asked for: {strategy}."
        lines.append(f"Task {session['task']} is at {size}, {signs}. {advice}")
    show(answer, "\n".join(lines), as_json)
