"""Which lines of which files the model has really seen."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from forge_supervisor.context.printing import only_printed
from forge_supervisor.context.transcript import Call, Message

Span = tuple[int, int]
_WRITES = re.compile(
    r"\s-[a-zA-Z]*i\b|--in-place|(?<![\d&])>(?!&|\s*/dev/)|\b(tee|mv|cp|rm|ed|patch|apply_patch|python[\d.]*|node|ruby)\b"
)
_REDIRECT = re.compile(
    r"(?<![>&\d])>\|?\s*['\"]?([^\s'\";&|<>]+)|\btee\s+['\"]?([^-\s'\";&|<>][^\s'\";&|<>]*)"
)


@dataclass(frozen=True)
class Shown:
    """Lines of a file that a prompt holds. The path is relative to the session's folder."""

    path: str
    first: int
    last: int
    whole: bool


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def catted(command: str) -> str | None:
    """The file, if all that a command does is to print it, or some of its lines."""
    file = only_printed(command)
    return file.path if file else None


def overwritten_by(command: str) -> list[str]:
    """The files that a command redirects into, replacing what they hold."""
    return [redirect or tee for redirect, tee in _REDIRECT.findall(command)]


def may_write(messages: Iterable[Message], names: Collection[str]) -> list[Call]:
    """The calls that wrote, or could have written, a file with one of these names."""
    calls = []
    for message in messages:
        if call := message.did("shell"):
            if any(name in call.target for name in names) and _WRITES.search(call.target):
                calls.append(call)
        elif (
            (call := message.did("write", "edit"))
            and call.target.rpartition("/")[2] in names
            and not message.failed
        ):
            calls.append(call)
    return calls


@dataclass
class _File:
    version: str
    spans: list[Span] = field(default_factory=list)
    partial: bool = True


class Coverage:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}

    def saw(self, path: str, shown: Message) -> None:
        """Record a result that showed some of a file."""
        file = self._files.setdefault(path, _File(shown.version))
        if file.version != shown.version:
            # A model that knew the whole file still does after its own edit, unless we now cut it short.
            file.version, file.spans, file.partial = shown.version, [], file.partial or shown.cut
        if shown.altered or shown.repeat:
            return
        if shown.first_line is None:
            file.partial = file.partial and (shown.cut or shown.failed)
        elif shown.line_count:
            file.spans = merge_spans(
                [*file.spans, (shown.first_line, shown.first_line + shown.line_count - 1)]
            )
            if file.spans[0][0] == 1 and file.spans[0][1] >= shown.total_lines:
                file.partial = False
        elif not shown.total_lines:
            file.partial = False

    def prompted(self, path: str, version: str, shown: Shown) -> None:
        """Record lines that the prompt holds."""
        file = self._files.setdefault(path, _File(version))
        if shown.first <= shown.last:
            file.spans = merge_spans([*file.spans, (shown.first, shown.last)])
        if shown.whole:
            file.partial = False

    def partly_seen(self, path: str) -> bool:
        return path in self._files and self._files[path].partial

    def spans(self, path: str, version: str) -> list[Span]:
        file = self._files.get(path)
        return file.spans if file is not None and file.version == version else []
