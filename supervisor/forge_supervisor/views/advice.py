"""What the report advises: whether the ceiling suits, and whether thinking takes the room."""

import sqlite3
from typing import Any

from forge_supervisor.text import plural

ENOUGH_SESSIONS = 5


def ceiling_advice(sessions: list[sqlite3.Row]) -> dict[str, Any]:
    """Judged on the work sessions under the ceiling that was last used at the bottom of the ladder."""
    rows = [row for row in sessions if row["kind"] == "work" and row["calls"]]
    ceiling = next((row["ceiling"] for row in reversed(rows) if not row["rung"]), None)
    rows = [row for row in rows if row["ceiling"] == ceiling]
    peaks = sorted(row["tokens"] for row in rows)
    short = sum(map(_ran_out, rows))
    halted = sum(row["outcome"] == "halted" for row in rows)
    so_far = f"{short:,} of {plural(len(rows), 'session')} ran out of room"
    if halted:
        so_far += f" ({halted:,} halted)"
    if ceiling is None or len(rows) < ENOUGH_SESSIONS:
        verdict, advice = "unknown", f"Too early to say whether the ceiling suits: {so_far}."
    elif short >= len(rows) / 2:
        verdict = "tight"
        advice = (
            f"The ceiling of {ceiling:,} is tight: {so_far}. "
            f"Split tasks (see `lint`), or try --ceiling {2 * ceiling}."
        )
    elif not short and peaks[-1] < ceiling / 2:
        verdict = "roomy"
        advice = (
            f"The ceiling of {ceiling:,} is roomy: no session passed {peaks[-1]:,}. Tasks could be larger."
        )
    else:
        verdict, advice = "suits", f"The ceiling of {ceiling:,} suits this project: {so_far}."
    return {
        "ceiling": ceiling,
        "verdict": verdict,
        "advice": advice,
        "sessions": len(rows),
        "out_of_room": short,
        "halted": halted,
        "median_peak": peaks[len(peaks) // 2] if peaks else None,
        "over": sum(peak > (ceiling or 0) for peak in peaks),
    }


def _ran_out(row: sqlite3.Row) -> bool:
    warned = row["tokens"] >= row["warning"] and row["outcome"] != "complete"
    return bool(warned or row["outcome"] == "halted")


def thinking_advice(sessions: list[sqlite3.Row]) -> dict[str, Any]:
    rows = [row for row in sessions if row["thinking_tokens"]]
    tokens = sum(row["thinking_tokens"] for row in rows)
    crowded = [row for row in rows if row["advice"] and _ran_out(row)]
    sentences = []
    if rows:
        sentences.append(f"Thinking took about {tokens:,} tokens in {plural(len(rows), 'session')}.")
    if crowded:
        sentences.append(f"It took much of the room in {len(crowded):,} that ran out.")
        sentences += {row["agent"]: row["advice"] for row in crowded}.values()
    return {
        "tokens": tokens,
        "sessions": len(rows),
        "out_of_room": len(crowded),
        "advice": " ".join(sentences),
    }
