"""Asking over a Unix socket, however long its path is."""

import contextlib
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forge_supervisor.errors import AgentUnusableError, Exit, ForgeError, LockedError, UnfinishedError

CONTROL_SOCKET = "control.sock"
LONGEST_ADDRESS = 100
"""macOS allows 104 bytes and Linux 108."""
_ERRORS = {kind.exit_code: kind for kind in (UnfinishedError, AgentUnusableError, LockedError)}


@contextlib.contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A long path is reached through a link to its folder, which lasts only as long as the block."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield str(path)
        return
    with tempfile.TemporaryDirectory(prefix="forge-", dir="/tmp") as folder:
        Path(folder, "to").symlink_to(path.parent)
        yield str(Path(folder, "to", path.name))


def ask(path: Path, request: dict[str, Any], timeout: float = 60) -> dict[str, Any] | None:
    """The answer, or None if nothing is listening. Only after None is it safe to ask again."""
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(timeout)
        try:
            with short_address(path) as address:
                link.connect(address)
        except (FileNotFoundError, ConnectionError, BlockingIOError, TimeoutError):
            return None
        try:
            link.sendall(json.dumps(request).encode() + b"\n")
            with link.makefile("rb") as stream:
                answer: dict[str, Any] = json.loads(stream.readline())
        except TimeoutError:
            cause = f"The supervisor did not answer within {timeout:g} s."
            raise ForgeError(cause, "See `forge-supervisor logs`.") from None
        except (ConnectionError, ValueError):
            fix = "The command may have taken effect: see `forge-supervisor status`."
            raise ForgeError("The supervisor ended before it answered.", fix) from None
    if "error" in answer:
        raise _ERRORS.get(answer.get("exit_code", Exit.BAD_INPUT), ForgeError)(answer["error"])
    return answer
