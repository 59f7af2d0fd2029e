"""Sending a command to the supervisor that is running."""

import time
from dataclasses import asdict
from typing import cast

from forge_supervisor.commands.requests import Answer, Command
from forge_supervisor.errors import LockedError
from forge_supervisor.ipc import CONTROL_SOCKET, ask
from forge_supervisor.store import StateFolder

STARTING_SECONDS = 20


def send(state: StateFolder, command: Command[Answer], wait: float = STARTING_SECONDS) -> Answer | None:
    """None if no supervisor is running. A command is delivered at most once."""
    deadline = time.monotonic() + wait
    while (holder := state.holder()) is not None:
        message = {"command": command.name, **asdict(command)}
        answer = ask(state.path / CONTROL_SOCKET, message, command.patience)
        if answer is not None:
            return cast(Answer, answer)
        # It has the lock and is not listening: it is starting, or on its way out.
        if time.monotonic() > deadline:
            raise LockedError(f"Process {holder} has this project and does not answer.", "Try again.")
        time.sleep(0.05)
    return None
