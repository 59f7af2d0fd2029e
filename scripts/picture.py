"""Draws docs/live-view.svg from a real demo run, at the moment when a session is told to wrap up."""

import contextlib
import io
import re
from pathlib import Path

from rich.console import Console

from forge_supervisor import Supervisor, events
from forge_supervisor.onboarding.demo import run_demo
from forge_supervisor.text import Redactor
from forge_supervisor.views.dialogue import Dialogue
from forge_supervisor.views.tracker import Tracker

WIDTH = 80
tracker = Tracker(Redactor())
frames = []


def capture(event):
    if isinstance(event, events.Outlook) and event.tokens >= 12_000:
        frames.append(tracker.picture())


run_demo(None, print, lambda *_: contextlib.nullcontext([tracker, capture]))
console = Console(record=True, width=WIDTH, file=io.StringIO(), force_terminal=True)
console.print(frames[0])
console.print()
console.print(*Dialogue(Supervisor(), print).lines(WIDTH, paused=False))
svg = console.export_svg(title="forge-supervisor run epic-4")
# The picture must not fetch a font.
svg = re.sub(r"\s*@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
(Path(__file__).parents[1] / "docs/live-view.svg").write_text(svg)
