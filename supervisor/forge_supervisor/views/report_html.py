"""The report as one page that needs nothing else: no script, no font, no link."""

import itertools
import shlex
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

from forge_supervisor.plan import Plans
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import sessions_of, what_to_type
from forge_supervisor.views.report_text import headline

_TONES = {
    "complete": "good",
    "halted": "warn",
    "finished": "warn",
    "failed": "bad",
    "timed_out": "bad",
    "blocked": "bad",
}


def _points(values: Sequence[float], top: float, bottom: float = 0) -> str:
    """In a box of 100 by 100, with the largest at the top."""
    values = [*values, *values] if len(values) == 1 else values
    step = 100 / max(1, len(values) - 1)
    return " ".join(
        f"{at * step:.1f},{100 * (top - value) / (top - bottom):.1f}" for at, value in enumerate(values)
    )


def _curve(row: dict[str, Any]) -> dict[str, Any]:
    top = max(row["ceiling"] * 1.05, row["tokens"])
    return row | {
        "points": _points(list(map(int, row["curve"].split())), top),
        "levels": [round(100 * (1 - row[name] / top), 1) for name in ("ceiling", "critical", "warning")],
        "tone": _TONES.get(row["outcome"], "idle"),
    }


def _burn_down(epic: dict[str, Any], sessions: list[dict[str, Any]]) -> dict[str, Any]:
    spent = [row["tokens"] for row in sessions if row["epic"] == epic["id"]]
    start = epic["budget"] - epic["used"] + sum(spent)
    left = [start - used for used in itertools.accumulate(spent, initial=0)]
    top, bottom = max(epic["budget"], start), min(0, left[-1])
    return epic | {
        "points": _points(left, top, bottom),
        "zero": round(100 * top / (top - bottom), 1),
        "left": left[-1],
    }


def _timeline(sessions: list[dict[str, Any]], waits: list[sqlite3.Row]) -> dict[str, Any]:
    spans = [
        (
            row["started"],
            row["ended"] or row["started"],
            _TONES.get(row["outcome"], "idle"),
            f"{row['task']} #{row['id']}: {row['outcome']}",
        )
        for row in sessions
    ]
    first, last = spans[0][0], max(end for _, end, _, _ in spans)
    spans += [
        (w["started"], min(w["until"], last), "wait", w["detail"])
        for w in waits
        if first <= w["started"] < last
    ]
    scale, bars = 100 / max(last - first, 1e-3), []
    lanes: list[float] = []
    for start, end, tone, label in sorted(spans):
        lane = next((at for at, free_from in enumerate(lanes) if free_from <= start), len(lanes))
        lanes[lane : lane + 1] = [end]
        bars.append(
            {
                "x": (start - first) * scale,
                "width": max(0.15, (end - start) * scale),
                "lane": lane,
                "tone": tone,
                "label": label,
            }
        )
    ends = [
        datetime.fromtimestamp(moment).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
        for moment in (first, last)
    ]
    return {"bars": bars, "lanes": len(lanes), "ends": ends}


def page(report: dict[str, Any], ledger: Ledger, plans: Plans) -> str:
    sessions = [
        dict(row, task=plans.name(row["plan"], row["task"]), epic=plans.epic_name(row["plan"], row["epic"]))
        for row in sessions_of(ledger, plans.by_key)
    ]
    worked_on = {row["epic"] for row in sessions}
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["word"] = shlex.quote
    environment.filters["n"] = lambda number: "–" if number is None else f"{number:,}"
    return environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        report,
        what_to_type=what_to_type,
        headline=headline(report),
        curves=[_curve(row) for row in sessions if row["calls"]],
        burn_downs=[
            _burn_down(epic, sessions)
            for epic in report["epics"]
            if epic["budget"] and epic["id"] in worked_on
        ],
        timeline=_timeline(sessions, ledger.db.run("SELECT * FROM waits")) if sessions else None,
    )
