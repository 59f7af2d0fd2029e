"""A task's patches as numbered, highlighted lines, cut to what a page can show quickly."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from forge_supervisor.text import printable
from forge_supervisor.views.shapes import FileDiff

MOST_FILES = 100
MOST_LINES = 2_500
MOST_LINES_A_FILE = 600
LONGEST_LINE = 400
HIGHLIGHTED_CHARACTERS = 20_000
"""Lexing is the slow part, so the files after this much are shown plain."""

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_COLOURS: Sequence[tuple[Any, str]] = (
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Keyword.Constant, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Builtin, "constant"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
)


@dataclass
class Line:
    kind: str
    """added, removed, same, or note for a line of git's own."""
    text: str
    """Markup, once it is highlighted."""
    old: int | None = None
    new: int | None = None


@dataclass(frozen=True)
class File:
    change: FileDiff
    hunks: list[list[Line]]
    lines_cut: int


@dataclass(frozen=True)
class Diff:
    files: list[File]
    files_cut: int


def read_diff(changes: Sequence[FileDiff]) -> Diff:
    files, lines_left, characters_left = [], MOST_LINES, HIGHLIGHTED_CHARACTERS
    for change in changes[:MOST_FILES]:
        rows = change["patch"].removesuffix("\n").split("\n") if change["patch"] else []
        shown = rows[: min(lines_left, MOST_LINES_A_FILE)]
        lines_left -= len(shown)
        hunks = _hunks(shown)
        characters = sum(len(line.text) for hunk in hunks for line in hunk)
        if 0 < characters <= characters_left and (lexer := _lexer(_kind_of(change["path"]))):
            characters_left -= characters
            for hunk in hunks:
                _highlight(hunk, lexer)
        files.append(File(change, hunks, len(rows) - len(shown)))
    return Diff(files, len(changes) - len(files))


def _hunks(rows: list[str]) -> list[list[Line]]:
    hunks: list[list[Line]] = [[]]
    old = new = 0
    for row in rows:
        if start := _HUNK.match(row):
            old, new = map(int, start.groups())
            hunks.append([])
        kind = _KINDS.get(row[:1], "note")
        line = Line(kind, _shortened(row if kind == "note" else row[1:]))
        if kind in ("removed", "same"):
            line.old, old = old, old + 1
        if kind in ("added", "same"):
            line.new, new = new, new + 1
        hunks[-1].append(line)
    return [hunk for hunk in hunks if hunk]


def _shortened(text: str) -> str:
    shown = printable(text[:LONGEST_LINE])
    rest = len(text) - LONGEST_LINE
    return f"{shown} [… {rest:,} more characters]" if rest > 0 else shown


def _kind_of(path: str) -> str:
    """One name for all the files that share a lexer, since finding one is slow."""
    file = PurePosixPath(path)
    return f"file{file.suffix}" if file.suffix else file.name


@functools.lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def _highlight(hunk: list[Line], lexer: Lexer) -> None:
    """Each side is lexed as a whole, so that a string or a comment can span lines."""
    sides = [[line for line in hunk if line.kind in (kind, "same")] for kind in ("removed", "added")]
    coloured = [_coloured([line.text for line in side], lexer) for side in sides]
    for side, texts in zip(sides, coloured, strict=True):
        for line, text in zip(side, texts, strict=False):
            line.text = text


@functools.cache
def _colour(token: Any) -> str | None:
    return next((name for family, name in _COLOURS if token in family), None)


def _coloured(lines: list[str], lexer: Lexer) -> list[Markup]:
    rows: list[list[str]] = [[]]
    for token, text in lexer.get_tokens("\n".join(lines) + "\n"):
        colour = _colour(token)
        for at, piece in enumerate(text.split("\n")):
            if at:
                rows.append([])
            rows[-1].append(
                f'<span class="{colour}">{escape(piece)}</span>' if colour and piece else escape(piece)
            )
    return [Markup("".join(row)) for row in rows]
