"""The small script through which an agent, from its shell, notes, discards, restores and outlines."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from forge_supervisor.files import write_atomic

NAME = "ctx"
REQUESTS = "requests"
_SCRIPT = b"""#!/bin/sh
sessions=$(dirname "$0")
case $1 in
note | discard)
    { printf '%s' "$*" | tr '\\n' ' '; echo; } >>"$sessions/$FORGE_SESSION_ID/requests" && echo ok ;;
restore)
    sed -n "$(printf '%s' "${3:-1,\\$}" | tr -c '0-9$' ,)p" "$sessions/${2%%.*}/${2#*.}.txt" ;;
outline)
    shift
    exec PYTHON -P -m forge_supervisor.agents.session.outliner "$@" ;;
*)
    echo "usage: $0 note TEXT | discard [ID] | restore ID [FROM-TO] | outline FILE" >&2
    exit 2 ;;
esac
""".replace(b"PYTHON", os.fsencode(shlex.quote(sys.executable)))
LONGEST_READ = 1 << 16


def script_path(sessions: Path) -> Path:
    return sessions / NAME


class Helper:
    def __init__(self, folder: Path) -> None:
        self._requests = folder / REQUESTS
        self._read = 0
        script = script_path(folder.parent)
        if not script.exists() or script.read_bytes() != _SCRIPT:
            write_atomic(script, _SCRIPT, new_mode=0o700, durable=False)

    def requests(self) -> Iterator[tuple[str, str]]:
        """The (verb, argument) pairs that are new."""
        try:
            with self._requests.open("rb") as file:
                file.seek(self._read)
                data = file.read(LONGEST_READ)
        except FileNotFoundError:
            return
        self._read += len(data)
        for line in data.decode(errors="replace").splitlines():
            yield line.partition(" ")[::2]

    def close(self) -> None:
        """The transcript has all of it by now, and with secrets taken out."""
        self._requests.unlink(missing_ok=True)
