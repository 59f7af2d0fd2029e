"""Fitting a tool result to its allowance. Code fills it, and of a log a glimpse is enough."""

import shlex
from dataclasses import replace

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.outline import outline, symbols
from forge_supervisor.context.pipeline import Means, Saved, Scope
from forge_supervisor.context.printing import is_log, printed, shows_diff
from forge_supervisor.context.transcript import Message
from forge_supervisor.context.trim import Cut, cut_middle, whole_lines

NOTICE_TOKENS = 80
"""Set aside for telling the model what was cut."""
LEAST_TOKENS = 40
GLIMPSE, LEAST_GLIMPSE = 4, 400
OUTLINE_SHARE, LONGEST_OUTLINE = 0.3, 1000
MOST_OUTLINES = 4
MOST_CHARACTERS_A_TOKEN = 8
"""A longer text is trimmed without being counted first."""


def trim(message: Message, scope: Scope) -> Message:
    """A result that fits passes whole."""
    if message.first_line is not None:
        return _trim_file(message, message.first_line, scope)
    plausible = len(message.text) <= scope.budget * MOST_CHARACTERS_A_TOKEN
    if plausible and scope.count.up_to(message.text, scope.budget) <= scope.budget:
        return message
    return _trim_output(message, scope)


def _trim_file(message: Message, first: int, scope: Scope) -> Message:
    """One unbroken range, since agents number the lines themselves and would number a tail wrongly."""
    numbered = not message.did("shell")
    if whole_lines(message.text, scope.budget, scope.count, numbered=numbered) >= message.line_count:
        return message
    scope.save()
    path = file_read(message) or ""
    outlines = _outlines([path], scope)
    budget = max(LEAST_TOKENS, scope.budget - NOTICE_TOKENS - scope.count(outlines))
    kept = whole_lines(message.text, budget, scope.count, numbered=numbered)
    if kept:
        text = "\n".join(message.text.split("\n", kept)[:kept])
        notice = _lines_cut(message, path, first + kept, first + message.line_count - 1, scope.means)
    else:
        text = message.text[: scope.count.reach(message.text, budget)].partition("\n")[0]
        notice = f"Line {first} is cut short to save room, and nothing after it is shown."
        if scope.means.shell:
            notice += " Use `cut -c` or grep."
    note = f"{message.note} {notice}\n{outlines}".strip()
    lines_cut = message.line_count - kept
    return replace(message, text=text, line_count=kept, lines_cut=lines_cut, note=note, cut=True)


def _lines_cut(message: Message, path: str, first: int, last: int, means: Means) -> str:
    # The next allowance is smaller than this one.
    limit = min(last - first + 1, max(1, (first - (message.first_line or 1)) // 2))
    how = f"offset={first} and limit={limit}"
    if message.did("shell"):
        how = f"`sed -n '{first},{first + limit - 1}p' {shlex.quote(path)}`"
    advice = f"Read the lines that you need, or read on with {how}."
    if means.search:
        advice += f" `{means.search}` can find them."
    return f"Lines {first}-{last} of {message.total_lines} were cut to save room. {advice}"


def _trim_output(message: Message, scope: Scope) -> Message:
    call = message.did("shell")
    command = call.target if call else ""
    sources = [file.path for file in printed(command) if file and not is_log(file.path)]
    outlines = _outlines(sources, scope)
    budget = scope.budget
    if not sources and not shows_diff(command):
        budget = min(budget, max(LEAST_GLIMPSE, budget // GLIMPSE))
    budget = max(LEAST_TOKENS, budget - NOTICE_TOKENS - scope.count(outlines))
    cut = cut_middle(message.text, budget, scope.count)
    text = cut.joined(_way_back(cut, scope.save(), scope.means))
    return replace(message, text=text, note=f"{message.note}\n{outlines}".strip(), cut=True)


def _way_back(cut: Cut, saved: Saved, means: Means) -> str:
    if not means.shell:
        return " to save room. Ask for less to see them."
    if cut.last_missing - cut.first_missing > 2:
        reader = f"sed -n '{cut.first_missing},{min(cut.last_missing, cut.first_missing + 59)}p'"
    else:
        reader = f"cut -c {len(cut.head)}-{len(cut.head) + 1000}"
    return f" to save room, id {saved.id}. Read a part with: {reader} {shlex.quote(str(saved.path))}"


def _outlines(paths: list[str], scope: Scope) -> str:
    """Of each file whose outline the model has not had as it now stands."""
    paths = list(dict.fromkeys(paths))[:MOST_OUTLINES]
    budget = min(LONGEST_OUTLINE, int(scope.budget * OUTLINE_SHARE)) // max(1, len(paths))
    parts = []
    for path in paths:
        heading = f"Outline of {path}:\n"
        found = symbols(path, scope.source(path))
        lines = outline(found, budget, scope.count)
        # A smaller allowance gives a shorter outline, which is no news.
        news = [line for line in lines.split("\n") if not line.startswith("(and ")]
        earlier = "\n".join(message.note for message in scope.history if heading in message.note)
        if lines and not set(news) <= set(earlier.split("\n")):
            parts.append(heading + lines)
    return "\n".join(parts)
