"""One task's sessions: their figures, checks, failed attempts and conversations."""

import sqlite3

from forge_supervisor.context.transcript import Message, read_transcript
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.store.ledger import PASSED
from forge_supervisor.text import iso, plural
from forge_supervisor.views.shapes import Attempt, CheckRun, Conversation, Session, Turn


def sessions(ledger: Ledger, plan: str, task: str, *, after: int) -> list[Session]:
    query = "SELECT * FROM sessions WHERE plan = ? AND task = ? AND id > ? ORDER BY id"
    return [_session(ledger, row) for row in ledger.db.run(query, plan, task, after)]


def _session(ledger: Ledger, row: sqlite3.Row) -> Session:
    trims = ledger.db.run(
        "SELECT processor, tokens, what, call FROM savings WHERE session = ? AND stage = 'live'", row["id"]
    )
    return {
        "id": row["id"],
        "kind": row["kind"],
        "agent": row["agent"],
        "worker": row["worker"],
        "queued": False,
        "started": iso(row["started"]),
        "seconds": row["ended"] and round(row["ended"] - row["started"]),
        "outcome": row["outcome"],
        "detail": row["detail"],
        "tokens": row["tokens"],
        "spend": row["input_tokens"] + row["output_tokens"],
        "calls": row["calls"],
        "curve": list(map(int, row["curve"].split())),
        "warning": row["warning"],
        "critical": row["critical"],
        "ceiling": row["ceiling"],
        "halted_at": row["halted_at"],
        "cost": round(row["cost"], 4),
        "cost_estimated": bool(row["cost_estimated"]),
        "trims": [
            {"processor": processor, "tokens": tokens, "what": what, "call": call}
            for processor, tokens, what, call in trims
        ],
        "handoff": row["handoff"],
    }


def attempts(ledger: Ledger, plan: str, task: str, *, after: int) -> list[Attempt]:
    query = "SELECT session, at, reason FROM attempts WHERE plan = ? AND task = ? ORDER BY at"
    return [
        {"session": session, "at": iso(at), "reason": why}
        for session, at, why in ledger.db.run(query, plan, task)
        if session is None or session > after
    ]


def checks(ledger: Ledger, numbers: list[int], left_failing: dict[str, list[str]]) -> list[CheckRun]:
    """As they came out after the latest of these sessions that was checked."""
    query = "SELECT command, status, output FROM checks WHERE session = ? ORDER BY rowid"
    rows = next(filter(None, (ledger.db.run(query, number) for number in reversed(numbers))), [])
    found: list[CheckRun] = [
        {"command": command, "passed": status == PASSED, "status": status, "output": output}
        for command, status, output in rows
    ]
    for command, tests in left_failing.items():
        status = f"fails only on {plural(len(tests), 'test')} that failed before the run"
        found.append({"command": command, "passed": False, "status": status, "output": "\n".join(tests)})
    return found


def conversation(state: StateFolder, session: Session) -> Conversation:
    number = session["id"]
    path = state.transcript(number)
    turns = list(map(_turn, read_transcript(path)))
    notice = "Its transcript has been pruned (see `retention`)."
    if path.exists():
        notice = "Nothing has been said."
    elif state.session(number).exists():
        notice = "No transcript has come from a worker." if session["worker"] else "It has not begun."
    return {"session": number, "turns": turns, "notice": None if turns else notice}


def _turn(message: Message) -> Turn:
    call = message.call
    return {
        "role": message.role,
        "text": message.text,
        "tool": call.tool if call else None,
        "target": call.target if call else None,
        "failed": message.failed,
        "trimmed": _trimmed(message),
        "note": message.note,
    }


def _trimmed(message: Message) -> str | None:
    if message.repeat:
        return "it repeated an earlier result"
    if message.lines_cut:
        return f"{plural(message.lines_cut, 'more line')} had no room"
    if message.cut or message.altered or message.saved:
        return "the agent saw only part of this result"
    return None
