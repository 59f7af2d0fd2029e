"""The live view: one picture of a status, for `run` and for `status --watch`."""

import contextlib
from collections.abc import Iterator
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.text import Text

from forge_supervisor import events
from forge_supervisor.text import Redactor, one_line
from forge_supervisor.views.status import needs_a_person, wait_text

WIDEST = 80
ROOMY_SESSIONS = 4
"""With more than this many, each gets one line."""


def short(tokens: int) -> str:
    return f"{tokens / 1000:.1f}".removesuffix(".0") + "K"


def _line(left: Text, right: str, width: int) -> Text:
    left.truncate(max(1, width - len(right) - 2), overflow="ellipsis", pad=True)
    return left.append(f"  {right}")


def _marks(session: dict[str, Any], cells: int) -> dict[int, int]:
    return {
        session[name] * cells // session["ceiling"] - 1: session[name]
        for name in ("warning", "critical", "ceiling")
    }


def _colour(session: dict[str, Any]) -> str:
    if session["tokens"] >= session["critical"]:
        return "red"
    if session["tokens"] >= session["warning"]:
        return "yellow"
    return "green"


def gauge(session: dict[str, Any], cells: int) -> Text:
    marks = _marks(session, cells)
    bar = Text()
    for cell in range(cells):
        if cell in marks:
            bar.append("┃", "bold")
        elif cell < session["tokens"] * cells / session["ceiling"]:
            bar.append("█", _colour(session))
        else:
            bar.append("·", "dim")
    return bar


def scale(session: dict[str, Any], cells: int) -> str:
    """Each label starts under its mark, or as soon after as there is room."""
    labels = ""
    for cell, tokens in sorted(_marks(session, cells).items()):
        labels = labels.ljust(max(cell - 1, len(labels) + 1)) + short(tokens)
    return labels


class Picture:
    """`now` has the shape of `status --json`. Text is never read as markup."""

    def __init__(self, now: dict[str, Any]) -> None:
        self.now = now

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        now, width = self.now, min(WIDEST, options.max_width)
        yield self._progress(width)
        sessions = list(now["sessions"])
        for session in sessions:
            if len(sessions) <= ROOMY_SESSIONS:
                yield from self._roomy(session, width)
            else:
                yield self._compact(session, width)
        if now["waiting"]:
            yield Text(one_line(wait_text(now["waiting"]), 3 * width), "yellow")
        elif not now["running"]:
            yield Text("Not running.", "dim")
        for line in filter(None, [now["plan_problem"], *needs_a_person(now)]):
            yield Text(one_line(line, 300), "red")

    def _progress(self, width: int) -> Text:
        now = self.now
        name, counts = now["plan"], now["tasks"]
        if now["epic"]:
            name, counts = f"Epic {now['epic']['id']}", now["epic"]["tasks"]
        total, cells = sum(counts.values()) - counts["skipped"], width // 4
        done = cells * counts["done"] // max(1, total)
        line = Text.assemble(
            (one_line(name, 20), "bold"),
            "  ",
            ("━" * done, "cyan"),
            ("─" * (cells - done), "dim"),
            f"  {counts['done']} of {total} done",
        )
        if counts["blocked"]:
            line.append(f", {counts['blocked']} blocked", "red")
        return _line(line, f"${now['spend']['cost']:.2f}", width)

    def _roomy(self, session: dict[str, Any], width: int) -> list[Text]:
        cells = max(10, width - 20)
        title = Text.assemble((one_line(session["task"], 20), "bold cyan"), " ", one_line(session["title"]))
        kind = "" if session["kind"] == "work" else f"{session['kind']}, "
        doing = Text(f"  {one_line(session['doing']) or 'Thinking'}", "italic")
        doing.truncate(max(1, min(_marks(session, cells))), overflow="ellipsis", pad=True)
        doing.append(f"  {scale(session, cells)}"[doing.cell_len :], "dim not italic")
        return [
            Text(),
            _line(title, f"{kind}{one_line(session['agent'], 16)} #{session['session']}", width),
            _line(Text("  ") + gauge(session, cells), f"{session['tokens']:,} tokens", width),
            doing,
        ]

    def _compact(self, session: dict[str, Any], width: int) -> Text:
        name = Text(one_line(session["task"]), "bold cyan")
        name.truncate(10, overflow="ellipsis", pad=True)
        return _line(
            Text(" ").join([name, gauge(session, 30), Text(one_line(session["doing"]))]),
            short(session["tokens"]),
            width,
        )


class Tracker:
    """Keeps a status up to date from a run's own events, so that drawing reads no file."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._titles: dict[str | None, str] = {}
        self._sessions: dict[int | None, dict[str, Any]] = {}
        self._ended_cost = 0.0
        self._now: dict[str, Any] = {
            "running": True,
            "plan": "",
            "plan_problem": None,
            "epic": None,
            "waiting": None,
        }
        self._now |= {"tasks": {"done": 0, "blocked": 0, "skipped": 0}, "blocked": [], "flagged": []}

    def __call__(self, event: events.Event) -> None:
        session = self._sessions.get(event.session, {})
        match event:
            case events.RunStarted():
                self._now["plan"] = f"Epic {event.epic}" if event.epic else event.plan
            case events.Progress():
                self._now["tasks"] = event.tasks
            case events.TaskStarted():
                self._titles[event.task] = event.title
            case events.SessionStarted():
                start = {
                    "title": self._titles.get(event.task, ""),
                    "tokens": event.prompt_tokens,
                    "doing": "",
                    "cost": 0.0,
                }
                self._sessions[event.session] = event.fields() | start
            case events.LinesMeasured():
                session |= event.fields()
            case events.Usage():
                session |= {"tokens": event.tokens, "cost": session.get("cost", 0) + event.cost}
            case events.Outlook():
                session["tokens"] = event.tokens
            case events.Activity():
                session["doing"] = event.doing
            case events.SessionEnded():
                self._sessions.pop(event.session, None)
                self._ended_cost += event.cost
            case events.Waiting():
                self._now["waiting"] = {"reason": event.reason, "detail": event.detail, "until": event.until}
            case events.WaitEnded():
                self._now["waiting"] = None

    def picture(self) -> Picture:
        sessions = [dict(session) for session in list(self._sessions.values())]
        cost = self._ended_cost + sum(session["cost"] for session in sessions)
        return Picture(self._redact.scrub(self._now | {"sessions": sessions, "spend": {"cost": cost}}))


@contextlib.contextmanager
def showing(redact: Redactor) -> Iterator[Tracker]:
    """Draws on standard error. Whatever else is printed goes above the picture."""
    tracker = Tracker(redact)
    console = Console(stderr=True, highlight=False, markup=False)
    with Live(console=console, get_renderable=tracker.picture, transient=True, refresh_per_second=5):
        yield tracker
