"""An outlook as JSON, and as one screen of text."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from forge_supervisor.daemon import times
from forge_supervisor.onboarding.preflight.asking import Asked
from forge_supervisor.onboarding.preflight.checks import TASK_SECONDS
from forge_supervisor.onboarding.preflight.forecast import FEW, Forecast
from forge_supervisor.onboarding.preflight.order import Entry
from forge_supervisor.onboarding.preflight.outlook import Night, Outlook
from forge_supervisor.onboarding.workers import THEIRS
from forge_supervisor.text import iso, one_line, plural, some

MOST_TASKS, MOST_OTHERS = 10, 4
MARGIN = 11


def as_data(outlook: Outlook, asked: Asked | None) -> dict[str, Any]:
    night, order, expected = outlook.night, outlook.night.order, outlook.forecast

    def listed(entries: Sequence[Entry]) -> list[dict[str, Any]]:
        return [
            {"id": night.name(entry), "title": entry.task.title, "epic": entry.task.epic, "plan": entry.key}
            | ({"reason": entry.reason} if entry.reason else {})
            for entry in entries
        ]

    estimate = None
    if expected:
        estimate = asdict(expected) | {
            "cost": expected.cost._asdict(),
            "seconds": expected.seconds._asdict(),
            "finish": {end: iso(outlook.began + after) for end, after in expected.seconds._asdict().items()},
        }
    return {
        "will_run": listed(order.will_run),
        "for_person": listed(order.for_person),
        "blocked": listed(order.blocked),
        "not_reached": listed(order.not_reached),
        "end": order.end,
        "stops_at": list(map(night.name, order.stops_at)),
        "on_workers": night.settings.cluster.temporal is not None,
        "checks": list(map(asdict, outlook.checks)),
        "contained": night.settings.contain.enabled,
        "billing": list(map(asdict, outlook.billing)),
        "estimate": estimate,
        "questions": list(map(asdict, outlook.questions)),
        "findings": list(map(asdict, outlook.findings)),
        "asked": asked and asdict(asked),
    }


def as_text(outlook: Outlook, asked: Asked | None, reading: Sequence[str]) -> str:
    """`reading` is the flags that `answer` needs to find the same tasks."""
    night, order = outlook.night, outlook.night.order
    sections = [
        ("Will run", _will_run(night)),
        ("Then", [_ending(night)] if order.end != "done" else []),
        ("For you", _entries(night, order.for_person, MOST_OTHERS)),
        ("Blocked", _entries(night, order.blocked, MOST_OTHERS)),
        ("Workers", [THEIRS] if night.settings.cluster.temporal else []),
        ("Checks", _checks(outlook)),
        ("Contained", [_contained(night)]),
        ("Billed", _billing(outlook)),
        ("Estimate", _estimate(outlook) if order.will_run else []),
        ("Asked", _asked(asked) if asked else []),
        ("Questions", _questions(outlook, reading)),
        *((each.status.title(), [f"{each.message} {each.fix}".strip()]) for each in outlook.findings),
    ]
    return "\n".join(
        f"{'' if number else title:<{MARGIN}}{line}"
        for title, lines in sections
        for number, line in enumerate(lines)
    )


def _entries(night: Night, entries: Sequence[Entry], most: int) -> list[str]:
    shown = entries[:most]
    width = max((len(night.name(entry)) for entry in shown), default=0)
    lines = [f"{night.name(each):<{width}}  {one_line(each.reason or each.task.title, 64)}" for each in shown]
    if rest := entries[most:]:
        lines.append(f"then {some(list(map(night.name, rest)), 10)}")
    return lines


def _will_run(night: Night) -> list[str]:
    order = night.order
    if not order.will_run:
        return ["No task."]
    together = f", up to {night.settings.jobs} at a time" if order.rounds < len(order.will_run) else ""
    at_least = "At least " if order.end == "too_far" else ""
    heading = f"{at_least}{plural(len(order.will_run), 'task')}{together}, in this order:"
    return [heading, *_entries(night, order.will_run, MOST_TASKS)]


def _ending(night: Night) -> str:
    order = night.order
    left = some(list(map(night.name, order.not_reached)))
    if order.end == "too_far":
        return f"{plural(len(order.not_reached), 'more open task')}, too far ahead to be put in order or estimated."
    if order.end == "waiting":
        return f"These wait for a task in another epic, or for each other: {left}."
    why = "It stops, as --max-tasks asks."
    if order.end == "blocked":
        due = some([night.name(entry) for entry in order.stops_at])
        why = f"It stops, and waits for you at {due}."
    if order.end == "blocked" and left and not night.settings.keep_going:
        return f"{why} Not reached: {left}. See --keep-going."
    return f"{why} Not reached: {left}." if left else why


def _checks(outlook: Outlook) -> list[str]:
    lines = [
        f"`{one_line(check.command, 60)}` {check.state}" + (f" ({check.detail})" if check.detail else "")
        for check in outlook.checks
        if not check.tasks
    ]
    lines = lines or ["The project has none."]
    if outlook.night.settings.cluster.temporal:
        return lines
    words = {
        "passes": "Own check passes already, so it will not show that the work was done",
        "cannot run": "Own check cannot run, unless a task provides its command",
        "not tried": f"Own check not tried, for lack of time ({TASK_SECONDS} s for all)",
    }
    for state, sentence in words.items():
        if tasks := [task for check in outlook.checks if check.state == state for task in check.tasks]:
            lines.append(f"{sentence}: {some(list(dict.fromkeys(tasks)))}.")
    stopped = [check for check in outlook.checks if check.tasks and check.advice]
    return lines + [f"Own check of {some(check.tasks)}: {check.advice}" for check in stopped[:MOST_OTHERS]]


def _contained(night: Night) -> str:
    if not night.settings.contain.enabled:
        return "No: the agent and the checks have all of your rights. See --contain."
    cut_off = "" if night.settings.contain.check_network else ", and the checks have no network"
    return f"Yes{cut_off}. `doctor --contain` shows what is visible and writable."


def _billing(outlook: Outlook) -> list[str]:
    return [
        f"{each.agent}: {each.account}"
        + (" (a subscription, so costs are notional)" if each.notional else "")
        for each in outlook.billing
    ]


def _estimate(outlook: Outlook) -> list[str]:
    expected = outlook.forecast
    if expected is None:
        return ["None yet: there is no history, since no task has been finished here."]
    low, high = expected.seconds
    zone = times.zone_named(outlook.night.settings.schedule.timezone)
    today, *ends = (datetime.fromtimestamp(outlook.began + after, zone) for after in (0, low, high))
    clock = "%H:%M" if ends[1].date() == today.date() else "%a %H:%M"
    lines = [
        f"Cost: {_cost(expected)}. Time: {_span(_duration(low), _duration(high))}. "
        f"End, if started now: {_span(*(end.strftime(clock) for end in ends))}.",
        _basis(expected),
    ]
    if not outlook.billing[0].reports_usage:
        lines.append(
            "The agent reports no usage, so only its prompts and replies are priced. It may cost far more."
        )
    total = len(outlook.night.order.will_run)
    for cut in expected.cuts:
        how_many = _span(str(cut.fewest), str(cut.most))
        lines.append(f"Within {cut.by}, {how_many} of the {plural(total, 'task')} would be done.")
    return lines


def _cost(expected: Forecast) -> str:
    low, high = math.floor(expected.cost.low * 100) / 100, math.ceil(round(expected.cost.high * 100, 6)) / 100
    return _span(f"${low:,.2f}", f"${high:,.2f}")


def _span(low: str, high: str) -> str:
    return f"about {low}" if low == high else f"{low} to {high}"


def _basis(expected: Forecast) -> str:
    said = f"From {plural(expected.samples, 'finished task')}"
    if expected.other_agent:
        said += " of another agent"
    if expected.samples < FEW:
        said += ", so only a rough guess"
    if expected.cost_estimated:
        said += "; prices are estimated"
    return f"{said}. It assumes no block and no usage limit."


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _asked(asked: Asked) -> list[str]:
    if not (asked.tasks or asked.left):
        return ["Nothing: each of the night's tasks has been gone through, and has not changed since."]
    cost = f", for ${asked.cost:.2f}" if asked.cost >= 0.01 else ""
    lines = [f"Went through {plural(len(asked.tasks), 'task')}{cost}. {asked.stopped}".strip()]
    if asked.no_reply:
        lines.append(f"No usable reply about {some(asked.no_reply)}.")
    if asked.left:
        lines.append(f"{plural(asked.left, 'task')} to go: --ask again carries on.")
    return lines


def _questions(outlook: Outlook, reading: Sequence[str]) -> list[str]:
    lines = [f"{each.task} (question {each.number}): {each.text}" for each in outlook.questions]
    if lines:
        command = ["forge-supervisor", "answer", *reading, outlook.questions[0].task, "your answer"]
        lines.append(f"Answer with: {shlex.join(command)}")
    return lines
