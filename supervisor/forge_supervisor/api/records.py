"""What the plan, the ledger and git's history each know of a task, put together.

Any of them may know nothing: a fresh clone has no ledger, and with `commit.enabled` off there is no commit.
"""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from forge_supervisor.checks.evidence import is_test_path
from forge_supervisor.context.story import Story
from forge_supervisor.loop.memory.replay import History
from forge_supervisor.plan import Plans
from forge_supervisor.project import Project
from forge_supervisor.store import BY_HAND, Ledger
from forge_supervisor.store.stories import Kept, Stories
from forge_supervisor.text import one_line
from forge_supervisor.views.risks import risks
from forge_supervisor.views.shapes import File, Finished, Flag

_SPENT = (
    "SELECT task, total(cost) AS cost, max(id * (kind = 'work')) AS last FROM sessions"
    " WHERE plan = ? AND task = coalesce(?, task) GROUP BY task"
)
_FINISHED = "SELECT id FROM sessions WHERE plan = ? AND task = ? AND task_finished NOT NULL"
_COST_AFTER = "SELECT total(cost) FROM sessions WHERE plan = ? AND task = ? AND id > ?"
_ROWS = "SELECT * FROM tasks WHERE plan = ? AND id = coalesce(?, id)"


@dataclass
class Record:
    """A task as it was last finished."""

    id: str
    name: str
    title: str
    story: Story
    flags: list[Flag]
    cost: float
    checked: bool
    seen: bool = False
    by_hand: bool = False
    by_agent: bool = False
    commit: str | None = None
    on_branch: bool = False
    reverted: bool = False
    squashed: bool = False
    """Its commit holds other tasks too."""
    after_session: int = 0
    """The sessions up to this one were an earlier task's, which had the same id."""
    kept: Kept | None = None
    paths: list[str] = field(default_factory=list)
    ended: float = 0

    def finished(self, files: list[File]) -> Finished:
        decisions = list(self.story.decisions)
        tests = [file for file in files if is_test_path(file["path"])]
        failing = sum(map(len, self.kept.left_failing.values())) if self.kept else 0
        return {
            "id": self.name,
            "title": self.title,
            "commit": self.commit,
            "summary": self.story.summary,
            "decisions": decisions,
            "flags": self.flags,
            "risks": risks(self.flags, files, tests, len(decisions), checked=self.checked, failing=failing),
            "seen": self.seen,
            "files": files,
            "cost": round(self.cost, 4),
        }


