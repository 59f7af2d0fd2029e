"""The geometry of the charts. Positions are percentages of a chart's box, from its top left."""

import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

Row = Mapping[str, Any]

_OUTCOMES = {
    "complete": ("good", "promised completion"),
    "halted": ("warn", "halted"),
    "finished": ("warn", "ended its turn"),
    "failed": ("bad", "failed"),
    "timed_out": ("bad", "timed out"),
    "blocked": ("bad", "blocked"),
    "worker_lost": ("warn", "its worker was lost"),
    None: ("wait", "running"),
}


def outcome(name: str | None) -> tuple[str, str]:
    """The tone and the words for how a session ended."""
    return _OUTCOMES.get(name, ("idle", str(name).replace("_", " ")))


def share(part: float, whole: float) -> float:
    return round(min(100, 100 * part / whole), 2) if whole else 0


def _places(values: Sequence[float], top: float, bottom: float = 0) -> list[tuple[float, float]]:
    step = 100 / max(1, len(values) - 1)
    return [
        (round(at * step, 1), round(100 * (top - value) / (top - bottom), 1))
        for at, value in enumerate(values)
    ]


def _points(places: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in places)


def curve(session: Row, tokens: Sequence[int], trims: Sequence[Row] = ()) -> dict[str, Any]:
    """A session's tokens at each call. A trim is marked at the call that followed it."""
    top = max(session["ceiling"] * 1.05, *tokens, 1)
    places = _places([*tokens, *tokens] if len(tokens) == 1 else tokens, top)
    placed = [trim for trim in trims if trim.get("call") is not None]
    return {
        "points": _points(places),
        "end": places[-1],
        "trims": [(*places[min(trim["call"], len(places) - 1)], trim) for trim in placed],
        **{line: round(100 * (1 - session[line] / top), 1) for line in ("ceiling", "critical", "warning")},
    }


def burn_down(epic: Row, sessions: Sequence[Row]) -> dict[str, Any]:
    spent = [row["tokens"] for row in sessions if row["epic"] == epic["id"]]
    start = epic["budget"] - epic["used"] + sum(spent)
    left = [start - used for used in itertools.accumulate(spent, initial=0)]
    top, bottom = max(epic["budget"], start), min(0, left[-1])
    return {
        **epic,
        "points": _points(_places(left, top, bottom)),
        "zero": round(100 * top / (top - bottom), 1),
        "left": left[-1],
    }


def timeline(sessions: Sequence[Row], waits: Sequence[Row]) -> dict[str, Any]:
    spans = [
        (
            row["started"],
            row["ended"] or row["started"],
            outcome(row["outcome"])[0],
            f"{row['task']} #{row['id']}: {outcome(row['outcome'])[1]}",
        )
        for row in sessions
    ]
    first = min(start for start, _, _, _ in spans)
    last = max(end for _, end, _, _ in spans)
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
