"""The templates, and the words and numbers that they share."""

import functools
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from forge_supervisor.store.standing import FOR_A_PERSON
from forge_supervisor.text import one_line, plural, printable
from forge_supervisor.views.pages import charts
from forge_supervisor.views.status import QUEUED, on_worker, span, wait_text

STATIC = Path(__file__).with_name("static")


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def task_url(name: str) -> str:
    return "/review?" + urlencode({"task": name})


def _as_text(value: object) -> object:
    """Escaping leaves control characters, and some of those reorder what is read."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), STATIC]),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "n": lambda number: "–" if number is None else f"{number:,}",
        "dollars": lambda cost: f"${cost:,.2f}",
        "clock": lambda moment: f"{datetime.fromisoformat(moment).astimezone():%H:%M:%S}",
        "words": lambda name: name.replace("_", " "),
        "span": span,
        "plural": plural,
        "one_line": one_line,
        "on_worker": on_worker,
        "task_url": task_url,
        "wait_text": wait_text,
    }
    environment.globals |= {"charts": charts, "FOR_A_PERSON": FOR_A_PERSON, "QUEUED": QUEUED}
    return environment
