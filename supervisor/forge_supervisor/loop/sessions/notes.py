"""Which task each note is about, however the plan has been edited since it was made."""

from collections import defaultdict
from collections.abc import Sequence

from forge_supervisor.brief import Exchange
from forge_supervisor.loop.saving.resuming import alike
from forge_supervisor.plan import Plan, Task
from forge_supervisor.store import Ledger
from forge_supervisor.store.notes import Kind, Note, Notes
from forge_supervisor.workspace.plan_file import successor

LEADS = {Kind.ANSWER: "", Kind.TOLD: "", Kind.UNDONE: "I undid an earlier attempt at this task. "}
"""The kinds of note that a person says, and what a brief puts before their words."""


def by_task(ledger: Ledger, key: str, plan: Plan) -> defaultdict[str, list[Note]]:
    """By the id that runs now, oldest first."""
    found: defaultdict[str, list[Note]] = defaultdict(list)
    for note in Notes(ledger.db, key).all():
        for name in dict.fromkeys(task.runs_with or task.id for task in _subjects(plan, note)):
            found[name].append(note)
    return found


def _subjects(plan: Plan, note: Note) -> list[Task]:
    old, heir = note.task, successor(plan, note.task)
    if heir and heir.title == old.title:
        return [heir]
    if note.finished_since:
        return []
    if heir and heir.parents and plan.get(old.id) is None:
        # It was split, and each of its parts needs to know.
        parts = [task for task in plan.tasks if any(old.title in parent for parent in task.parents)]
        if heir in parts:
            return parts
    # Another task may have taken its id or its place.
    if heir and alike(old.title, heir.title):
        return [heir]
    # Its parent now runs whole, as after a change of `unit`.
    return [task for task in plan.tasks if old.id.startswith(f"{task.id}.") and old.title in task.block]


def waiting(notes: Sequence[Note]) -> dict[int, Note]:
    """A task's unanswered questions by number. All its questions count, from 1, so an answer shifts none."""
    questions = [note for note in notes if note.kind is Kind.QUESTION]
    return {number: note for number, note in enumerate(questions, 1) if note.answer is None}


def unanswered(notes: Sequence[Note]) -> list[Note]:
    return list(waiting(notes).values())


def exchanges(notes: Sequence[Note]) -> list[Exchange]:
    """All that a person said, oldest first, each with the questions that it answers."""
    return [
        Exchange([asked.text for asked in notes if asked.answer == note.number], LEADS[note.kind] + note.text)
        for note in notes
        if note.kind in LEADS
    ]
