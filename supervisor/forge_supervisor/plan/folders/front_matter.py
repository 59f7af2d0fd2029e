"""The YAML between two `---` lines at the top of a task file."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import yaml

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.source import Source

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEY = re.compile(r"(\w+) *:")
_SHAPE = "Give it one value, or a list such as [a, b]. Put text that holds `: ` in quotes."


@dataclass(frozen=True, slots=True)
class FrontMatter:
    values: dict[str, list[str]]
    rows: dict[str, int]
    body: int
    """The first row after it."""

    def text(self, key: str) -> str:
        return " ".join(" ".join(self.values.get(key, ())).split())


def read(source: Source, wanted: Collection[str]) -> FrontMatter:
    """Only the `wanted` keys are parsed: the tools that own these files accept broken YAML in the others."""
    lines = source.lines
    first = next((row for row, line in enumerate(lines) if line.strip()), 0)
    if lines[first].rstrip() != "---":
        return FrontMatter({}, {}, 0)
    last = next((row for row in range(first + 1, len(lines)) if lines[row].rstrip() == "---"), None)
    if last is None:
        cause = f"{source.path}, line {first + 1}: the front matter is never closed."
        raise PlanError(cause, "End it with a line of `---`.")
    return _entries(source, range(first + 1, last), wanted)


def read_whole(source: Source, wanted: Collection[str]) -> FrontMatter:
    """The same for a file that is all YAML."""
    return _entries(source, range(len(source.lines)), wanted)


def _entries(source: Source, span: range, wanted: Collection[str]) -> FrontMatter:
    kept, rows, key = [""] * span.start, {}, ""
    for row in span:
        line = source.lines[row]
        if line.startswith("<<<<<<<"):
            raise PlanError(f"{source.path}, line {row + 1}: a merge conflict is unresolved.", "Resolve it.")
        if match := _KEY.match(line):
            key = match[1]
            rows[key] = row
        kept.append(line if key in wanted else "")
    return FrontMatter(_values(source, "\n".join(kept)), rows, span.stop + 1)


def _values(source: Source, text: str) -> dict[str, list[str]]:
    """It goes by the parser's events, so that no alias is expanded and nothing nested is built."""
    values: dict[str, list[str]] = {}
    key, in_list, begun = None, False, False
    try:
        for event in yaml.parse(text, _PARSER):
            if isinstance(event, yaml.ScalarEvent):
                if key is None:
                    key = event.value
                    values[key] = []
                    continue
                if event.value not in ("", "~", "null"):
                    values[key].append(event.value)
                key = key if in_list else None
            elif isinstance(event, yaml.MappingStartEvent) and not begun:
                begun = True
            elif isinstance(event, yaml.SequenceStartEvent) and not in_list:
                in_list = True
            elif isinstance(event, yaml.SequenceEndEvent):
                key, in_list = None, False
            elif isinstance(event, yaml.CollectionStartEvent | yaml.AliasEvent):
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise PlanError(f"{source.path}, line {line}: `{key}` is nested, or is an alias.", _SHAPE)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        cause = f"{source.path}, line {mark.line + 1 if mark else 1}: this is not valid YAML."
        raise PlanError(cause, _SHAPE) from None
    return values
