"""A file as lines, and line edits that give back every other byte unchanged."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from forge_supervisor.errors import PlanError

MAX_BYTES = 10_000_000

# UTF-32 first: its little-endian mark starts with UTF-16's.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Not str.splitlines, which also breaks at U+2028 and form feed where markdown and editors do not.
_LINE_END = re.compile(r"(\r\n|\n|\r)")
_UNDECODED = re.compile("[\ud800-\udfff]")
_LOOKALIKE_SPACE = re.compile("[\u00a0\u2007\u202f]")


def refuse_if_too_big(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise PlanError(
            f"{path} is larger than the {MAX_BYTES // 1_000_000} MB that a plan may be.",
            "Move finished work to another file, or name the right file with --plan.",
        )


def _sniff(raw: bytes) -> tuple[bytes, str]:
    for bom, encoding in _BOMS:
        if raw.startswith(bom):
            return bom, encoding
    head = raw[:512]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 8 > min(even, odd):
        return b"", "utf-16-le" if odd > even else "utf-16-be"
    if raw.isascii():
        return b"", "utf-8"
    # One stray byte pasted into UTF-8 should not turn all the rest into Windows-1252 mojibake.
    valid = raw.decode("utf-8", "ignore")
    stray = len(raw) - len(valid.encode())
    wide = len(valid) - len(valid.encode("ascii", "ignore"))
    return b"", "utf-8" if wide >= stray else "cp1252"


class Source:
    """`lines` is for reading and `exact` for writing. Their columns agree."""

    def __init__(self, raw: bytes, path: Path) -> None:
        refuse_if_too_big(len(raw), path)
        self.path = path
        self.bom, self.encoding = _sniff(raw)
        self.errors = "surrogateescape" if self.encoding in ("utf-8", "cp1252") else "surrogatepass"
        try:
            text = raw[len(self.bom) :].decode(self.encoding, self.errors)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise PlanError(
                f"{path} is not a text file.", "Save it as UTF-8 text, or name the right file with --plan."
            )
        parts = _LINE_END.split(text)
        self.exact: list[str] = parts[0::2]
        self.ends: list[str] = [*parts[1::2], ""]
        readable = text if text.isascii() else _LOOKALIKE_SPACE.sub(" ", _UNDECODED.sub("\ufffd", text))
        self.lines: list[str] = self.exact if readable == text else _LINE_END.split(readable)[0::2]

    def writable(self, text: str) -> str:
        """`text` with a question mark for each character that this file's encoding lacks."""
        return text.encode(self.encoding, "replace").decode(self.encoding)

    def text(self, rows: Iterable[int]) -> str:
        return "\n".join([self.lines[row] for row in rows]).strip("\n").rstrip()


class Draft:
    """Edits addressed by the source's own rows (0-based), so that none shifts another."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._changed: dict[int, str] = {}
        self._added: defaultdict[int, list[str]] = defaultdict(list)
        self._removed: set[int] = set()
        self._moved: defaultdict[int, list[int]] = defaultdict(list)
        self._appended: defaultdict[int, list[str]] = defaultdict(list)

    def splice(self, row: int, start: int, end: int, text: str) -> None:
        """Several splices of one row must come from right to left."""
        line = self._changed.get(row, self.source.exact[row])
        self._changed[row] = line[:start] + self.source.writable(text) + line[end:]

    def add_after(self, row: int, lines: Iterable[str]) -> None:
        self._added[row].extend(map(self.source.writable, lines))

    def append(self, row: int, lines: Iterable[str]) -> None:
        """Like `add_after`, but the lines stay at this place if the row moves, and follow what moves here."""
        self._appended[row].extend(map(self.source.writable, lines))

    def remove(self, rows: Iterable[int]) -> None:
        self._removed.update(rows)

    def move_after(self, row: int, rows: range) -> None:
        """The rows take their own edits with them."""
        self._moved[row].extend(rows)

    def render(self) -> bytes:
        source = self.source
        usual = source.ends[0] or "\n"
        away = {row for rows in self._moved.values() for row in rows}
        out: list[str] = []

        def emit(row: int) -> None:
            end = source.ends[row] or usual
            if row not in self._removed:
                out.extend((self._changed.get(row, source.exact[row]), end))
            for line in self._added.get(row, ()):
                out.extend((line, end))

        edited = {*self._changed, *self._added, *self._removed, *self._moved, *self._appended, *away}
        kept_from = 0
        for row in sorted(row for row in edited | {len(source.exact) - 1} if 0 <= row < len(source.exact)):
            out += chain.from_iterable(
                zip(source.exact[kept_from:row], source.ends[kept_from:row], strict=True)
            )
            kept_from = row + 1
            if row not in away:
                emit(row)
            for moved in self._moved.get(row, ()):
                emit(moved)
            for line in self._appended.get(row, ()):
                out.extend((line, source.ends[row] or usual))
        # A final newline shows as an empty last row, so the last row never has an end of its own.
        return source.bom + "".join(out[:-1]).encode(source.encoding, source.errors)
