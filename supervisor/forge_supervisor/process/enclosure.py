"""Starting a child inside a wrapper such as bubblewrap, and telling the wrapper's failure from the child's."""

import errno
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from forge_supervisor.errors import ContainmentError
from forge_supervisor.process.child import Child
from forge_supervisor.text import one_line

_ENTERED, _NO_PROGRAM = "forge: entered", "forge: no program"
# The wrapper kills everything inside when its command ends. So after TERM this stays until the others
# have gone, which gives each its grace. Signal 0 only asks whether there is any other process.
_FIRST_INSIDE = f"""
command -v "$1" >/dev/null || {{ echo '{_NO_PROGRAM}'; exit 127; }}
forge_ending=
trap forge_ending=yes TERM
echo '{_ENTERED}'
(exec "$@")
forge_status=$?
while [ "$forge_ending" ] && kill -0 -1 2>/dev/null; do sleep 0.02; done 2>/dev/null
exit $forge_status
"""


class Enclosure(Protocol):
    def wrap(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]: ...


def announced(argv: Sequence[str]) -> list[str]:
    """A command that prints a line for `entered`, then runs `argv`."""
    return ["/bin/sh", "-c", _FIRST_INSIDE, "sh", *argv]


async def entered(child: Child, program: str) -> None:
    """Waits for that line, and takes it off the child's output."""
    said = ""
    while line := (await child.pipes.stdout.readline()).decode(errors="replace"):
        if line.strip() == _ENTERED:
            return
        if line.strip() == _NO_PROGRAM:
            cause = "it is missing, or containment hides it (add its folder to `contain.read`)"
            raise OSError(errno.ENOENT, cause, program)
        said += line
    said += (await child.pipes.stderr.read()).decode(errors="replace")
    raise ContainmentError(
        f"Bubblewrap failed, so `{Path(program).name}` was not run: {one_line(said, 400) or 'it was killed'}.",
        "See `forge-supervisor doctor`, and the paths in `contain.read` and `contain.write`.",
    )