class Records:
    """Those of one plan, read at once. With `only`, that task's."""

    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        plans: Plans,
        key: str,
        history: History,
        *,
        has_checks: bool,
        only: str | None = None,
    ) -> None:
        self._ledger, self._plans, self._key, self._history = ledger, plans, key, history
        self._plan = plans.by_key[key]
        self._plan_name = project.plan_name(self._plan.path)
        self._has_checks = has_checks or bool(self._plan.checks)
        stories = Stories(ledger.db, key)
        self._kept, self._accepted = stories.by_task(only), stories.accepted()
        self._flags = ledger.flags(key)
        self._spent = {row["task"]: row for row in ledger.db.run(_SPENT, key, only)}
        self.rows = {row["id"]: row for row in ledger.db.run(_ROWS, key, only)}

    def finished(self) -> list[Record]:
        """The tasks that an agent did and that still stand, in the plan or gone from it."""
        done = [task.id for task in self._plan.tasks if task.state == "done" and not task.runs_with]
        done += [
            name for name, row in self.rows.items() if row["state"] == "done" and not self._plan.get(name)
        ]
        return [record for record in map(self.of, done) if record.by_agent and not record.reverted]

    def of(self, name: str) -> Record:
        task, row, spent = self._plan.get(name), self.rows.get(name), self._spent.get(name)
        record = Record(
            id=name,
            name=self._plans.name(self._key, name),
            title=task.title if task else row["title"] if row else "",
            story=Story(name, session=spent["last"] if spent else 0),
            flags=[
                {"type": flag["type"], "evidence": flag["evidence"]} for flag in self._flags.get(name, ())
            ],
            cost=spent["cost"] if spent else 0.0,
            # Where no result was kept, all that can be known is whether it has a check now.
            checked=self._has_checks or bool(task and (task.checks or task.joined_checks)),
            by_hand=bool(row and row["reason"] == BY_HAND),
        )
        was_done = row is not None and row["state"] == "done"
        is_new = bool(row and was_done and row["title"] != record.title and self._is_open(name))
        if not record.by_hand:
            if row and was_done and not is_new:
                self._from_ledger(record, row)
            self._from_history(record)
        self._leave_out_earlier_task(record, is_new=is_new)
        record.seen = self._accepted.get(name) == record.story.session and not record.flags
        return record

    def _is_open(self, name: str) -> bool:
        """An open task with another title than the finished one is a new task under the same id."""
        task = self._plan.get(name)
        return task is not None and task.state != "done"

    def _from_ledger(self, record: Record, row: sqlite3.Row) -> None:
        record.by_agent, record.commit, record.ended = True, row["commit_id"], row["updated"]
        record.paths = json.loads(row["files"])
        if kept := self._kept.get(record.id):
            record.kept, record.checked = kept, kept.checked
            remarks = tuple(kept.decisions), tuple(kept.lessons)
            record.story = Story(record.id, None, kept.session, kept.summary, *remarks)
        else:
            # An older release kept only these.
            remarks = self._remarks(record.id, "decision"), self._remarks(record.id, "lesson")
            record.story = Story(record.id, None, record.story.session, "", *remarks)

    def _remarks(self, task: str, kind: str) -> tuple[str, ...]:
        return tuple(self._old_remarks.get((task, kind), ()))

    @cached_property
    def _old_remarks(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        query = "SELECT task, kind, text FROM remarks WHERE plan = ? ORDER BY rowid"
        for task, kind, text in self._ledger.db.run(query, self._key):
            found.setdefault((task, kind), []).append(text)
        return found

    def _from_history(self, record: Record) -> None:
        """The newest commit that is the task's. After a rebase, that is not the one that the ledger has."""
        if record.by_agent and not record.commit:
            return
        history = self._history
        for story, commit in history.of_task(record.id):
            is_recorded = record.by_agent and (
                commit == record.commit or story.session == record.story.session
            )
            if is_recorded or self._is_own(story, record):
                if not is_recorded:
                    record.story, record.kept, record.paths = story, None, []
                record.commit, record.on_branch, record.by_agent = commit, True, True
                record.reverted, record.squashed = story in history.reverted, commit in history.squashes
                record.title = record.title or history.subjects[story].removeprefix(f"{story.task}: ")
                return

    def _is_own(self, story: Story, record: Record) -> bool:
        """Other plans have the same ids, a plan may have moved, and older commits name no plan."""
        titled = self._has_title(story, record)
        if story.plan == self._plan_name:
            # A plan's file may be used again for other tasks.
            return titled or not (record.by_agent or self._is_open(record.id))
        return titled and story.plan is None

    def _has_title(self, story: Story, record: Record) -> bool:
        start = one_line(record.title)[:30].rstrip(".").casefold()
        return bool(start) and start in self._history.subjects[story].casefold()

    def _leave_out_earlier_task(self, record: Record, *, is_new: bool) -> None:
        """The ledger knows a session by its task's id alone, and ids get reused."""
        history = self._history
        found = [(story, commit) for story, commit in history.of_task(record.id) if story in history.standing]
        own = {history.subjects[story] for story, commit in found if commit == record.commit}
        others = {
            story.session
            for story, _ in found
            if history.subjects[story] not in own and not self._has_title(story, record)
        }
        if not (is_new or others):
            return
        db = self._ledger.db
        finished = [number for (number,) in db.run(_FINISHED, self._key, record.id)]
        record.after_session = max((number for number in finished if is_new or number in others), default=0)
        record.cost = db.run(_COST_AFTER, self._key, record.id, record.after_session)[0][0]

    def files(self, record: Record, changed: Sequence[File]) -> list[File]:
        """Of what git says was `changed`, the task's own part. Without git's word, the ledger's."""
        if not changed:
            return [{"path": path, "added": None, "removed": None} for path in record.paths]
        own = set(record.paths)
        if not record.commit or (record.squashed and own):
            return [file for file in changed if file["path"] in own]
        return [file for file in changed if file["path"] in own or not self._is_plan(file["path"])]

    def _is_plan(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._plan_name}/")
