"""Where a project stands, from its plan and its ledger, whether or not a supervisor is running."""

import shlex
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypedDict, cast

from forge_supervisor.happening import RunningCheck, Talk, silence
from forge_supervisor.plan import Plans
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.store.standing import flagged, total_spend, what_to_type
from forge_supervisor.text import iso, one_line
from forge_supervisor.views.tasks import TaskEntry, task_list

STATES = ("done", "open", "blocked", "skipped")
DOING = {"check": "checking", "setup": "setting up", "commit": "committing", "handoff": "handing off"}
QUEUED = "waiting for a worker"


@dataclass(frozen=True)
class Unread:
    """Plans that cannot be read now. The ledger still has something to say of them."""

    paths: list[Path]
    problem: str


class RunningSession(Talk):
    session: int
    task: str
    title: str
    kind: str
    agent: str
    tokens: int
    warning: int
    critical: int
    ceiling: int
    calls: int
    worker: str | None
    queued: bool
    """No worker has taken it yet."""


class TitledCheck(RunningCheck):
    title: str


class InHand(TypedDict):
    task: str
    title: str
    stage: str


class Status(TypedDict):
    paused: bool
    running: bool
    pid: int | None
    plan: str
    branch: str | None
    """Where the plan was read, if that is not the user's checkout."""
    pull_requests: list[dict[str, str]]
    """Each with `branch`, `url` and `state`, as the latest run with `--pr` last saw them."""
    plan_problem: str | None
    tasks: dict[str, int]
    epic: dict[str, Any] | None
    next: TaskEntry | None
    blocked: list[TaskEntry]
    flagged: list[dict[str, Any]]
    in_hand: list[InHand]
    sessions: list[RunningSession]
    left_on_workers: list[RunningSession]
    """While no supervisor runs, the sessions that one sent out and never took in."""
    checks: list[TitledCheck]
    waiting: dict[str, Any] | None
    spend: dict[str, float]
    caps: dict[str, float | None]
    """By the keys of `spend`."""


def status(
    project: Project,
    ledger: Ledger,
    found: Plans,
    unread: Unread | None,
    told: Mapping[str, Any],
    branch: str | None = None,
) -> Status:
    """`told` is what the running supervisor says that it is doing."""
    pid, tasks = StateFolder(project.state).holder(), task_list(found, None, ledger)
    keys = list(map(project.plan_key, unread.paths)) if unread else list(found.by_key)
    spend = total_spend(ledger, keys)
    titles = {task["id"]: task["title"] for task in tasks}
    places = {name: place for place, name in enumerate(titles)}
    sessions = _sessions(ledger, found, titles, told)
    return {
        "paused": bool(ledger.fact("paused")),
        "running": pid is not None,
        "pid": pid,
        "plan": ", ".join(map(project.show, unread.paths)) if unread else found.title,
        "branch": branch,
        "pull_requests": ledger.fact("pulls", {}).get("seen", []),
        "plan_problem": unread.problem if unread else None,
        "tasks": _counts(tasks),
        "epic": _epic(tasks, told.get("epic")),
        "next": next((task for task in tasks if task["state"] == "open"), None),
        "blocked": [task for task in tasks if task["state"] == "blocked"],
        "flagged": flagged(ledger, found, keys),
        "in_hand": sorted(told.get("in_hand", []), key=lambda each: places.get(each["task"], 0)),
        "sessions": sessions if pid is not None else [],
        "left_on_workers": [session for session in sessions if pid is None and session["worker"]],
        "checks": [check | {"title": titles.get(check["task"], "")} for check in told.get("checks", [])],
        "waiting": told.get("waiting") or _last_wait(ledger),
        "spend": {
            "tokens": spend.tokens,
            "cost": round(spend.cost, 4),
            "cost_today": round(ledger.cost_today(), 4),
        },
        "caps": told.get("caps") or dict.fromkeys(("tokens", "cost", "cost_today")),
    }


def is_queued(session: int, worker: str | None, told: Mapping[str, Any]) -> bool:
    """Of a session that has not ended. Only the running supervisor knows that it hands work to workers."""
    return bool(told.get("has_workers")) and not worker and str(session) not in told["talk"]


def _sessions(
    ledger: Ledger, found: Plans, titles: Mapping[str, str], told: Mapping[str, Any]
) -> list[RunningSession]:
    rows = ledger.db.run(
        "SELECT id AS session, plan, task, kind, agent, tokens, warning, critical, ceiling, calls, worker"
        " FROM sessions WHERE ended IS NULL"
    )
    sessions = []
    for row in map(dict, rows):
        name = found.name(row.pop("plan"), row["task"])
        said = told.get("talk", {}).get(str(row["session"]), silence())
        row["queued"] = is_queued(row["session"], row["worker"], told)
        sessions.append(cast(RunningSession, {**row, "task": name, "title": titles.get(name, ""), **said}))
    return sessions


def _epic(tasks: list[TaskEntry], running: str | None) -> dict[str, Any] | None:
    unfinished = (task["epic"] for task in tasks if task["state"] in ("open", "blocked"))
    epic = running or next(unfinished, None)
    if not epic:
        return None
    return {"id": epic, "tasks": _counts([task for task in tasks if task["epic"] == epic])}


