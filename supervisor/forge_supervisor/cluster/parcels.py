"""Orders and reports as git commits.

A parcel's tree holds one JSON file, and its parent holds the task's files. An order has a ref of its own on the
remote. Its worker replaces that with each checkpoint, and at last with the report.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import TypeAdapter

from forge_supervisor.files import write_atomic
from forge_supervisor.git import Head, Repo
from forge_supervisor.git.trees import wrap
from forge_supervisor.loop.budgets import Allowance
from forge_supervisor.snapshots import Change
from forge_supervisor.work import WorkOrder, WorkReport

_SESSION_FILE = re.compile(r"\d+/(transcript\.jsonl|\d+\.txt)")


@dataclass(frozen=True)
class OrderParcel:
    file: ClassVar[str] = "order.json"

    order: WorkOrder
    head: Head
    changes: Sequence[Change]
    """What the task has done to `head` so far."""
    folder: str
    """The project's, within the repository."""
    settings: dict[str, Any]
    contained: bool
    withholds_tokens: bool
    allowance: Allowance
    session_files: dict[str, str]
    """The saved results of earlier sessions that the prompt points to."""


@dataclass(frozen=True)
class ReportParcel:
    file: ClassVar[str] = "report.json"

    report: WorkReport | None
    """None in a checkpoint."""
    changes: Sequence[Change] | None
    """None if the remote refused them."""
    session_files: dict[str, str]
    sessions_folder: str
    """Where those lay on the worker. The transcript names it."""


Parcel = TypeVar("Parcel", OrderParcel, ReportParcel)


_CODECS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (OrderParcel, ReportParcel)}


async def pack(repo: Repo, parcel: OrderParcel | ReportParcel, trees: Sequence[str], parent: str) -> str:
    """`trees` go along, since the parcel names their objects."""
    text = json.dumps(_CODECS[type(parcel)].dump_python(parcel), indent=0)
    blob = await repo.git("hash-object", "-w", "--stdin", feed=text.encode())
    for tree in trees:
        parent = await wrap(repo, tree, parent, "A task's files")
    listing = await repo.git("mktree", feed=f"100644 blob {blob}\t{parcel.file}".encode())
    return await wrap(repo, listing, parent, parcel.file)


async def unpack(repo: Repo, commit: str, kind: type[Parcel]) -> Parcel | None:
    """None if the commit is a parcel of the other kind."""
    done = await repo.attempt("cat-file", "blob", f"{commit}:{kind.file}")
    if done.status:
        return None
    parcel: Parcel = _CODECS[kind].validate_python(json.loads(done.stdout))
    return parcel


def read_session_files(sessions: Path, paths: Iterable[Path]) -> dict[str, str]:
    """Transcripts and saved results. An agent's scratch files, which are not redacted, never travel."""
    named = {os.path.relpath(path, sessions): path for path in paths}
    return {
        name: path.read_bytes().decode(errors="replace")
        for name, path in named.items()
        if _SESSION_FILE.fullmatch(name) and path.is_file() and not path.is_symlink()
    }


def write_session_files(sessions: Path, files: dict[str, str]) -> None:
    for name in filter(_SESSION_FILE.fullmatch, files):
        (sessions / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomic(sessions / name, files[name].encode(errors="replace"), durable=False)
