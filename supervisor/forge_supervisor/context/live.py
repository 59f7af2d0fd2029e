"""The processors that act on a tool result before the model sees it."""

import shlex
from dataclasses import replace

from forge_supervisor.context.pipeline import Processor, Scope
from forge_supervisor.context.transcript import Message
from forge_supervisor.context.trim import cut_middle, whole_lines

NOTICE_TOKENS = 80
"""Set aside for telling the model what was cut."""
LEAST_TOKENS = 40


def trim(message: Message, scope: Scope) -> Message:
    budget = max(LEAST_TOKENS, scope.budget - NOTICE_TOKENS)
    if message.first_line is not None:
        return _trim_file(message, message.first_line, budget, scope)
    if scope.count.up_to(message.text, scope.budget) <= scope.budget:
        return message
    saved = scope.save()
    cut = cut_middle(message.text, budget, scope.count)
    if cut.last_missing - cut.first_missing > 2:
        reader = f"sed -n '{cut.first_missing},{min(cut.last_missing, cut.first_missing + 59)}p'"
    else:
        reader = f"cut -c {len(cut.head)}-{len(cut.head) + 1000}"
    where = f" to save room. Read a part with: {reader} {shlex.quote(str(saved))}"
    return replace(message, text=cut.joined(where), cut=True)


def _trim_file(message: Message, first: int, budget: int, scope: Scope) -> Message:
    """One unbroken range, since agents number the lines themselves and would number a tail wrongly."""
    kept = whole_lines(message.text, budget, scope.count)
    if kept >= message.line_count:
        return message
    scope.save()
    last = first + message.line_count - 1
    if not kept:
        text = message.text[: scope.count.reach(message.text, budget)].partition("\n")[0]
        note = f"Line {first} is cut short to save room, and nothing after it is shown. Use `cut -c` or grep."
    else:
        text = "\n".join(message.text.split("\n", kept)[:kept])
        note = (
            f"Lines {first + kept}-{last} of {message.total_lines} were cut to save room. "
            f"Grep for what you need, or read on with offset={first + kept} and a limit."
        )
    return replace(message, text=text, line_count=kept, note=f"{message.note} {note}".strip(), cut=True)


LIVE = (Processor("trim", live=trim),)
