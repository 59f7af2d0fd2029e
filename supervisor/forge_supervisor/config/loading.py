"""Merging the layers into settings, with errors that name the origin, the key and the fix."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from forge_supervisor.config import guardrails, sources
from forge_supervisor.config.model import DEFAULT_CEILING, DEFAULT_LINES, AgentSettings, Constraint, Settings
from forge_supervisor.config.sources import Given, Layer
from forge_supervisor.config.values import Ceiling, Tokens
from forge_supervisor.errors import ConfigError
from forge_supervisor.text import one_line

CONFIG_FILE = ".forge/config.yaml"


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    notes: tuple[str, ...]
    """Keys that were read and cannot take effect."""


def load(root: Path, environment: Mapping[str, str], flags: Mapping[str, Any] | None = None) -> Loaded:
    merged, notes = guardrails.read(root)
    own_file = sources.from_file(root / CONFIG_FILE, CONFIG_FILE)
    for layer in (own_file, sources.from_environment(environment), sources.from_flags(flags or {})):
        _follow_ceiling(merged, layer)
        if "agent" in layer:
            merged.pop("agent_command", None)
        merged |= layer
    nested: dict[str, Any] = {}
    for key, given in merged.items():
        section, _, name = key.partition(".")
        if not name:
            nested[key] = given.value
        elif isinstance(nested.setdefault(section, {}), dict):
            nested[section][name] = given.value
    try:
        return Loaded(Settings.model_validate(nested), tuple(notes))
    except ValidationError as error:
        raise ConfigError("\n".join(_explain(fault, merged) for fault in error.errors()[:5])) from None


def _follow_ceiling(lower: Layer, upper: Layer) -> None:
    """A ceiling set in a higher layer carries the lower layers' thresholds with it."""
    inherited = [key for name in DEFAULT_LINES if (key := f"session.{name}") in lower]
    if "session.ceiling" not in upper or not inherited:
        return
    try:
        old = lower.get("session.ceiling", Given(DEFAULT_CEILING, "")).value
        before, after = map(TypeAdapter(Ceiling).validate_python, (old, upper["session.ceiling"].value))
        for key in inherited:
            tokens = TypeAdapter(Tokens).validate_python(lower[key].value)
            if isinstance(before, int) and isinstance(after, int):
                lower[key] = Given(tokens * after // before, lower[key].origin)
            else:
                del lower[key]
    except ValidationError:
        return  # Validating the whole reports it.


def _explain(fault: ErrorDetails, merged: Layer) -> str:
    key = ".".join(map(str, fault["loc"]))
    related = [
        g.origin for k, g in merged.items() if f"{key}.".startswith(f"{k}.") or k.startswith(f"{key}.")
    ]
    origin = " and ".join(dict.fromkeys(related)) or CONFIG_FILE
    if fault["type"] == "extra_forbidden":
        known = [
            *sources.keys(),
            *Settings.model_fields,
            *AgentSettings.model_fields,
            *Constraint.model_fields,
        ]
        near = [name for name in known if name.endswith(f".{key}")]
        near = near or difflib.get_close_matches(key if key in merged else str(fault["loc"][-1]), known, 1)
        fix = f"Did you mean `{near[0]}`?" if near else "Remove it; docs/settings.md lists the keys."
        return f"{origin}: `{key}` is not a setting. {fix}"
    if fault["type"] == "missing":
        return f"{origin}: `{key}` is missing. Add it."
    advice = _ADVICE.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace("Input", "it")
    value = (
        ""
        if isinstance(fault["input"], dict) or key.startswith(("notify.urls", "cluster.api_key"))
        else f" ({one_line(repr(fault['input']), 60)})"
    )
    return f"{origin}: `{key}` is not usable{value}: {advice}."


_ADVICE = {
    "model_type": "it should hold `key: value` pairs",
    "tuple_type": "it should be a list",
    "string_pattern_mismatch": "it should not be blank",
    "string_type": "it should be text; put it in quotes",
}
