"""Which passages match a task, by SQLite's full-text search in memory."""

import contextlib
import re
import sqlite3
from collections import Counter
from collections.abc import Sequence

from forge_supervisor.brief.passages import Passage

MOST_TERMS = 48
HEADING_WEIGHT = 3.0
LEAST_SHARE = 0.35
"""Of the best score. A passage with less only has some words in common with the task."""
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNSPACED = re.compile("[\u3041-\u30ff\u4e00-\u9fff]{2,}")
# The words of any English sentence, and those of any task.
_EMPTY_WORDS = frozenset(
    """about after all also and any are been before both but can does each for from has have how into its may
    more must new not now one only other our out over per see shall should than that the their them then there
    these they this through two use used uses using via was were what when where which while will with without
    you your an as at be by do if in is it no of on or so to up we
    acceptance add check create criteria depends description ensure file files fix id implement make md modify
    notes pass passes py requirement requirements run src step story target task test tests title ts update
    verify write""".split()  # noqa: SIM905
)


def _spaced(text: str) -> str:
    """With a space between the words of an identifier. Chinese and Japanese become pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return "".join(f" {run[0][at : at + 2]} " for at in range(len(run[0]) - 1))

    return _UNSPACED.sub(pairs, _CAMEL_HUMP.sub(" ", text))


def terms(text: str) -> list[str]:
    words = re.findall(r"(?<![^\W_])[^\W\d_]{2}[^\W_]*", _spaced(text[:20_000]).lower())
    return [word for word in dict.fromkeys(words) if word not in _EMPTY_WORDS][:MOST_TERMS]


def rank(passages: Sequence[Passage], wanted: Sequence[str]) -> list[Passage]:
    """Those that match well, the best first."""
    if not passages or not wanted:
        return []
    rows = [
        (number, _spaced(passage.heading or passage.document.path.stem), _spaced(passage.text))
        for number, passage in enumerate(passages)
    ]
    quoted = [f'"{term}"' for term in wanted]
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE prose USING fts5(heading, body, tokenize='porter unicode61')")
        index.executemany("INSERT INTO prose (rowid, heading, body) VALUES (?, ?, ?)", rows)
        evidence: Counter[int] = Counter()
        for term in quoted:
            for query in (term, f"heading: {term}"):
                evidence.update(row for (row,) in index.execute("SELECT rowid FROM prose(?)", [query]))
        scored = index.execute(
            "SELECT rowid, -bm25(prose, ?, 1) AS score FROM prose(?) ORDER BY score DESC, rowid",
            [HEADING_WEIGHT, " OR ".join(quoted)],
        ).fetchall()
    # One shared word is chance, unless it is in the heading or the task has hardly another.
    needed = 1 if len(wanted) <= 2 else 2
    scored = [(row, score) for row, score in scored if evidence[row] >= needed]
    return [passages[row] for row, score in scored if score >= scored[0][1] * LEAST_SHARE]
