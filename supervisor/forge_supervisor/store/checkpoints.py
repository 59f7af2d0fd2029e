"""Checkpoints: one YAML file each, readable with or without the ledger."""

import contextlib
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

import yaml

from forge_supervisor.errors import ForgeError, StorageError
from forge_supervisor.files import write_atomic
from forge_supervisor.store.state import StateFolder, storing

VERSION = 1
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as those lines."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, "|" if "\n" in text else None
    ),
)


@dataclass(kw_only=True)
class Checkpoint:
    version: int = VERSION
    id: str
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    reason: str
    plan: str | None = None
    task: str | None = None
    title: str = ""
    session: int | None = None
    tokens: int = 0
    branch: str | None
    commit: str | None
    ref: str
    """Holds the work tree as it was. Where there is a task, its parent holds the tree before the task."""
    work_done: list[str] = field(default_factory=list)
    work_left: list[str] = field(default_factory=list)
    files_changed: list[str] = field(default_factory=list)
    test_status: str = ""
    next_steps: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    """What is left, if the task was split."""
    handoff: str = ""


class Checkpoints:
    def __init__(self, state: StateFolder) -> None:
        self._folder = state.checkpoints

    def path(self, checkpoint_id: str) -> Path:
        return self._folder / f"{checkpoint_id}.yaml"

    def _numbers(self) -> list[int]:
        return sorted(int(file.stem) for file in self._folder.glob("*.yaml") if file.stem.isdecimal())

    def ids(self) -> list[str]:
        """Oldest first. An empty file is an id that was reserved and never used."""
        return [str(number) for number in self._numbers() if self.path(str(number)).stat().st_size]

    def readable(self) -> list[Checkpoint]:
        """One damaged file must not hide the others."""
        found = []
        for checkpoint_id in self.ids():
            with contextlib.suppress(StorageError):
                found.append(self.load(checkpoint_id))
        return found

    def reserve(self) -> str:
        number = max(self._numbers(), default=0)
        with storing("a checkpoint", self._folder):
            while True:
                number += 1
                with contextlib.suppress(FileExistsError):
                    self.path(str(number)).touch(0o600, exist_ok=False)
                    return str(number)

    def save(self, checkpoint: Checkpoint) -> None:
        text = yaml.dump(asdict(checkpoint), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
        with storing("a checkpoint", self._folder):
            write_atomic(self.path(checkpoint.id), text.encode())

    def load(self, checkpoint_id: str) -> Checkpoint:
        path = self.path(checkpoint_id)
        if not checkpoint_id.isdecimal() or not path.is_file():
            raise ForgeError(
                f"There is no checkpoint {checkpoint_id}.", "`checkpoint list` shows those there are."
            )
        try:
            data = yaml.load(path.read_bytes(), _Loader)
            if data["version"] > VERSION:
                raise StorageError(f"{path} is from a newer release.", "Upgrade forge-supervisor.")
            return Checkpoint(**{f.name: data[f.name] for f in fields(Checkpoint) if f.name in data})
        except (yaml.YAMLError, TypeError, KeyError):
            fix = f"Its work tree is still under refs/forge/checkpoints/{checkpoint_id}."
            raise StorageError(f"The checkpoint {path} is damaged.", fix) from None
