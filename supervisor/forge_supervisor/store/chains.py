"""A chain as the ledger stores it. A new field needs a default; any other change needs a new version."""

from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from forge_supervisor.errors import StorageError

if TYPE_CHECKING:
    from forge_supervisor.task import Chain

VERSION = 2


@cache
def _codec() -> "TypeAdapter[Chain]":
    # It is slow to load, and `status` seldom meets an unfinished task.
    from forge_supervisor.task import Chain

    return TypeAdapter(Chain)


def dump(chain: "Chain") -> dict[str, Any]:
    data = _codec().dump_python(chain)
    data["history"]["seen"] = sorted(data["history"]["seen"])
    return {"version": VERSION, **data}


def load(data: dict[str, Any], task: str) -> "Chain":
    if data["version"] > VERSION:
        cause = f"The record of task {task} has format {data['version']}, from a newer release."
        raise StorageError(cause, "Upgrade forge-supervisor.")
    if data["version"] == 1:
        data = _from_format_1(data)
    return _codec().validate_python(data)


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """It was flat, and most fields have kept their names. A group ignores the names that are not its own."""
    new = old | {
        "work": old,
        "place": old,
        "history": old,
        "effort": old | {"sessions": old["counted"], "edited_checks": old["bent"]},
        "stage": "checking" if old["promised"] else "open",
        "busy_since": None if old["phase"] == "idle" else old["since"],
    }
    if old["phase"] == "working":
        # It kept no record of when the plan changed, so any tick since the session began is suspect.
        new |= {"stage": "working", "history": old | {"sees_tools": False}}
    if old["phase"] == "landing":
        intent = old | {
            "checked": {"work": old},
            "files": old["handoff"]["changed"],
            "entries": None,
            "onto": old["onto"] or old["baseline"],
            "writes": [undo | {"old": undo["new"], "new": undo["old"]} for undo in old["pending"]],
        }
        new |= {"stage": "committing", "intent": intent, "place": old | {"pending": []}}
    return new
