"""The report for a terminal."""

from typing import Any

from forge_supervisor.text import plural
from forge_supervisor.views.status import needs_a_person
from forge_supervisor.views.table import table

LATEST_TASKS = 40


def headline(report: dict[str, Any]) -> str:
    totals = report["totals"]
    each = f" ({totals['sessions_per_task']:g} a task)" if totals["done"] else ""
    return (
        f"{plural(totals['done'], 'task')} done in {plural(totals['sessions'], 'session')}{each}, "
        f"{totals['open']:,} open. "
        f"Spent {totals['spend']:,} tokens and {'about ' * totals['cost_estimated']}${totals['cost']:,.2f}."
    )


def as_text(report: dict[str, Any]) -> str:
    parts = [headline(report), "\n".join(needs_a_person(report))]
    if epics := report["epics"]:
        rows = [
            [e["id"], e["title"], f"{e['done']}/{e['tasks']}", e["used"], e["budget"], e["cost"]]
            for e in epics
        ]
        parts.append(table(("epic", "", "done", "tokens", "budget", "cost"), rows))
    if tasks := report["tasks"]:
        rows = [
            [t["id"], t["title"], t["state"], t["sessions"], t["tokens"], t["budget"], t["cost"]]
            for t in tasks[-LATEST_TASKS:]
        ]
        parts.append(table(("task", "", "state", "sessions", "tokens", "budget", "cost"), rows, " "))
        if len(tasks) > LATEST_TASKS:
            parts.append(
                f"These are the latest {LATEST_TASKS} of {len(tasks):,}. --json and --html have them all."
            )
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
