"""What we remember of the issues that became tasks. Whether a task is done is the plan's to say."""

from dataclasses import asdict, dataclass

from forge_supervisor.errors import StorageError
from forge_supervisor.store.ledger import Ledger

VERSION = 1


@dataclass(frozen=True)
class Known:
    label: str | None = None
    """The one by which it was synced. None for an issue that only a hand-written field names."""
    title: str = ""
    body: str = ""
    """These two are as they were when we first added its task."""
    withdrawn: tuple[str, ...] = ()
    """The tasks that we skipped for it, as `plan:id`. One that a person skipped is not ours to bring back."""
    heard: tuple[int, ...] = ()
    """The comments that have been taken as answers."""
    version: int = VERSION


def task_id(number: int) -> str:
    return f"issue-{number}"


@dataclass(frozen=True)
class Issues:
    ledger: Ledger

    def get(self, number: int) -> Known:
        stored = self.ledger.fact(f"issue:{number}")
        if stored is None:
            return Known()
        if stored["version"] > VERSION:
            raise StorageError(
                f"The ledger's record of issue {number} is from a newer release.", "Upgrade forge-supervisor."
            )
        return Known(**stored | {name: tuple(stored[name]) for name in ("withdrawn", "heard")})

    def put(self, number: int, known: Known) -> None:
        self.ledger.set_fact(f"issue:{number}", asdict(known))

    def any(self) -> bool:
        return bool(self.ledger.db.run("SELECT 1 FROM facts WHERE key LIKE 'issue:%' LIMIT 1"))

    def added(self, task: str, number: int) -> bool:
        """Whether it is the task that `sync` writes for this issue."""
        return task == task_id(number) and bool(self.get(number).title)
