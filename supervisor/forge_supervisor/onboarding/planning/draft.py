"""What has been paid for and is not in the plan yet. The same command, given again, carries on from it."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from forge_supervisor.errors import StorageError
from forge_supervisor.files import write_atomic
from forge_supervisor.onboarding.planning.answers import ProposedEpic
from forge_supervisor.onboarding.planning.document import Part
from forge_supervisor.store import storing

VERSION = 1


@dataclass
class Draft:
    parts: list[Part]
    """Of the document. An idea alone is one part with nothing in it."""
    at: int = 0
    """The part in hand."""
    epics: list[ProposedEpic] | None = None
    """Those of that part that are still to be written. None until it is outlined."""
    questions: list[str] | None = None
    """Those that the person has not seen. None until the model has been asked for them."""
    answers: list[tuple[str, str]] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    """See `fitting.Numbered`."""
    uncited: Part = field(default_factory=list)
    """What no task of the part in hand cites yet."""
    has_written: bool = False
    version: int = VERSION

    @property
    def finished(self) -> bool:
        return self.at == len(self.parts)


def load(path: Path) -> Draft | None:
    if not path.exists():
        return None
    try:
        data = json.loads(path.read_bytes())
        if data["version"] > VERSION:
            cause = f"{path} has format {data['version']}, from a newer release."
            raise StorageError(cause, "Upgrade forge-supervisor.")
        return TypeAdapter(Draft).validate_python(data)
    except (ValueError, KeyError, TypeError):
        raise StorageError(
            f"The unfinished planning in {path} is damaged.", "Delete it to start again."
        ) from None


def save(draft: Draft, path: Path) -> None:
    with storing("the unfinished planning", path.parent):
        write_atomic(path, json.dumps(TypeAdapter(Draft).dump_python(draft)).encode())
