"""The morning's review: the finished tasks by risk, one task in full, and accepting one."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from forge_supervisor.api import commits
from forge_supervisor.api.records import Record, Records
from forge_supervisor.config import Settings
from forge_supervisor.context.story import Story
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.memory import history
from forge_supervisor.loop.memory.replay import History
from forge_supervisor.plan import Plans, Task
from forge_supervisor.project import Project
from forge_supervisor.store import BY_HAND, Ledger, StateFolder, TaskRow
from forge_supervisor.store.standing import FOR_A_PERSON, question_of, standing, what_to_type
from forge_supervisor.store.stories import Stories
from forge_supervisor.views import sessions
from forge_supervisor.views.risks import urgency
from forge_supervisor.views.shapes import Finished, Shown

MEASURED = 100
"""Counting a commit's lines is slow, so the list does it for this many: the latest that are not yet seen."""


@dataclass(frozen=True)
class Review:
    project: Project
    settings: Settings
    ledger: Ledger
    plans: Plans

    @cached_property
    def _history(self) -> History:
        return history.read(self.project.top)

    def _records(self, key: str, only: str | None = None) -> Records:
        has_checks = bool(self.settings.verify)
        return Records(
            self.project, self.ledger, self.plans, key, self._history, has_checks=has_checks, only=only
        )

    def finished(self) -> list[Finished]:
        every = [
            (records, each)
            for records in map(self._records, self.plans.by_key)
            for each in records.finished()
        ]
        latest = sorted((each for _, each in every), key=lambda each: (not each.seen, each.ended))[-MEASURED:]
        top = self.project.top
        changed = commits.files_of_commits(top, [each.commit for each in latest if each.commit])
        listed = [
            each.finished(records.files(each, changed.get(each.commit or "", []))) for records, each in every
        ]
        return sorted(listed, key=urgency, reverse=True)

    def _find(self, name: str) -> tuple[str, Records, Record]:
        try:
            key, task_id = self.plans.find(name)
        except ForgeError:
            if gone := self._find_gone(name):
                return gone
            raise
        task = self.plans.by_key[key].get(task_id)
        task_id = (task and task.runs_with) or task_id
        records = self._records(key, task_id)
        return key, records, records.of(task_id)

    def _find_gone(self, name: str) -> tuple[str, Records, Record] | None:
        for key, plan in self.plans.by_key.items():
            task_id = name.removeprefix(f"{self.plans.file(key)}:")
            if plan.get(task_id):
                return None
            records = self._records(key, task_id)
            record = records.of(task_id)
            if records.rows or record.by_agent or record.story.session:
                return key, records, record
        return None

    def _state(self, task: Task | None, row: TaskRow | None) -> str:
        if task is None:
            return "gone"
        state = standing(task, row)
        busy = row and row.chain and row.chain.busy_since is not None
        return "running" if state == "open" and busy and StateFolder(self.project.state).holder() else state

    def show(self, name: str, *, diff: bool, transcript: bool) -> Shown:
        key, records, record = self._find(name)
        ledger, top = self.ledger, self.project.top
        task, row = self.plans.by_key[key].get(record.id), ledger.task(key, record.id)
        state, chain = self._state(task, row), row.chain if row else None
        notice = _notice(record, state)
        is_finished = state == "done" or (state == "gone" and not chain)
        if is_finished and not record.reverted:
            chain = None
            span = [record.commit] if record.commit else list(record.kept.trees if record.kept else ())
        else:
            record = _unfinished(record, row)
            span = [chain.work.baseline.tree, chain.work.tree] if chain else []
        files = records.files(record, commits.files_in(top, span) if span else [])
        held = sessions.sessions(ledger, key, record.id, after=record.after_session)
        checked = list(chain.history.sessions) if chain else [record.kept.session] if record.kept else []
        shown: Shown = {
            **record.finished(files),  # type: ignore[typeddict-item]  # It lacks only what is not required.
            "state": state,
            "plan": self.plans.file(key),
            "epic": task.epic if task else row.epic if row else None,
            "notice": notice,
            "lessons": list(record.story.lessons),
            "reason": None,
            "question": None,
            "command": None,
            "progress": list(chain.handoff.progress) if chain else [],
            "attempts": sessions.attempts(ledger, key, record.id, after=record.after_session),
            "checks": sessions.checks(ledger, checked, record.kept.left_failing if record.kept else {}),
            "sessions": held,
            "spend": sum(session["spend"] for session in held),
            "cost_estimated": any(session["cost_estimated"] and session["cost"] for session in held),
        }
        if not record.by_agent:
            shown["risks"] = [risk for risk in shown["risks"] if risk["kind"] == "flagged"]
        if state == "blocked":
            reason = row.reason if row and task and not task.for_person else FOR_A_PERSON
            question = None if reason == FOR_A_PERSON else question_of(row) or None
            shown |= {
                "reason": reason,
                "question": question,
                "command": what_to_type(record.name, reason, question),
            }
        elif state == "skipped" and task and task.state == "open":
            shown["command"] = what_to_type(record.name, "")
        elif record.by_agent and not record.seen:
            shown["command"] = f"forge-supervisor accept {shlex.quote(record.name)}"
        if diff:
            shown["diff"] = commits.diff(top, span, files) if span else []
        if transcript:
            folder = StateFolder(self.project.state)
            shown["transcript"] = [sessions.conversation(folder, session) for session in held]
        return shown

    def accept(self, name: str) -> str:
        key, _, record = self._find(name)
        task = self.plans.by_key[key].get(record.id)
        state = self._state(task, self.ledger.task(key, record.id))
        if state != "done" and not (state == "gone" and record.by_agent):
            fix = (
                "To clear its flags, use `clear`."
                if record.flags
                else "`forge-supervisor report` lists those that are."
            )
            raise ForgeError(f"Task {record.name} is not done, so there is nothing to accept.", fix)
        with Ledger(StateFolder(self.project.state), create=True) as ledger, ledger.db.transaction():
            ledger.clear_flags(key, record.id)
            Stories(ledger.db, key).accept(record.id, record.story.session)
        return f"Accepted task {record.name}{', and cleared its flags' * bool(record.flags)}."


def _unfinished(record: Record, row: TaskRow | None) -> Record:
    """The work in hand takes the place of what it did when it was last finished, if it ever was."""
    record = replace(
        record, story=Story(record.id), commit=None, kept=None, paths=[], seen=False, by_agent=False
    )
    if row and row.chain:
        handoff = row.chain.handoff
        remarks = tuple(handoff.decisions), tuple(handoff.lessons)
        record.story = Story(record.id, None, 0, row.chain.summary, *remarks)
        record.paths = handoff.changed
    return record


def _notice(record: Record, state: str) -> str | None:
    if state == "gone":
        return "It is no longer in the plan."
    if state == "running":
        return "Its files are as its last finished session left them."
    where = f" in commit {record.commit[:12]}" if record.commit else ""
    if state != "done" and record.commit and not record.on_branch:
        return f"It was done{where}, which is not in this branch's history."
    if state != "done" and record.by_agent:
        return f"It was done{where}, and has been undone or reopened since."
    if record.reverted:
        return f"Its box is ticked, but its work{where} has been reverted. `undo` opens the box."
    if state != "done":
        return None
    if not record.by_agent:
        return (
            BY_HAND
            if record.by_hand
            else "It is ticked in the plan, with no record of an agent's work on it."
        )
    if not record.commit:
        return "Nothing was committed for it."
    if record.squashed:
        return "It was squashed into one commit with other tasks, so its diff may hold their changes too."
    return None if record.on_branch else "Its commit is not in this branch's history."
