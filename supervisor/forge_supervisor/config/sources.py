"""Where settings come from. Each source yields a layer: dotted keys, their values and their origin."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from forge_supervisor.config.model import Settings
from forge_supervisor.errors import ConfigError

MAX_BYTES = 1_000_000
_SPELLING_MATTERS = re.compile(r"\d+\.\d+0|0\d+|\d{4}-\d\d-\d\d")
_NO_BREAK_SPACES = re.compile(r"(?:^|(?<=[:-]))[ \xa0]+", re.MULTILINE)
"""Where YAML needs plain spaces, text pasted from a web page has these."""
FLAGS = {
    "branch": "commit.branch",
    "push": "commit.push",
    "pr": "host.pr",
    "follow": "host.follow",
    "label": "host.label",
    "contain": "contain.enabled",
    "ceiling": "session.ceiling",
    "count": "session.count",
    "max_cost": "budgets.max_cost",
    "worktree": "worktree.always",
    "temporal": "cluster.temporal",
    "remote": "cluster.remote",
    "namespace": "cluster.namespace",
    "task_queue": "cluster.task_queue",
    "tls": "cluster.tls",
}
"""The flags whose key has another name."""


@dataclass(frozen=True)
class Given:
    value: Any
    origin: str


Layer = dict[str, Given]


def keys(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from keys(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name


def from_flags(flags: Mapping[str, Any]) -> Layer:
    given = {name: value for name, value in flags.items() if value not in (None, [], ())}
    return {
        FLAGS.get(name, name): Given(value, f"--{name.replace('_', '-')}") for name, value in given.items()
    }


def from_environment(environment: Mapping[str, str]) -> Layer:
    names = {key.replace(".", joint): key for key in keys() for joint in ("_", "__")} | FLAGS
    layer: Layer = {}
    for name, key in names.items():
        variable = f"FORGE_{name.upper()}"
        if text := environment.get(variable):
            layer[key] = Given(_structured(text), variable)
    return layer


def _structured(text: str) -> Any:
    """A variable holds a list or a mapping in YAML's brackets. `[ -f x ]` is a command, not a list."""
    if text.startswith(("[", "{")) and not text.startswith(("[ ", "[[ ", "{ ", "{{")):
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError:
            return text
    return text


def from_file(path: Path, shown: str) -> Layer:
    sections = {key.rpartition(".")[0] for key in keys()}
    layer: Layer = {}
    for name, value in read_yaml(path, shown).items():
        nested = name in sections and isinstance(value, dict)
        pairs = [(f"{name}.{key}", item) for key, item in value.items()] if nested else [(str(name), value)]
        layer |= {key: Given(item, shown) for key, item in pairs if item is not None}
    return layer


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"`{key.value}` is set twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
                if key.tag.endswith((":int", ":float")):
                    key.tag = "tag:yaml.org,2002:str"  # Epic 4.10 is not epic 4.1.
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """The branch 1.10 is not the branch 1.1. A setting that wants a number reads one from the text."""
        if node.tag.endswith((":int", ":float", ":timestamp")) and _SPELLING_MATTERS.fullmatch(
            str(node.value)
        ):
            return node.value
        return super().construct_object(node, deep)


def read_yaml(path: Path, shown: str) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise ConfigError(f"{shown} cannot be read: {error.strerror}.", "Make it a readable file.") from None
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"{shown} is over 1 MB.", "Check that it is the right file.")
    try:
        data = yaml.load(_NO_BREAK_SPACES.sub(lambda run: " " * len(run[0]), _decode(raw)), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        where = f"{shown}, line {mark.line + 1}" if mark else shown
        cause = f"{where}: not valid YAML ({problem or str(error).splitlines()[0]})."
        raise ConfigError(
            cause, "Indent with spaces, and quote values that hold `: ` or start with `{`."
        ) from None
    if data is not None and not isinstance(data, dict):
        raise ConfigError(f"{shown} does not hold settings.", "Write one `key: value` a line.")
    return data or {}


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252")


def read_env_file(path: Path) -> dict[str, str]:
    """One NAME=value a line, as systemd reads it. A missing file holds nothing."""
    try:
        text = _decode(path.read_bytes())
    except FileNotFoundError:
        return {}
    pairs = re.findall(
        r"^[ \t]*(?:export )?([A-Za-z_]\w*)[ \t]*=[ \t]*([\"']?)(.*?)\2[ \t\r]*$", text, re.MULTILINE
    )
    return {name: value for name, _, value in pairs}
