"""A blocked task's question goes to its issue, and a reply there answers it."""

from dataclasses import replace

from forge_supervisor import events, hosts
from forge_supervisor.commands import answers, requests, saying
from forge_supervisor.commands.issues.holding import Held, Holding
from forge_supervisor.commands.requests import IssueNews
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import ids
from forge_supervisor.store import TaskRow
from forge_supervisor.store.issues import Issues
from forge_supervisor.store.standing import question_of

LONGEST_QUESTION = 8_000
_HOW = "A reply here, by someone with write access, is given to the agent and starts the task again."


async def has_question(run: Run) -> bool:
    """Whether a task that names an issue is blocked. The host is not asked."""
    any_blocked = run.ledger.db.run("SELECT 1 FROM tasks WHERE state = 'blocked' LIMIT 1")
    return bool(any_blocked and _blocked(await Holding.read(run)))


async def post_questions(run: Run, host: hosts.Host) -> bool:
    """True if a reply has answered one."""
    return any(news["change"] == "answered" for news in await exchange(host, await Holding.read(run)))


async def exchange(host: hosts.Host, holding: Holding) -> list[IssueNews]:
    news: list[IssueNews] = []
    for number, held, row in _blocked(holding):
        # A hand-written field may name what is no open issue.
        if (issue := await host.issue(number)) and issue.open:
            news.append(await _ask(host, number, held, row))
    return news


def _blocked(holding: Holding) -> list[tuple[int, Held, TaskRow]]:
    found = []
    for number, tasks in sorted(holding.by_issue.items()):
        for held in tasks:
            row = held.run.ledger.task(held.run.plan.key, held.task.id)
            if row and row.state == "blocked" and held.state == "blocked":
                found.append((number, held, row))
    return found


async def _ask(host: hosts.Host, number: int, held: Held, row: TaskRow) -> IssueNews:
    run, asked = held.run, question_of(row) or row.reason
    key = f"question:{ids.digest(held.key, str(row.chain.session if row.chain else 0), asked)}"
    name = hosts.safe(held.name, run.host.redact)
    lines = hosts.safe(asked, run.host.redact, LONGEST_QUESTION).splitlines()
    quoted = "\n".join(f"> {line}" for line in lines)
    posted = await hosts.comment_once(host, number, key, f"Task {name} is blocked:\n\n{quoted}\n\n{_HOW}")
    replies = await _replies(host, number, posted)
    answerers = [reply.author for reply in replies if await _hear(host, number, held, reply)]
    if not answerers:
        return {"number": number, "change": "asked", "task": held.name, "detail": posted.url}
    detail = f"{', '.join(dict.fromkeys(answerers))} replied, and the task is open again."
    run.bus.emit(events.Notice(task=held.task.id, message=f"Issue #{number}: {detail}"))
    return {"number": number, "change": "answered", "task": held.name, "detail": detail}


async def _replies(host: hosts.Host, number: int, question: hosts.Comment) -> list[hosts.Comment]:
    login = (await host.identity()).login
    return [
        comment
        for comment in await host.comments(number)
        if comment.id > question.id
        and not hosts.is_ours(comment, login)
        and await host.can_write(comment.author)
    ]


async def _hear(host: hosts.Host, number: int, held: Held, reply: hosts.Comment) -> bool:
    """Whether it was taken as an answer. If it cannot be, as when it is too long, its writer is told."""
    run, store = held.run, Issues(held.run.ledger)
    if reply.id in store.get(number).heard:
        return False
    task, earlier = await saying.addressee(run, held.task.id)
    try:
        answers.usable(run, task, reply.body, earlier)
    except ForgeError as error:
        why = hosts.safe(f"The reply by {reply.author} was not taken. {error}", run.host.redact)
        await hosts.comment_once(host, number, f"refused:{reply.id}", why)
        return False
    await answers.answer(run, requests.AnswerTask(task.id, reply.body))
    known = store.get(number)
    store.put(number, replace(known, heard=(*known.heard, reply.id)))
    return True
