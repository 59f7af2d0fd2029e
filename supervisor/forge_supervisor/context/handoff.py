"""The handoff: fixed sections that each session updates, and that code fills whatever the model said."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from forge_supervisor.context.coverage import Span, catted, merge_spans
from forge_supervisor.context.failures import failing_tests
from forge_supervisor.context.markers import prose, remarks
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Message
from forge_supervisor.context.trim import fit, newest, opening
from forge_supervisor.text import clip, one_line, some

TEST_COMMAND = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:uv|poetry|pipenv|bundle) (?:run|exec) |\bnpx |\btimeout \d+ )(?:\w+=\S* )*(?:\S*/)?"
    r"(?:py\.?test|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|python[\d.]* -m (?:pytest|unittest)"
    r"|(?:go|cargo|dotnet|mvn|gradlew?|mix|swift|deno|bun) test|cargo nextest|node --test"
    r"|(?:npm|yarn|pnpm)(?: run)? test|(?:make|just) (?:test|check))\b",
    re.MULTILINE,
)
MOST_ITEMS = 60
MOST_STEPS = 12


@dataclass(frozen=True)
class Step:
    """A tool call of the last session, with what it gave."""

    line: str
    result: str = ""


@dataclass(frozen=True)
class Handoff:
    why: str = ""
    """Why the last session did not finish the task."""
    progress: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    read: dict[str, list[Span]] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    test_status: str = ""
    test_output: str = ""
    failing: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    trail: list[Step] = field(default_factory=list)
    summary: str = ""
    """A model's shorter form of the sections. It stands in for them until the next session adds to them."""

    def after_session(self, whole: Sequence[Message], pruned: Sequence[Message]) -> "Handoff":
        """Add a session. Facts come from the `whole` transcript, and the trail from the `pruned` one."""
        said = [one_line(clip(text, 600), 620) for m in whole if m.role == "say" and (text := prose(m.text))]
        read = {path: list(spans) for path, spans in self.read.items()}
        updated = self
        for message in whole:
            if (call := message.did("read")) and message.first_line is not None and message.line_count:
                span = (message.first_line, message.first_line + message.line_count - 1)
                read[call.target] = merge_spans([*read.pop(call.target, []), span])
            elif (call := message.did("shell")) and (path := catted(call.target)) and not message.failed:
                read.setdefault(path, [])
            elif (
                call
                and TEST_COMMAND.search(call.target)
                and message.text
                and not (message.repeat or message.discarded)
            ):
                updated = updated.with_tests(call.target, not message.failed, message.text, conclusive=False)
        return replace(
            updated,
            summary="",
            progress=_joined(self.progress, said[-3:]),
            decisions=_joined(self.decisions, remarks(whole, "Decision")),
            notes=_joined(self.notes, remarks(whole, "Note")),
            lessons=_joined(self.lessons, remarks(whole, "Lesson")),
            next_steps=remarks(whole, "Next")[-MOST_STEPS:] or self.next_steps,
            read=dict(list(read.items())[-MOST_ITEMS:]),
            trail=[step for message in pruned if (step := _step(message))][-MOST_STEPS:] or self.trail,
        )

    def with_tests(self, command: str, passed: bool, output: str, *, conclusive: bool) -> "Handoff":
        """Only a `conclusive` run clears a failing test, since the agent may have run just a few."""
        names = failing_tests(output)
        carried = [] if conclusive else [name for name in self.failing if not (passed and name in command)]
        passed = passed and (conclusive or not names)
        return replace(
            self,
            test_status=f"`{one_line(command, 160)}` {'passed' if passed else 'failed'}.",
            test_output="" if passed else clip(output, 200_000),
            failing=[] if passed and conclusive else _joined(carried, names),
        )


