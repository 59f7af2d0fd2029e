"""Asking over a Unix socket, however long its path is."""

import contextlib
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forge_supervisor.errors import ForgeError

CONTROL_SOCKET = "control.sock"
LONGEST_ADDRESS = 100
"""macOS allows 104 bytes and Linux 108."""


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
    """The answer, or None if nothing is listening."""
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(timeout)
        try:
            with short_address(path) as address:
                link.connect(address)
            link.sendall(json.dumps(request).encode() + b"\n")
            with link.makefile("rb") as stream:
                line = stream.readline()
        except (FileNotFoundError, ConnectionError):
            return None
        except TimeoutError:
            cause = f"The supervisor did not answer within {timeout:g} s."
            raise ForgeError(cause, "See `forge-supervisor logs`.") from None
    if not line:
        return None
    answer: dict[str, Any] = json.loads(line)
    if "error" in answer:
        raise ForgeError(answer["error"])
    return answer