def _last_wait(ledger: Ledger) -> dict[str, Any] | None:
    waits = ledger.waits()
    if not waits:
        return None
    return {"reason": waits[-1]["reason"], "detail": waits[-1]["detail"], "until": iso(waits[-1]["until"])}


def _counts(tasks: list[TaskEntry]) -> dict[str, int]:
    counts = Counter(task["state"] for task in tasks)
    return {state: counts[state] for state in STATES}


def span(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s"


def wait_text(wait: dict[str, Any]) -> str:
    text = f"Waiting ({wait['reason'].replace('_', ' ')})"
    if wait["until"]:
        until = datetime.fromisoformat(wait["until"]).astimezone()
        text += f" for {span(until.timestamp() - time.time())}, until {until:%a %H:%M %Z}"
    return f"{text}. {wait['detail']}"


def on_worker(work: Mapping[str, Any], limit: int = 80) -> str:
    """Words to follow those for a session or a check. Empty if it is on this machine."""
    return f" on {one_line(work['worker'], limit)}" if work.get("worker") else ""


def check_text(check: Mapping[str, Any], name_limit: int) -> str:
    seconds = time.time() - datetime.fromisoformat(check["started"]).timestamp()
    return f"{DOING[check['kind']]}{on_worker(check, name_limit)}, {span(seconds)}"


def against_caps(now: Mapping[str, Any]) -> str:
    """Empty if there is no cap."""
    forms = {
        "cost": "${:.2f} of ${:.2f}",
        "cost_today": "${:.2f} of ${:.2f} today",
        "tokens": "{:,} of {:,} tokens",
    }
    caps = {key: cap for key, cap in now["caps"].items() if cap is not None}
    parts = [form.format(now["spend"][key], caps[key]) for key, form in forms.items() if key in caps]
    return f"Caps: {', '.join(parts)}." if parts else ""


def needs_a_person(now: Mapping[str, Any]) -> list[str]:
    """What is blocked or flagged, each with the command to type."""
    lines = []
    for task in now["blocked"]:
        lines.append(f"Task {task['id']} is blocked: {task['reason']}")
        lines.append(f"  Then: {what_to_type(task['id'], task['reason'], task.get('question'))}")
    for task in now["flagged"]:
        lines.append(f"{task['id']} is flagged for review:")
        lines += [f"  {flag['type'].replace('_', ' ')}: {flag['evidence']}" for flag in task["flags"]]
        lines.append(f"  Then: forge-supervisor clear {shlex.quote(task['id'])}")
    return lines


def _work_lines(now: Status) -> list[str]:
    lines = []
    for session in now["sessions"]:
        who = f"Session {session['session']} ({session['agent']}{on_worker(session)})"
        if session["queued"]:
            lines.append(f"{who} of task {session['task']} is {QUEUED}.")
            continue
        tokens = f"{session['tokens']:,} of {session['ceiling']:,} tokens"
        lines.append(f"{who} is on task {session['task']}: {tokens}.")
        lines += [f"  {one_line(step)}" for step in session["steps"]]
        if session["words"]:
            lines.append(f"  “{session['words']}”")
    for check in now["checks"]:
        who = f"Task {check['task']}" if check["task"] else "The run"
        lines.append(f"{who} is {DOING[check['kind']]}{on_worker(check)}: {check['command']}")
        lines += [f"  | {line}" for line in check["lines"]]
    told = {each["task"] for each in (*now["sessions"], *now["checks"])}
    lines += [
        f"Task {each['task']} is {each['stage']}." for each in now["in_hand"] if each["task"] not in told
    ]
    return lines


def as_text(now: Status) -> str:
    counts = ", ".join(f"{number} {state}" for state, number in now["tasks"].items() if number)
    where = f" on {now['branch']}" if now["branch"] else ""
    lines = [
        f"Running as process {now['pid']}." if now["running"] else "Not running.",
        now["plan_problem"] or f"{now['plan']}{where}: {counts}.",
    ]
    for pull in now["pull_requests"]:
        state = "" if pull["state"] == "open" else f" ({pull['state']})"
        lines.append(f"Pull request of {pull['branch']}{state}: {pull['url']}")
    lines += _work_lines(now)
    for session in now["left_on_workers"]:
        who = f"Session {session['session']} of task {session['task']}"
        lines.append(f"{who} was left{on_worker(session)}, and may still run. `run --temporal` takes it up.")
    if now["next"] and not (now["sessions"] or now["in_hand"]):
        lines.append(f"Next: {now['next']['id']}  {one_line(now['next']['title'], 100)}")
    if now["paused"]:
        lines.append("Paused. `forge-supervisor resume` carries on.")
    if now["waiting"] and now["waiting"]["reason"] not in ("paused", "blocked"):
        lines.append(wait_text(now["waiting"]))
    lines += needs_a_person(now)
    spend = now["spend"]
    if spend["tokens"]:
        lines.append(
            f"Spent {spend['tokens']:,} tokens and ${spend['cost']:.2f} (${spend['cost_today']:.2f} today)."
        )
    if caps := against_caps(now):
        lines.append(caps)
    return "\n".join(lines)
