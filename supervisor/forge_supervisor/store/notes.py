"""Notes: what was asked about a task, and what a person said to it."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from forge_supervisor.plan import Task
from forge_supervisor.store.database import Database


class Kind(StrEnum):
    LOOKED = "looked"
    """A session has looked for questions in the task, as it was worded then. It has no text."""
    QUESTION = "question"
    """Asked before the task ran."""
    BLOCK = "block"
    """Why the task was blocked, which is most often the agent's question."""
    ANSWER = "answer"
    TOLD = "told"
    """Said with no question asked."""
    UNDONE = "undone"
    """What a person said on undoing the task."""


@dataclass(frozen=True)
class Note:
    number: int
    task: Task
    """As it was then, with only what finds it in a later reading of the plan."""
    kind: Kind
    text: str
    answer: int | None
    """The number of the note that answers this one."""
    finished_since: bool
    """The task has been done since, so its id may now be another's."""


def _note(row: sqlite3.Row) -> Note:
    task = Task(
        row["task"],
        row["title"],
        fingerprint=row["fingerprint"],
        key=row["key"],
        twins=(row["twin"], row["twins"]),
        landmarks=tuple(json.loads(row["landmarks"])),
    )
    return Note(row["id"], task, Kind(row["kind"]), row["text"], row["answer"], bool(row["finished_since"]))


@dataclass(frozen=True)
class Notes:
    """Those of one plan."""

    db: Database
    plan: str

    def all(self) -> list[Note]:
        """Oldest first."""
        query = (
            "SELECT *, EXISTS (SELECT 1 FROM sessions WHERE plan = notes.plan AND task = notes.task"
            " AND task_finished > notes.at) AS finished_since FROM notes WHERE plan = ? ORDER BY id"
        )
        return list(map(_note, self.db.run(query, self.plan)))

    def add(self, task: Task, kind: Kind, text: str = "", *, answers: Iterable[int] = ()) -> int:
        self.db.run(
            "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            *(self.plan, task.id, task.title, task.fingerprint),
            *(task.key, *task.twins, json.dumps(task.landmarks)),
            *(kind.value, text, time.time()),
        )
        number = int(self.db.run("SELECT last_insert_rowid()")[0][0])
        for question in answers:
            self.db.run("UPDATE notes SET answer = ? WHERE id = ?", number, question)
        return number

    def forget(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self.db.run("DELETE FROM notes WHERE id = ?", note.number)
