"""`--ask`: a read-only session for each of the night's tasks collects the questions that would block it."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from forge_supervisor.agents.session.helper import script_path
from forge_supervisor.brief import Assignment, Briefer, NoRoomError
from forge_supervisor.errors import AgentUnusableError, Exit, ForgeError
from forge_supervisor.loop.memory import entries
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.sessions import memory, notes
from forge_supervisor.onboarding.consulting import Consultant, consulting
from forge_supervisor.onboarding.preflight.order import Entry
from forge_supervisor.onboarding.preflight.outlook import Night, read_night
from forge_supervisor.store import Ledger
from forge_supervisor.store.history import PREFLIGHT
from forge_supervisor.store.notes import Kind, Note, Notes
from forge_supervisor.store.standing import total_spend
from forge_supervisor.text import one_line

MOST_QUESTIONS, LONGEST_QUESTION = 3, 600
MOST_SILENT = 3
"""Tasks in a row with no usable reply. The fault is then the agent's, and more would be paid for in vain."""
TASKS_BEFORE = 12
_QUESTION = re.compile(r"^[\s*#>-]*(?:\d+[.)]\s*)?\**Question(?: \d+)?\**:\**[ \t]*(\S.*)$", re.M | re.I)
_NONE = re.compile(r"\W*(none|n/a|no questions?)\W*", re.I)


@dataclass
class Asked:
    tasks: list[str] = field(default_factory=list)
    """Those that were gone through now."""
    left: int = 0
    """How many of the night's tasks are still to be gone through."""
    no_reply: list[str] = field(default_factory=list)
    cost: float = 0
    stopped: str = ""
    """Why it ended early."""
    exit_code: Exit = Exit.OK


def questions_in(reply: str) -> list[str] | None:
    """None if the reply neither asks nor says that there is nothing to ask."""
    marked = _QUESTION.findall(reply)
    if not marked and re.search(r"(?i)\bno (\w+ )?questions\b", reply):
        return []
    lines = marked or [line for line in reply.splitlines() if line.rstrip(" *").endswith(("?", "？"))]
    found = [one_line(line, LONGEST_QUESTION) for line in lines if not _NONE.fullmatch(line)]
    return list(dict.fromkeys(found))[:MOST_QUESTIONS] if lines else None


async def ask_about_night(request: Request, most: int, progress: Callable[[str], None]) -> Asked:
    """Each task's questions are stored as they come, so an early end loses none."""
    with Ledger(request.state) as ledger:
        night = read_night(request, ledger)
        about = {key: notes.by_task(ledger, key, plan) for key, plan in night.plans.by_key.items()}
    new = [
        (entry, earlier)
        for entry in night.order.will_run
        if not _was_looked_at(entry, earlier := about[entry.key][entry.task.id])
    ]
    asked = Asked(left=len(new))
    if not new:
        return asked
    async with consulting(request, night.settings) as consultant:
        run = consultant.run
        for plan in (await run.plans.read(run.plan)).by_key.values():
            run.withhold_tokens_for(plan)
        before = total_spend(run.ledger, run.plan_keys).cost
        try:
            await _go_through(consultant, night, new[:most], asked, progress)
        except ForgeError as error:
            asked.stopped, asked.exit_code = str(error), error.exit_code
        asked.cost = total_spend(run.ledger, run.plan_keys).cost - before
    return asked


async def _go_through(
    consultant: Consultant,
    night: Night,
    tasks: list[tuple[Entry, list[Note]]],
    asked: Asked,
    progress: Callable[[str], None],
) -> None:
    run, silent = consultant.run, 0
    for entry, earlier in tasks:
        name = night.name(entry)
        progress(run.host.redact(f"Looking for questions in task {name}: {one_line(entry.task.title, 60)}"))
        # The session is booked to this plan.
        run.plan = run.plans.file(night.plans.by_key[entry.key].path)
        why_none = await _ask_about(consultant, night, entry, earlier)
        if why_none:
            asked.no_reply.append(name)
            silent += 1
        else:
            asked.tasks.append(name)
            asked.left -= 1
            silent = 0
        if silent == MOST_SILENT:
            cause = f"{MOST_SILENT} sessions in a row gave no usable reply. {why_none}"
            raise AgentUnusableError(cause, "See `forge-supervisor logs`.")


def _was_looked_at(entry: Entry, earlier: list[Note]) -> bool:
    return any(
        note.kind is Kind.LOOKED and note.task.fingerprint == entry.task.fingerprint for note in earlier
    )


async def _ask_about(consultant: Consultant, night: Night, entry: Entry, earlier: list[Note]) -> str:
    """Returns why there is no usable reply, or nothing."""
    try:
        prompt = await _prompt(consultant, night, entry)
    except NoRoomError as error:
        return error.cause
    reply = await consultant.ask(PREFLIGHT, entry.task.id, prompt)
    questions = questions_in(reply.text)
    if questions is None:
        return reply.why_none or f"The last said: {one_line(reply.text)}"
    ledger = consultant.run.ledger
    store = Notes(ledger.db, entry.key)
    with ledger.db.transaction():
        # They were about the task as it used to be worded.
        store.forget(notes.unanswered(earlier))
        store.add(entry.task, Kind.LOOKED)
        for question in questions:
            store.add(entry.task, Kind.QUESTION, question)
    return ""


async def _prompt(consultant: Consultant, night: Night, entry: Entry) -> str:
    run, plan, will_run = consultant.run, night.plans.by_key[entry.key], night.order.will_run
    before = will_run[: will_run.index(entry)][-TASKS_BEFORE:]
    extras = {"before": [one_line(each.task.title, 100) for each in before], "most": MOST_QUESTIONS}
    briefer = Briefer(
        run.settings, consultant.limits, run.prompts, run.host.count, run.host.redact, "preflight", extras
    )
    known = await entries.current(run.ledger, run.project, {entry.key: plan})
    remembered = memory.recall(run.ledger, run.state, entry.key, plan, entry.task, known)
    assignment = Assignment(
        plan, entry.task, run.project.root, script_path(run.state.sessions), memory=remembered
    )
    return (await asyncio.to_thread(briefer.brief, assignment)).prompt
