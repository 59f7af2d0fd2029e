"""The live view: one picture of a status, for `run` and for `status --watch`."""

from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from forge_supervisor.text import one_line
from forge_supervisor.views.status import (
    QUEUED,
    against_caps,
    check_text,
    needs_a_person,
    on_worker,
    wait_text,
)

WIDEST = 80
ROOMY = 4
"""With more sessions and checks than this, each gets one line."""


def short(tokens: int) -> str:
    return f"{tokens / 1000:.1f}".removesuffix(".0") + "K"


def _line(left: Text, right: str, width: int) -> Text:
    left.truncate(max(1, width - cell_len(right) - 2), overflow="ellipsis", pad=True)
    return _cut(left.append(f"  {right}"), width)


def _cut(line: Text, width: int) -> Text:
    line.truncate(width, overflow="ellipsis")
    return line


def _title(each: dict[str, Any]) -> Text:
    if each["task"] is None:
        return Text("Getting ready", "bold cyan")
    return Text.assemble((one_line(each["task"], 20), "bold cyan"), " ", one_line(each["title"]))


def _name(each: dict[str, Any], width: int) -> Text:
    name = Text(one_line(each["task"] or ""), "bold cyan")
    name.truncate(max(5, width // 8), overflow="ellipsis", pad=True)
    return name


def _worker(each: dict[str, Any], width: int) -> list[Text]:
    """A column of a compact line, which local work does without."""
    if not each.get("worker"):
        return []
    name = Text(one_line(each["worker"]), "magenta")
    name.truncate(width // 5, overflow="ellipsis", pad=True)
    return [name]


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

    def __init__(self, now: dict[str, Any], *, compact: bool = False) -> None:
        self.now = now
        self._running = [session for session in now["sessions"] if not session["queued"]]
        self._is_compact = compact or len(self._running) + len(now["checks"]) > ROOMY

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        now, width = self.now, min(WIDEST, options.max_width)
        yield self._progress(width)
        if caps := against_caps(now):
            yield Text(caps, "dim")
        yield from self._work(width)
        if now["waiting"]:
            yield Text(one_line(wait_text(now["waiting"]), 3 * width), "yellow")
        elif not now["running"]:
            yield Text("Not running.", "dim")
        elif now["paused"]:
            yield Text("Paused. No other session starts.", "yellow")
        elif not (now["sessions"] or now["checks"] or now["in_hand"]):
            yield Text("No session or check is running.", "dim")
        for line in filter(None, [now["plan_problem"], *needs_a_person(now)]):
            yield Text(one_line(line, 300), "red")

    def _work(self, width: int) -> Iterator[Text]:
        now = self.now
        for session in self._running:
            yield from [self._compact(session, width)] if self._is_compact else self._roomy(session, width)
        for check in now["checks"]:
            yield from self._check(check, width)
        for session in now["sessions"]:
            if session["queued"]:
                yield _line(_title(session), QUEUED, width)
        drawn = {each["task"] for each in (*now["sessions"], *now["checks"])}
        for task in now["in_hand"]:
            if task["task"] not in drawn:
                yield _line(_title(task), task["stage"], width)

    def _check(self, check: dict[str, Any], width: int) -> list[Text]:
        command, lines = f"$ {one_line(check['command'])}", list(map(one_line, check["lines"]))
        if self._is_compact:
            last = Text("".join(lines[-1:]), "dim")
            head = _cut(Text(command), max(8, width * 3 // 8))
            return [_cut(Text(" ").join([_name(check, width), *_worker(check, width), head, last]), width)]
        return [
            Text(),
            _line(_title(check), check_text(check, width // 4), width),
            _cut(Text(f"  {command}"), width),
            *(_cut(Text(f"  │ {line}", "dim"), width) for line in lines),
        ]

    def _progress(self, width: int) -> Text:
        now = self.now
        name, counts = now["plan"], now["tasks"]
        if now["epic"]:
            name, counts = f"Epic {now['epic']['id']}", now["epic"]["tasks"]
        total = sum(counts.values()) - counts["skipped"]
        # On a narrow screen the figures matter more than the bar.
        cells = max(0, min(width // 4, width - 38))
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
        kind = "" if session["kind"] == "work" else f"{session['kind']}, "
        doing = Text(f"  {one_line(session['doing']) or 'Thinking'}", "italic")
        doing.truncate(max(1, min(_marks(session, cells))), overflow="ellipsis", pad=True)
        doing.append(f"  {scale(session, cells)}"[doing.cell_len :], "dim not italic")
        who = f"{kind}{one_line(session['agent'], 16)} #{session['session']}{on_worker(session, width // 4)}"
        lines = [
            Text(),
            _line(_title(session), who, width),
            _line(Text("  ") + gauge(session, cells), f"{session['tokens']:,} tokens", width),
            doing,
        ]
        if earlier := session["steps"][:-1]:
            steps = ", ".join(one_line(step, 36) for step in reversed(earlier))
            lines.append(_cut(Text(f"  after {steps}", "dim"), width))
        if session["words"]:
            lines.append(_cut(Text(f"  “{one_line(session['words'])}”"), width))
        return lines

    def _compact(self, session: dict[str, Any], width: int) -> Text:
        latest = Text(one_line(session["doing"] or session["words"]))
        bar = gauge(session, max(8, width * 3 // 8))
        return _line(
            Text(" ").join([_name(session, width), *_worker(session, width), bar, latest]),
            short(session["tokens"]),
            width,
        )
