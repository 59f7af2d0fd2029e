"""Prompt templates. A project overrides one by putting a file of the same name in .forge/prompts/."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from forge_supervisor.context.markers import promise_in
from forge_supervisor.errors import ConfigError
from forge_supervisor.text import printable

BUILT_IN = Path(__file__).with_name("templates")
OVERRIDES = ".forge/prompts"


class Prompts:
    """Every template is read once, at start, so that an agent cannot rewrite a later session's brief."""

    def __init__(self, root: Path, inline: Mapping[str, str] | None = None) -> None:
        """`inline` adds templates that are held in settings, by their key."""
        self._environment = SandboxedEnvironment(
            undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._sources = {key: (f"The setting {key}", text) for key, text in (inline or {}).items()}
        self._compiled: dict[str, jinja2.Template] = {}
        for path in BUILT_IN.glob("*.md"):
            own = root / OVERRIDES / path.name
            origin, source = path.name, path
            if own.is_file():
                origin, source = f"{OVERRIDES}/{path.name}", own
            self._sources[path.stem] = (origin, source.read_text("utf-8-sig", errors="replace"))

    def render(self, name: str, **values: Any) -> str:
        origin, source = self._sources[name]
        try:
            if name not in self._compiled:
                self._compiled[name] = self._environment.from_string(source)
            text = printable(self._compiled[name].render(values)).strip()
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            if isinstance(error, jinja2.TemplateSyntaxError):
                origin += f", line {error.lineno}"
            fix = f"It is a Jinja template, and can use: {', '.join(sorted(values))}."
            raise ConfigError(f"{origin}: {error}.", fix) from None
        # An agent that only echoes its prompt must not seem to promise anything.
        return f"{text}\nBegin now." if promise_in(text) else text
