"""`answer`: a person's words go into a task's briefs, and open it again if it was blocked."""

from forge_supervisor.agents.ladder import limits_of
from forge_supervisor.brief.answers import ANSWERS_SHARE
from forge_supervisor.commands import requests, saying, tasks
from forge_supervisor.commands.requests import Message
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import briefing, notes
from forge_supervisor.plan import Task
from forge_supervisor.store.notes import Kind, Note, Notes
from forge_supervisor.text import printable


async def answer(run: Run, command: requests.AnswerTask) -> Message:
    task, earlier = await saying.addressee(run, command.task)
    text = usable(run, task, command.text, earlier)
    questions = _questions_meant(task, earlier, command.question)
    row, store = run.ledger.task(run.plan.key, task.id), Notes(run.ledger.db, run.plan.key)
    blocked = row if row and row.state == "blocked" else None
    with run.ledger.db.transaction():
        if blocked:
            asked = (blocked.chain and blocked.chain.question) or blocked.reason
            questions.append(store.add(task, Kind.BLOCK, asked))
        store.add(task, Kind.ANSWER, text, answers=questions)
    if blocked:
        await tasks.retry(run, requests.Retry(task.id))
        return {
            "message": f"Task {run.name_of(task.id)} is open again, with the question and your answer in its brief."
        }
    prospect = saying.pass_on(run, run.plan.key, task.id, _with_questions(earlier, questions, text))
    return {"message": f"Your words will be in the briefs of task {run.name_of(task.id)}. {prospect}".strip()}


def usable(run: Run, task: Task, words: str, earlier: list[Note]) -> str:
    """The words as they are kept. A brief cuts none of them, so it refuses those that would not fit."""
    text = run.host.redact(printable(words)).strip()
    if not text:
        raise ForgeError("The text is empty.", "Give your words in quotes.")
    agent = next(iter(briefing.agents_for(run.settings, run.ledger, task, 0).values()))
    most = int(limits_of(run.settings, agent).ceiling * ANSWERS_SHARE)
    together = "\n".join([*(exchange.answer for exchange in notes.exchanges(earlier)), text])
    if run.host.count.up_to(together, most) > most:
        raise ForgeError(
            f"What you have said to task {task.id} would pass {most:,} tokens, a fifth of a session.",
            "Shorten this text, or put it in a file and name that file in the task.",
        )
    return text


def _with_questions(earlier: list[Note], questions: list[int], text: str) -> str:
    """A running session has not seen what was asked before it began."""
    return "\n".join(
        [*(f"On the question: {note.text}" for note in earlier if note.number in questions), text]
    )


def _questions_meant(task: Task, earlier: list[Note], number: int | None) -> list[int]:
    waiting = notes.waiting(earlier)
    if number is None:
        return [note.number for note in waiting.values()]
    if number not in waiting:
        cause = f"Task {task.id} has no unanswered question {number}."
        raise ForgeError(cause, "`forge-supervisor preflight` lists them.")
    return [waiting[number].number]
