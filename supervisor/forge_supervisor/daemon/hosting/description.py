"""A pull request's title, and our part of its description. No I/O."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forge_supervisor import hosts
from forge_supervisor.hosts.posting import LONGEST
from forge_supervisor.text import one_line, plural

BEGIN, END = (hosts.marked(key, "").strip() for key in ("description", "end"))
LONGEST_TITLE = 120
MOST_LEFT = 50

Safe = Callable[[str], str]


@dataclass(frozen=True)
class Done:
    name: str
    title: str
    commit: str
    summary: str = ""
    decisions: Sequence[str] = ()
    flags: Sequence[str] = ()
    checks: Sequence[tuple[str, str]] = ()
    """Each command, with its result."""
    cost: float = 0
    closes: Sequence[int] = ()


@dataclass(frozen=True)
class Left:
    name: str
    title: str
    state: str
    reason: str = ""


def title(epic: str, done: Sequence[Done], left: Sequence[Left], safe: Safe) -> str:
    first, *others = [*(task.title for task in done), *(task.title for task in left)]
    more = f", and {plural(len(others), 'more task')}" if others else ""
    return safe(one_line(epic, LONGEST_TITLE) or one_line(first, LONGEST_TITLE) + more)


def describe(body: str, done: Sequence[Done], left: Sequence[Left], keys: Sequence[str], safe: Safe) -> str:
    """`body` with our part made anew, and `keys` hidden in it. What stands around that part is a person's."""
    above, below = _around_ours(body)
    above += f"{BEGIN}\n\n"
    below = "\n\n" + "".join(hosts.marked(key, "") for key in keys) + END + below
    return above + _fitted(done, left, safe, LONGEST - len(above + below)) + below


def _around_ours(body: str) -> tuple[str, str]:
    rest, end, below = body.rpartition(END)
    above, begin, _ = rest.rpartition(BEGIN)
    if begin and end:
        return above, below
    return f"{body}\n\n" if body.strip() else "", ""


def _fitted(done: Sequence[Done], left: Sequence[Left], safe: Safe, room: int) -> str:
    """The older tasks lose their details first, and then their lines."""
    counted = len(done) + sum(task.state != "skipped" for task in left)
    cost = sum(task.cost for task in done)
    head = [f"**{len(done)} of {plural(counted, 'task')} done**{f', for ${cost:.2f}' * bool(cost)}."]
    # A squash may drop the commits' messages, and with them the words that close the issues.
    head += [f"Closes #{number}." for number in sorted({n for task in done for n in task.closes})]
    opening, closing = " ".join(head) + "\n\n### Done\n\n", _about_left(left, safe)
    lines = [_line(task, safe) for task in done]
    details = [_details(task, safe) for task in done]
    cut = "\n\nThere is no room here for all of it. The commits' messages have the rest."
    over = len(opening + closing) + sum(map(len, lines + details)) - room
    if over > 0:
        closing, over = cut + closing, over + len(cut)
    for texts in (details, lines):
        for place, text in enumerate(texts):
            if over > 0:
                texts[place], over = "", over - len(text)
    if over > 0:
        return head[0]
    return opening + "".join(map(str.__add__, lines, details)).rstrip() + closing


def _line(task: Done, safe: Safe) -> str:
    flagged = " **Flagged.**" * bool(task.flags)
    return f"- [x] {safe(one_line(f'{task.name}: {task.title}'))} ({task.commit[:12]}){flagged}\n"


def _details(task: Done, safe: Safe) -> str:
    facts = [
        *(f"**Flag:** {safe(flag)}" for flag in task.flags),
        *(f"Decision: {safe(decision)}" for decision in task.decisions),
        *(f"Check {safe(result)}: {safe(command)}" for command, result in task.checks),
        *([f"Cost: ${task.cost:.2f}"] if task.cost else []),
    ]
    lines = [*quoted(safe(task.summary)).splitlines(), *(f"- {one_line(fact, 1500)}" for fact in facts)]
    return "".join(f"  {line}\n" for line in lines)


def _about_left(left: Sequence[Left], safe: Safe) -> str:
    lines = []
    for task in left[:MOST_LEFT]:
        state = "" if task.state == "open" else f" (**{task.state}**) {one_line(safe(task.reason))}"
        lines.append(f"- [ ] {safe(one_line(f'{task.name}: {task.title}'))}{state}".rstrip())
    if left[MOST_LEFT:]:
        lines.append(f"- and {plural(len(left) - MOST_LEFT, 'more task')}")
    return "\n\n### Left\n\n" + "\n".join(lines) if lines else ""


def quoted(text: str) -> str:
    """A fence or a heading in it reaches no further than the quote does."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
