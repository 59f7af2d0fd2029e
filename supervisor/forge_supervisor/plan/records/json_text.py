"""JSON and JSON Lines, with positions."""

import json
import re
from collections.abc import Iterator
from typing import Any

from forge_supervisor.plan.records.document import Document, Entry, Fraction, Span
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax.outline import MAX_DEPTH

_PLAIN = json.JSONDecoder(strict=False)
_UP_TO_BRACKET = re.compile(r'(?:[^"{}\[\]]++|"(?:[^"\\]++|\\.)*+")*+([{}\[\]])', re.DOTALL)
_FILLED = re.compile(r"\S")
_TOKEN = re.compile(r"[^\s,:]")


class JsonDocument(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._object_starts = self._objects()
        values = list(self._values())
        one_line = source.path.suffix.lower() in (".jsonl", ".ndjson") and isinstance(values[0], Entry)
        self.value = values if one_line or len(values) > 1 else values[0]

    def _objects(self) -> Iterator[int]:
        """Where each object starts, in the order in which they close, which is how the decoder makes them."""
        opened: list[int] = []
        closed = []
        position = 0
        while match := _UP_TO_BRACKET.match(self.text, position):
            position = match.end()
            if match[1] in "{[":
                opened.append(position - 1)
                if len(opened) > MAX_DEPTH:
                    raise self.too_deep(position - 1)
            elif opened:
                start = opened.pop()
                if match[1] == "}":
                    closed.append(start)
        return iter(closed)

    def _entry(self, pairs: list[tuple[str, Any]]) -> Entry:
        entry = Entry(pairs)
        entry.start = next(self._object_starts)
        return entry

    def _values(self) -> Iterator[Any]:
        decoder = json.JSONDecoder(strict=False, object_pairs_hook=self._entry, parse_float=Fraction)
        position = 0
        while filled := _FILLED.search(self.text, position):
            if position and self.source.path.suffix.lower() == ".json":
                fix = "Remove it, or name the file .jsonl if it holds a record on each line."
                raise self.fault(filled.start(), "not valid JSON (Extra data)", fix)
            try:
                value, position = decoder.raw_decode(self.text, filled.start())
            except json.JSONDecodeError as error:
                fix = f"Mend it at column {error.colno}. JSON allows no comments, and no comma after a last item."
                raise self.fault(error.pos, f"not valid JSON ({error.msg})", fix) from error
            except ValueError as error:
                cause = "the JSON that starts here holds a number too long to read"
                raise self.fault(filled.start(), cause, "Put the number in quotes.") from error
            yield value

    def _inside(self, entry: Entry) -> Iterator[tuple[Any, Span]]:
        """The entry's keys and values by turns."""
        end = entry.start + 1
        while (token := _TOKEN.search(self.text, end)) and token[0] != "}":
            value, end = _PLAIN.raw_decode(self.text, token.start())
            yield value, (token.start(), end)

    def spans(self, entry: Entry) -> dict[str, Span]:
        if entry.spans is None:
            turns = self._inside(entry)
            entry.spans = {key: span for (key, _), (_, span) in zip(turns, turns, strict=True)}
        return entry.spans

    def addition(self, entry: Entry, key: str, value: str) -> tuple[int, str]:
        first = self.text.index('"', entry.start)
        _, broken, margin = self.text[entry.start : first].rpartition("\n")
        gap = self.line_end(first) + margin if broken else " "
        return first, f"{json.dumps(key)}: {value},{gap}"

    def spell(self, word: str | int, like: str) -> str:
        return json.dumps(word, ensure_ascii=False)
