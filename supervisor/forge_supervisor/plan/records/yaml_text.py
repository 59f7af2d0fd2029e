"""YAML, with positions. It is built from the parser's events, so the limits hold before anything expands."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from forge_supervisor.plan.records.document import Document, Entry, Span
from forge_supervisor.plan.source import MAX_BYTES, Source
from forge_supervisor.plan.syntax.outline import MAX_DEPTH

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_MEND = "Mend it: indent with spaces, and put quotes around text that holds `: ` or starts with a symbol."
# An alias costs at least this much, since a million empty values take as long to read as a large file.
_LEAST_SIZE = 10


@dataclass(slots=True)
class _Value:
    """Scalars stay text, so that task 1.10 is not task 1.1."""

    data: Any
    start: int
    end: int
    size: int = _LEAST_SIZE
    """With its aliases written out."""
    height: int = 0
    anchor: str | None = None
    parts: list["_Value"] = field(default_factory=list)


class YamlDocument(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._anchors: dict[str, _Value] = {}
        self._repeated = 0
        try:
            values = [each.data for each in self._documents() if each.data is not None]
        except yaml.MarkedYAMLError as error:
            where = error.problem_mark.index if error.problem_mark else 0
            raise self.fault(
                min(where, len(self.text)), f"not valid YAML ({error.problem})", _MEND
            ) from error
        except yaml.reader.ReaderError as error:
            where = self.text.find(chr(error.character))
            raise self.fault(where, "YAML does not allow a control character", "Remove it.") from error
        self.value = values[0] if len(values) == 1 else values

    def _documents(self) -> list[_Value]:
        stack = [_Value(None, 0, 0)]
        for event in yaml.parse(self.text, _Loader):
            assert event.start_mark is not None
            assert event.end_mark is not None
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.ScalarEvent):
                text = None if not event.style and event.value in _NULLS else event.value
                value = _Value(text, start, end, _LEAST_SIZE + end - start, 0, event.anchor)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > MAX_DEPTH:
                    raise self.too_deep(start)
                empty: object = Entry() if isinstance(event, yaml.MappingStartEvent) else []
                if isinstance(empty, Entry):
                    empty.in_braces = bool(event.flow_style)
                stack.append(_Value(empty, start, end, anchor=event.anchor))
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                value = self._close(stack.pop(), end)
            elif isinstance(event, yaml.AliasEvent):
                value = self._alias(str(event.anchor), start, end, len(stack) - 1)
            else:
                continue
            if value.anchor:
                self._anchors[value.anchor] = value
            stack[-1].parts.append(value)
        return stack[0].parts

    def _alias(self, name: str, start: int, end: int, depth: int) -> _Value:
        target = self._anchors.get(name)
        if target is None:
            cause = f"the alias *{name} names nothing that ends before it"
            raise self.fault(start, cause, "Write the value out, or put quotes around it if it is text.")
        self._repeated += target.size
        if len(self.text) + self._repeated > MAX_BYTES:
            cause = f"with its aliases written out, the plan is larger than {MAX_BYTES // 1_000_000} MB"
            raise self.fault(start, cause, "Use fewer aliases.")
        if depth + target.height > MAX_DEPTH:
            raise self.too_deep(start)
        if not target.height:
            self.shared.add(target.start)
        return _Value(target.data, start, end, target.size, target.height)

    def _close(self, value: _Value, end: int) -> _Value:
        parts, value.parts, value.end = value.parts, [], end
        value.size += sum([part.size for part in parts])
        value.height = 1 + max([part.height for part in parts], default=0)
        if isinstance(value.data, list):
            value.data += [part.data for part in parts]
        elif parts:
            self._fill(value.data, parts)
        return value

    def _fill(self, entry: Entry, parts: list[_Value]) -> None:
        entry.start, entry.spans = parts[0].start, {}
        merged: list[Any] = []
        for key, value in zip(parts[0::2], parts[1::2], strict=True):
            name = str(key.data)
            if name == "<<":
                merged += value.data if isinstance(value.data, list) else [value.data]
            elif name in entry:
                raise self.fault(key.start, f"the key {name[:80]} is there twice", "Remove or rename one.")
            else:
                entry[name], entry.spans[name] = value.data, (value.start, value.end)
        for base in merged:
            if isinstance(base, Entry):
                entry.update({name: value for name, value in base.items() if name not in entry})
                self.heirs[base.start].append(entry)

    def spans(self, entry: Entry) -> dict[str, Span]:
        return entry.spans or {}

    def addition(self, entry: Entry, key: str, value: str) -> tuple[int, str]:
        if entry.in_braces:
            return entry.start, f"{key}: {value}, "
        row, column = self.place(entry.start)
        new_line = self.line_end(entry.start) + " " * column
        line_end = entry.start - column + len(self.source.lines[row])
        start, end = next(iter(self.spans(entry).values()), (0, 0))
        if entry.start < start < end <= line_end:
            return line_end, f"{new_line}{key}: {value}"
        return entry.start, f"{key}: {value}{new_line}"

    def spell(self, word: str | int, like: str) -> str:
        if isinstance(word, int) or like.startswith('"') or not re.fullmatch(r"\w[\w -]*", word):
            return json.dumps(word, ensure_ascii=False)
        return f"'{word}'" if like.startswith("'") else word
