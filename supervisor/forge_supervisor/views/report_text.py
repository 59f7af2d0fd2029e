"""The report for a terminal."""

from typing import Any

from forge_supervisor.context.markers import first_sentences
from forge_supervisor.text import one_line, plural
from forge_supervisor.views.review_text import section, wrapped
from forge_supervisor.views.shapes import Finished, Need
from forge_supervisor.views.table import table

LATEST_TASKS = 40
SUMMARY_CHARACTERS = 400
_WANTS = {"question": "asks", "blocked": "is blocked", "step": "is a step for you", "flag": "is flagged"}
PEAKS = (
    "Peak tokens add up how full each session became, which is what ceilings and budgets limit.\n"
    "Billed tokens count every call's whole input and output."
)


def headline(report: dict[str, Any]) -> str:
    totals = report["totals"]
    # A fresh clone knows from its commits what was done, and has no sessions.
    done = {task["id"] for task in report["review"]}
    done |= {task["id"] for task in report["tasks"] if task["state"] == "done" and task["sessions"]}
    blocked = f"{len(report['blocked']):,} blocked, " if report["blocked"] else ""
    return (
        f"{plural(len(done), 'task')} done, {blocked}{totals['open']:,} open. "
        f"{plural(totals['sessions'], 'session')} in all. "
        f"Billed for {totals['spend']:,} tokens: {'about ' * totals['cost_estimated']}${totals['cost']:,.2f}."
    )


def _need(need: Need) -> str:
    head = f"  {need['id'] or 'The project'} {_WANTS[need['kind']]}"
    if need["title"]:
        head += f" ({one_line(need['title'], 80)})"
    text = "" if need["kind"] == "step" else wrapped(need["text"], "    ")
    return "\n".join(filter(None, [head, text, f"    Then: {need['command']}"]))


def _finished(task: Finished) -> str:
    lines = [f"  {task['id']}  {one_line(task['title'], 90)}"]
    if task["risks"]:
        lines.append(wrapped(" · ".join(risk["text"] for risk in task["risks"]), "    ! "))
    summary = first_sentences(task["summary"], SUMMARY_CHARACTERS)
    return "\n".join([*lines, wrapped(summary or "It left no summary.", "    ")])


def _review(tasks: list[Finished]) -> list[str]:
    unseen = [task for task in tasks if not task["seen"]]
    closing = []
    if len(unseen) > LATEST_TASKS:
        closing.append(f"{len(unseen) - LATEST_TASKS:,} more wait for review.")
    if len(tasks) > len(unseen):
        closing.append(f"You have accepted {plural(len(tasks) - len(unseen), 'task')}.")
    if unseen:
        closing.append("`show ID --diff` has the whole of one. Then `accept ID` or `undo ID`.")
    listed = section("Finished, the riskiest first", map(_finished, unseen[:LATEST_TASKS]), "\n\n")
    return [listed, " ".join(closing)]


def as_text(report: dict[str, Any]) -> str:
    parts = [
        section("Needs you", map(_need, report["needs_you"]), "\n\n"),
        *_review(report["review"]),
        headline(report),
    ]
    if epics := report["epics"]:
        rows = [
            [e["id"], e["title"], f"{e['done']}/{e['tasks']}", e["used"], e["budget"], e["cost"]]
            for e in epics
        ]
        parts.append(table(("epic", "", "done", "peak tokens", "budget", "cost"), rows))
    if tasks := report["tasks"]:
        rows = [
            [t["id"], t["title"], t["state"], t["sessions"], t["tokens"], t["budget"], t["cost"]]
            for t in tasks[-LATEST_TASKS:]
        ]
        parts.append(table(("task", "", "state", "sessions", "peak tokens", "budget", "cost"), rows, " "))
        if len(tasks) > LATEST_TASKS:
            parts.append(
                f"These are the latest {LATEST_TASKS} of {len(tasks):,}. --json and --html have them all."
            )
        parts.append(PEAKS)
    if rungs := report["rungs"]:
        columns = ("rung", "agent", "model", "ceiling", "tasks", "done", "sessions", "cost")
        parts.append(table(columns, [[rung[name] for name in columns] for rung in rungs]))
    for stage, where in (("live", "out of sessions"), ("handoff", "out of handoffs")):
        if savings := [saving for saving in report["savings"] if saving["stage"] == stage]:
            each = ", ".join(f"{saving['processor']} {saving['tokens']:,}" for saving in savings)
            parts.append(
                f"Pruning kept about {sum(saving['tokens'] for saving in savings):,} tokens {where}: {each}."
            )
    advice, over = report["ceiling"]["advice"], report["ceiling"]["over"]
    if over:
        advice += f" {plural(over, 'session')} went over it."
    parts.append(advice)
    parts.append(report["thinking"]["advice"])
    return "\n\n".join(filter(None, parts))
