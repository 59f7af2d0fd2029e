"""What a task's sessions have left so far, and how one more is added."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from forge_supervisor.context.coverage import Span, merge_spans
from forge_supervisor.context.failures import failing_tests, failure_excerpt
from forge_supervisor.context.handoff import commands, staleness
from forge_supervisor.context.handoff.readings import Reading, latest, readings_in
from forge_supervisor.context.markers import first_sentences, last_sentences, prose, remarks
from forge_supervisor.context.transcript import Message
from forge_supervisor.text import clip, one_line

MOST_ITEMS = 60
MOST_STEPS = 12
MOST_FAILED = 4
MOST_PROGRESS = 3
PROGRESS_CHARACTERS = 600
LAST_WORD_CHARACTERS = 2000
"""A session's closing message is its account of the work, with the files and lines that it found."""


@dataclass(frozen=True)
class Step:
    """A tool call, with what it gave."""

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
    recent: list[Reading] = field(default_factory=list)
    """The ranges for the working set, oldest first."""
    changed: list[str] = field(default_factory=list)
    test_status: str = ""
    test_output: str = ""
    failing: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """The failure lines of each command whose last run failed, oldest first."""
    next_steps: list[str] = field(default_factory=list)
    trail: list[Step] = field(default_factory=list)
    summary: str = ""
    """A model's shorter form of the sections. It stands in for them until the next session adds to them."""

    def after_session(self, whole: Sequence[Message], pruned: Sequence[Message]) -> "Handoff":
        """Add a session. Facts come from the `whole` transcript, and its story from the `pruned` one."""
        updated = self
        for message in whole:
            updated = updated._after(message)
        return replace(
            updated,
            summary="",
            progress=staleness.current(_joined(updated.progress, _progress(pruned))),
            decisions=_joined(self.decisions, remarks(whole, "Decision")),
            notes=staleness.current(updated.notes),
            lessons=_joined(self.lessons, remarks(whole, "Lesson")),
            next_steps=_next_steps(whole) or self.next_steps,
            read=_read(self.read, whole),
            recent=latest(self.recent, whole),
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

    def with_checks_passed(self, checks: Collection[str]) -> "Handoff":
        settled = {commands.gist(check) for check in checks}
        failed = {
            command: lines
            for command, lines in self.failed.items()
            if command not in settled and not commands.runs_tests(command)
        }
        return replace(self, test_status="All checks passed.", test_output="", failing=[], failed=failed)

    def _after(self, message: Message) -> "Handoff":
        """Notes and runs are taken in their order, since a run can overtake a note."""
        if noted := remarks([message], "Note"):
            return replace(self, notes=_joined([old for old in self.notes if old not in noted], noted))
        call = message.did("shell")
        if call is None or message.discarded:
            return self
        command = commands.work_in(call.target)
        # A pointer to an earlier output says no more than that output did.
        if not command or (message.repeat and (message.failed or commands.runs_tests(command))):
            return self
        if not commands.runs_tests(command):
            return self._with_run(command, message.text if message.failed else "")
        if not message.text:
            return self
        tested = self.with_tests(command, not message.failed, message.text, conclusive=False)
        tested = tested._with_run(command, tested.test_output)
        if tested.test_output or tested.failing:
            return tested
        return replace(
            tested,
            notes=staleness.after_passing_tests(self.notes),
            progress=staleness.after_passing_tests(self.progress),
        )

    def _with_run(self, command: str, failure: str) -> "Handoff":
        key = commands.gist(command)
        failed = {other: lines for other, lines in self.failed.items() if other != key}
        if lines := failure_excerpt(failure):
            failed[key] = lines
        return replace(self, failed=dict(list(failed.items())[-MOST_FAILED:]))


def _joined(old: list[str], new: Iterable[str]) -> list[str]:
    items = list(dict.fromkeys([*old, *new]))
    # Where something must go, it is the middle: the first decisions are the ones that the rest rely on.
    return items if len(items) <= MOST_ITEMS else items[: MOST_ITEMS // 2] + items[-MOST_ITEMS // 2 :]


def _progress(messages: Sequence[Message]) -> list[str]:
    """The session's last remarks. Some models make all of them in thinking blocks."""
    said = []
    for message in messages:
        text = prose(message.text) if message.role in ("say", "think") else ""
        if message.role == "think":
            # Reasoning ends with its conclusion.
            said.append(last_sentences(text, PROGRESS_CHARACTERS))
        elif message is messages[-1]:
            said.append(first_sentences(text, LAST_WORD_CHARACTERS))
        else:
            said.append(first_sentences(text, PROGRESS_CHARACTERS))
    kept = [text for text in said if text][-MOST_PROGRESS:]
    # A full account makes the remarks on the way to it needless, and they may be out of date.
    while len(kept) > 1 and sum(map(len, kept)) > PROGRESS_CHARACTERS:
        del kept[0]
    return kept


def _next_steps(messages: Sequence[Message]) -> list[str]:
    """A step that the model only thought of, and then went on to edit, is behind it."""
    edited = max((at for at, message in enumerate(messages) if message.did("write", "edit")), default=0)
    standing = [message for at, message in enumerate(messages) if message.role != "think" or at >= edited]
    return remarks(standing, "Next")[-MOST_STEPS:]


def _read(earlier: dict[str, list[Span]], messages: Sequence[Message]) -> dict[str, list[Span]]:
    read = dict(earlier)
    for message in messages:
        for reading in readings_in(message):
            spans = [] if reading.last is None else [(reading.first, reading.last - message.lines_cut)]
            read[reading.path] = merge_spans([*read.pop(reading.path, []), *spans])
    return dict(list(read.items())[-MOST_ITEMS:])


def _step(message: Message) -> Step | None:
    call = message.call
    if call is None:
        return None
    target = commands.work_in(call.target) if call.kind == "shell" else call.target
    if not target:
        return None
    verb = {"shell": "ran", "read": "read", "write": "wrote", "edit": "edited"}.get(call.kind, call.tool)
    line = f"{verb} `{one_line(target, 140)}`" + (" (failed)" if message.failed else "")
    # A failed command's lines are under the test status, and a file's are in the working set.
    if message.failed:
        told_elsewhere = call.kind == "shell"
    else:
        told_elsewhere = call.kind in ("write", "edit") or bool(readings_in(message))
    return Step(line, "" if told_elsewhere else clip(message.text.strip(), 4000))
