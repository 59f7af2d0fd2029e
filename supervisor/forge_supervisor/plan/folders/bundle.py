"""Several files as one run of bytes, so that they can be copied and compared like a plan of one file.

The first line gives the format and the kind of plan. Then each file is its name in quotes, then its
lines, each behind a space. Names are relative to the folder that holds the plan.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.errors import PlanError

Files = dict[str, bytes]

_START = b"# The files of a plan, as copied by forge-supervisor. Format "
_FIRST_LINE = _START + b"1: "
_NEXT_FILE = re.compile(rb'\n(?=")')


def is_bundle(raw: bytes) -> bool:
    return raw.startswith(_START)


def kind_of(raw: bytes) -> str:
    return raw[len(_FIRST_LINE) : 100].partition(b"\n")[0].decode(errors="replace")


def pack(kind: str, files: Mapping[str, bytes]) -> bytes:
    parts = (
        json.dumps(name).encode() + (b"\n" + files[name]).replace(b"\n", b"\n ") for name in sorted(files)
    )
    return b"\n".join([_FIRST_LINE + kind.encode(), *parts])


def unpack(raw: bytes) -> Files:
    first, *parts = _NEXT_FILE.split(raw)
    if not first.startswith(_FIRST_LINE):
        raise PlanError("A newer forge-supervisor made this copy of the plan.", "Upgrade forge-supervisor.")
    pairs = (part.partition(b"\n ")[::2] for part in parts)
    return {json.loads(name.decode()): data.replace(b"\n ", b"\n") for name, data in pairs}


def home(plan: Path) -> Path:
    """What the names are relative to."""
    return plan.resolve().parent
