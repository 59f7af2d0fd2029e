"""The commands that steer a supervisor."""

import time
from typing import Annotated, Any, Literal

from typer import Argument, Option

from forge_supervisor.cli.app import AsJson, app, ask_supervisor, project, show
from forge_supervisor.errors import ForgeError


def _with_or_without_supervisor(command: str, as_json: bool) -> None:
    answer = ask_supervisor(command)
    if answer is None:
        from forge_supervisor.loop import steering
        from forge_supervisor.store import Ledger, StateFolder

        with Ledger(StateFolder(project().state), create=True) as ledger:
            answer = {"message": getattr(steering, command)(ledger)}
    show(answer, answer["message"], as_json)


def running(command: str, **arguments: Any) -> dict[str, Any]:
    if (answer := ask_supervisor(command, **arguments)) is None:
        raise ForgeError("No supervisor is running in this project.", "Start one with `run` or `serve`.")
    return answer


@app.command()
def pause(as_json: AsJson = False) -> None:
    """Let running sessions finish, and start no more. It lasts across restarts."""
    _with_or_without_supervisor("pause", as_json)


@app.command()
def resume(as_json: AsJson = False) -> None:
    """End a pause, and cut any wait short."""
    _with_or_without_supervisor("resume", as_json)


@app.command()
def reload(as_json: AsJson = False) -> None:
    """Reread the config and the prompts. A bad config is refused, and the old one stays."""
    answer = running("reload")
    show(answer, answer["message"], as_json)


@app.command()
def stop(as_json: AsJson = False) -> None:
    """Checkpoint the running work, and end the supervisor."""
    from forge_supervisor.store import StateFolder

    message = "No supervisor is running in this project."
    if answer := ask_supervisor("stop"):
        state, deadline = StateFolder(project().state), time.monotonic() + answer["seconds"] + 10
        while state.holder() == answer["pid"] and time.monotonic() < deadline:
            time.sleep(0.05)
        message = "It is still stopping." if state.holder() == answer["pid"] else "Stopped."
    show({"message": message}, message, as_json)


@app.command(epilog="Example: forge-supervisor pivot spawn --task 4.1.3")
def pivot(
    strategy: Annotated[
        Literal["compress", "export", "spawn", "chunk"] | None,
        Argument(metavar="[STRATEGY]", help="compress, export, spawn or chunk."),
    ] = None,
    task: Annotated[
        str | None, Option(metavar="ID", help="Only this task's session. Default: every one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Recommend a pivot for the running session, or make one."""
    answer = running("pivot", strategy=strategy, task=task)
    lines = [
        f"Task {s['task']} is at {s['tokens']:,} tokens ({s['share']:.0%}), {' and '.join(s['signs']) or 'on course'}. "
        + (f"Asked for: {strategy}." if strategy else f"Recommended: {s['strategy']}.")
        for s in answer["sessions"]
    ]
    show(answer, "\n".join(lines), as_json)
