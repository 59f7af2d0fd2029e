"""The state folder: its layout, and the lock that allows one supervisor a project."""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from forge_supervisor.errors import LockedError, StorageError

_LOCK_TRIES = 5


@contextlib.contextmanager
def storing(what: str, where: Path) -> Iterator[None]:
    """Turn a failure to write into an error that says what to do."""
    try:
        yield
    except OSError as error:
        fix = "Free some disk space or mend the permissions, then run again."
        raise StorageError(f"Cannot write {what} in {where}: {error.strerror}.", fix) from None


@dataclass(frozen=True)
class StateFolder:
    path: Path

    @property
    def ledger(self) -> Path:
        return self.path / "ledger.sqlite"

    @property
    def log(self) -> Path:
        return self.path / "logs" / "forge.jsonl"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @cached_property
    def sessions(self) -> Path:
        return self.path / "sessions"

    @property
    def scratch(self) -> Path:
        return self.path / "tmp"

    def session(self, number: int) -> Path:
        return self.sessions / str(number)

    def kept(self, session: int) -> Path:
        """For what was set aside during a session or its checks. It is never pruned."""
        return self.path / "kept" / str(session)

    def transcript(self, number: int) -> Path:
        return self.session(number) / "transcript.jsonl"

    def session_numbers(self) -> list[int]:
        return sorted(int(folder.name) for folder in self.sessions.glob("*") if folder.name.isdecimal())

    def for_plan(self, key: str, name: str) -> Path:
        """A file that belongs to one plan."""
        return self.path / "plans" / f"{hashlib.sha256(os.fsencode(key)).hexdigest()[:8]}-{name}"

    def create(self) -> None:
        with storing("the supervisor's state", self.path):
            self.path.mkdir(mode=0o700, exist_ok=True)
            self.path.chmod(0o700)
            for folder in (
                self.log.parent,
                self.checkpoints,
                self.sessions,
                self.scratch,
                self.path / "plans",
            ):
                folder.mkdir(mode=0o700, exist_ok=True)

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """The kernel drops this lock when its holder dies, and no child inherits it."""
        self.create()
        with storing("the lock", self.path):
            descriptor = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            # `holder` takes the lock for an instant, so one refusal proves nothing.
            for _ in range(_LOCK_TRIES):
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
            else:
                raise LockedError(
                    f"Another supervisor (process {self.holder() or 'unknown'}) has this project.",
                    "See it with `forge-supervisor status`, or end it with `forge-supervisor stop`.",
                )
            with storing("the lock", self.path):
                os.pwrite(descriptor, f"{os.getpid():<10}".encode(), 0)
            yield
        finally:
            os.close(descriptor)

    def holder(self) -> int | None:
        """The id of the supervisor that is running, if one is."""
        try:
            with (self.path / "lock").open("rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return int(file.read().strip() or 0)
        except OSError:
            pass
        return None
