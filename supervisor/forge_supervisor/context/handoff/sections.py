"""A handoff as text, within a budget."""

import re

from forge_supervisor.context.failures import failure_excerpt
from forge_supervisor.context.handoff.record import MOST_ITEMS, Handoff, Step
from forge_supervisor.context.markers import first_sentences
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.trim import fit, newest, opening
from forge_supervisor.text import one_line, some

GIVING_WAY = ("Progress", "Files", "Next steps", "Decisions", "Noted facts", "Test status")
NEWEST_STAY = ("Progress", "Noted facts")
"""A later entry may correct an earlier one."""
LEAST_OUTPUT = 40


def essentials(handoff: Handoff) -> dict[str, list[str]]:
    """The sections that must reach the next session, by title."""
    read = [
        path + (f" (lines {', '.join(f'{a}-{b}' for a, b in spans)})" if spans else "")
        for path, spans in handoff.read.items()
    ]
    files = (
        [f"Changed: {some(handoff.changed, MOST_ITEMS)}"] if handoff.changed else ["Nothing is changed yet."]
    )
    tests = [handoff.test_status or "Not run yet."]
    return {
        "Progress": handoff.progress,
        "Decisions": handoff.decisions,
        "Noted facts": handoff.lessons + handoff.notes,
        "Files": files + ([f"Read: {'; '.join(read)}"] if read else []),
        "Test status": tests + ([f"Failing: {some(handoff.failing, 20)}"] if handoff.failing else []),
        "Next steps": handoff.next_steps or [_default_step(handoff)],
    }


def must_survive(handoff: Handoff) -> list[str]:
    """What a summary has to hold, word for word."""
    facts = [*handoff.changed, *handoff.failing, *handoff.notes, *handoff.decisions]
    return [" ".join(fact.split()).rstrip(".") for fact in facts]


def overflows(handoff: Handoff, budget: int, count: Counter) -> bool:
    return count(_assemble(handoff.why, essentials(handoff))) > budget


def render(handoff: Handoff, budget: int, count: Counter) -> str:
    """The handoff within about `budget` tokens. What matters least gives way first."""
    why = opening(handoff.why, budget // 3, count)
    if handoff.summary:
        output = _failures(handoff, budget - count(why + handoff.summary), count)
        return "\n\n".join(filter(None, [why, handoff.summary, output]))
    # A failure's output is what the next session most needs, so room is kept for some of it.
    failures = "\n".join([handoff.test_output, *handoff.failed, *handoff.failed.values()]).strip()
    reserved = min(count.up_to(failures, budget), budget // 4)
    sections = essentials(handoff)
    for title in GIVING_WAY:
        excess = count(_assemble(why, sections)) + reserved - budget
        if excess <= 0:
            break
        items = sections[title]
        room = max(budget // 12, sum(count(item) + 2 for item in items) - excess)
        if title in NEWEST_STAY:
            sections[title] = _last_items(items, room, count)
        else:
            sections[title] = _last_items(items[::-1], room, count)[::-1]
    left = budget - count(_assemble(why, sections))
    output = _failures(handoff, max(reserved, left * 2 // 3), count)
    trail = _trail(handoff.trail, min(left - count(output) - 15, budget // 3), count)
    return _assemble(why, sections, output, trail)


def fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def _default_step(handoff: Handoff) -> str:
    if handoff.test_output:
        return "Mend the failure above, then finish the task."
    return "Carry on from the changed files." if handoff.changed else "Carry on from the last steps."


def _assemble(why: str, sections: dict[str, list[str]], output: str = "", trail: str = "") -> str:
    parts = [why] if why else []
    for title, items in sections.items():
        if title == "Next steps" and trail:
            parts.append(f"### Last steps\n{trail}")
        lines = [f"- {item}" for item in items]
        if title in NEWEST_STAY and len(items) > 1:
            lines.insert(0, "Where two disagree, the later holds.")
        if title == "Test status" and output:
            lines.append(output)
        if lines:
            parts.append("\n".join([f"### {title}", *lines]))
    return "\n\n".join(parts)


def _last_items(items: list[str], budget: int, count: Counter) -> list[str]:
    """As many as fit, or else the whole sentences that fit of the very last."""
    kept = newest(items, budget, count)
    return kept or [first_sentences(item, count.reach(item, budget)) for item in items[-1:]]


def _failures(handoff: Handoff, budget: int, count: Counter) -> str:
    """The last test run's output, and then the other commands that failed, newest first."""
    of_tests = failure_excerpt(handoff.test_output)
    parts = [("", handoff.test_output.strip())] if handoff.test_output.strip() else []
    parts += [
        (f"- `{one_line(command, 160)}` failed when it was last run:\n", lines)
        for command, lines in reversed(handoff.failed.items())
        if lines != of_tests and f"`{one_line(command, 160)}` failed." != handoff.test_status
    ]
    shown: list[str] = []
    for at, (title, text) in enumerate(parts):
        wanted_later = sum(count(later + lines) + 5 for later, lines in parts[at + 1 :])
        room = max(budget // 2, budget - wanted_later) - count(title)
        if room >= min(LEAST_OUTPUT, count.up_to(text, LEAST_OUTPUT)):
            shown.append(title + fenced(fit(text, room, count)))
            budget -= count(shown[-1])
    return "\n".join(shown)


def _trail(steps: list[Step], budget: int, count: Counter) -> str:
    """Newest first gets the room: each result may take half of what is left."""
    lines = newest([f"- {step.line}" for step in steps], budget * 2 // 3, count)
    budget -= sum(count(line) + 1 for line in lines)
    for back in range(1, len(lines) + 1):
        if (result := steps[-back].result) and budget > 160:
            shown = fenced(fit(result, budget // 2, count))
            lines[-back] += f"\n{shown}"
            budget -= count(shown)
    return "\n".join(lines)
