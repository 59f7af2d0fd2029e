"""One task file of Backlog.md, and the project's settings that bear on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.plan.folders import front_matter
from forge_supervisor.plan.folders.front_matter import FrontMatter
from forge_supervisor.plan.source import Draft, Source
from forge_supervisor.plan.task import State

_KEYS = frozenset({"id", "title", "status", "dependencies", "parent_task_id", "priority", "ordinal"})
_SETTINGS = ("statuses", "default_status", "auto_commit", "autoCommit")
_DONE = ("done", "complete", "completed", "closed")
_SKIPPED = ("cancelled", "canceled", "won't do", "wont do", "won't fix", "wontfix", "draft", "archived")
_PUT_OFF = ("blocked", "on hold", "deferred")
_BOX = re.compile(r"- \[([ xX])\] (?:#\d+ )?(.*)")
_DIGITS = re.compile(r"\d{1,18}")


def _words(status: str) -> str:
    """Projects name their own statuses, and often put an icon in front."""
    return " ".join(re.findall(r"[\w']+", status.lower()))


@dataclass(frozen=True)
class Settings:
    done: str = "Done"
    to_do: str = "To Do"
    auto_commit: bool = False
    project: Path | None = None
    """Where `backlog` is run."""

    def state(self, status: str) -> State:
        if status.lower() == self.done.lower() or _words(status) in _DONE:
            return "done"
        return "skipped" if _words(status) in _SKIPPED + _PUT_OFF else "open"


def settings_for(plan: Path) -> Settings:
    """Done is the project's last status, unless another is plainly that."""
    plan = plan.resolve()
    for folder in (plan, *plan.parents[:2]):
        for path in (folder / "config.yml", folder.parent / "backlog.config.yml"):
            if (folder / "tasks").is_dir() and path.is_file():
                found = front_matter.read_whole(Source(path.read_bytes(), path), _SETTINGS)
                statuses = found.values.get("statuses") or ["Done"]
                return Settings(
                    done=next((each for each in statuses if _words(each) in _DONE), statuses[-1]),
                    to_do=found.text("default_status") or "To Do",
                    auto_commit="true" in (found.text("auto_commit"), found.text("autoCommit")),
                    project=folder.parent,
                )
    return Settings()


def numbers(name: str) -> tuple[int, ...]:
    """`TASK-4.01`, `task-4.1` and `4.1` are one task."""
    return tuple(map(int, _DIGITS.findall(name.rpartition("-")[2])))


def _body(source: Source, start: int) -> Iterator[tuple[int, str, str]]:
    heading = ""
    for row, line in enumerate(source.lines[start:], start):
        if line.startswith("## "):
            heading = line[3:].strip().lower()
        if not (line.startswith("<!--") and line.rstrip().endswith((":BEGIN -->", ":END -->"))):
            yield row, heading, line


@dataclass(frozen=True, slots=True)
class TaskFile:
    name: str
    source: Source
    matter: FrontMatter
    id: str
    body: list[tuple[int, str, str]]
    """Each line that is no marker, with its row and the heading that it stands under."""

    @classmethod
    def read(cls, name: str, data: bytes, home: Path) -> "TaskFile":
        source = Source(data, home / name)
        matter = front_matter.read(source, _KEYS)
        return cls(
            name, source, matter, "-".join(matter.text("id").split()), list(_body(source, matter.body))
        )

    @property
    def status(self) -> str:
        return self.matter.text("status")

    @property
    def is_put_off(self) -> bool:
        return _words(self.status) in _PUT_OFF

    def criteria(self) -> list[tuple[int, str, str]]:
        """The row, mark and text of each."""
        lines = ((row, line) for row, heading, line in self.body if heading.startswith("acceptance criteria"))
        return [(row, match[1], match[2].strip()) for row, line in lines if (match := _BOX.match(line))]

    def marked(self, status_line: str, marks: dict[str, str]) -> bytes:
        """With another status, and these marks for its criteria, by their text."""
        draft = Draft(self.source)
        if (row := self.matter.rows.get("status")) is None:
            draft.add_after(self.matter.body - 2, [status_line])
        else:
            draft.splice(row, 0, len(self.source.lines[row]), status_line)
        for row, mark, text in self.criteria():
            draft.splice(row, 3, 4, marks.get(text, mark))
        return draft.render()

    def with_status(self, status: str, mark: str) -> bytes:
        plain = re.fullmatch(r"\w[\w ]*", status)
        value = status if plain else "'" + status.replace("'", "''") + "'"
        return self.marked(f"status: {value}", {text: mark for _, _, text in self.criteria()})

    def marked_like(self, other: "TaskFile") -> bytes:
        row = other.matter.rows.get("status")
        line = "status: ''" if row is None else other.source.lines[row]
        return self.marked(line, {text: mark for _, mark, text in other.criteria()})
