"""Draws docs/live-view.svg from a real demo run, at the moment when a session is told to wrap up."""

import contextlib
import io
import re
from pathlib import Path

from rich.console import Console

from forge_supervisor import events
from forge_supervisor.onboarding.demo import run_demo
from forge_supervisor.text import Redactor
from forge_supervisor.views.live import Tracker

tracker = Tracker(Redactor())
console = Console(record=True, width=80, file=io.StringIO(), force_terminal=True)


def capture(event):
    if isinstance(event, events.Outlook) and event.tokens >= 12_000:
        console.print(tracker.picture())


run_demo(None, print, lambda: contextlib.nullcontext([tracker, capture]))
svg = console.export_svg(title="forge-supervisor run epic-4")
# The picture must not fetch a font.
svg = re.sub(r"\s*@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
(Path(__file__).parents[1] / "docs/live-view.svg").write_text(svg)