def _joined(old: list[str], new: Iterable[str]) -> list[str]:
    items = list(dict.fromkeys([*old, *new]))
    # Where something must go, it is the middle: the first decisions are the ones that the rest rely on.
    return items if len(items) <= MOST_ITEMS else items[: MOST_ITEMS // 2] + items[-MOST_ITEMS // 2 :]


def _step(message: Message) -> Step | None:
    if message.role == "think":
        return Step(f"thought: {one_line(message.text, 2000)}")
    if (call := message.call) is None:
        return None
    verb = {"shell": "ran", "read": "read", "write": "wrote", "edit": "edited"}.get(call.kind, call.tool)
    line = f"{verb} `{one_line(call.target, 140)}`" + (" (failed)" if message.failed else "")
    quiet = call.kind in ("write", "edit") and not message.failed
    return Step(line, "" if quiet else clip(message.text.strip(), 4000))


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
        "Noted facts": handoff.notes + handoff.lessons,
        "Files": files + ([f"Read: {'; '.join(read)}"] if read else []),
        "Test status": tests + ([f"Failing: {some(handoff.failing, 20)}"] if handoff.failing else []),
        "Next steps": handoff.next_steps or [_default_step(handoff)],
    }


def _default_step(handoff: Handoff) -> str:
    if handoff.test_output:
        return "Mend the failure above, then finish the task."
    return "Carry on from the changed files." if handoff.changed else "Carry on from the last steps."


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def _assemble(why: str, sections: dict[str, list[str]], output: str = "", trail: str = "") -> str:
    parts = [why] if why else []
    for title, items in sections.items():
        if title == "Next steps" and trail:
            parts.append(f"### Last steps\n{trail}")
        if items:
            below = f"\n{_fenced(output)}" if title == "Test status" and output else ""
            parts.append("\n".join([f"### {title}", *(f"- {item}" for item in items)]) + below)
    return "\n\n".join(parts)


def must_survive(handoff: Handoff) -> list[str]:
    """What a summary has to hold, word for word."""
    facts = [*handoff.changed, *handoff.failing, *handoff.notes, *handoff.decisions]
    return [" ".join(fact.split()).rstrip(".") for fact in facts]


def overflows(handoff: Handoff, budget: int, count: Counter) -> bool:
    return count(_assemble(handoff.why, essentials(handoff))) > budget


def render(handoff: Handoff, budget: int, count: Counter) -> str:
    """The handoff within about `budget` tokens. What matters least gives way first."""
    sections = essentials(handoff)
    why = opening(handoff.why, budget // 3, count)
    if handoff.summary:
        left = budget - count(why + handoff.summary)
        output = (
            _fenced(fit(handoff.test_output.strip(), left, count))
            if handoff.test_output and left > 50
            else ""
        )
        return "\n\n".join(filter(None, [why, handoff.summary, output]))
    # A failure's output is what the next session most needs, so room is kept for some of it.
    reserved = min(count.up_to(handoff.test_output, budget), budget // 4)
    for title in ("Progress", "Files", "Next steps", "Decisions", "Noted facts", "Test status"):
        if (excess := count(_assemble(why, sections)) + reserved - budget) <= 0:
            break
        items = sections[title]
        room = max(budget // 12, sum(count(item) + 2 for item in items) - excess)
        kept = newest(items, room, count) if title == "Progress" else newest(items[::-1], room, count)[::-1]
        sections[title] = kept or [opening(item, room, count) for item in items[:1]]
    left = budget - count(_assemble(why, sections))
    output = fit(handoff.test_output.strip(), max(reserved, left * 2 // 3), count)
    trail = _trail(handoff.trail, min(left - count(output) - 15, budget // 3), count)
    return _assemble(why, sections, output, trail)


def _trail(steps: list[Step], budget: int, count: Counter) -> str:
    """Newest first gets the room: each result may take half of what is left."""
    lines = newest([f"- {step.line}" for step in steps], budget * 2 // 3, count)
    budget -= sum(count(line) + 1 for line in lines)
    for back in range(1, len(lines) + 1):
        if (result := steps[-back].result) and budget > 160:
            shown = _fenced(fit(result, budget // 2, count))
            lines[-back] += f"\n{shown}"
            budget -= count(shown)
    return "\n".join(lines)
