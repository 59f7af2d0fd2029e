"""Signs in a transcript that a session is losing its way."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.failures import failing_tests
from forge_supervisor.context.transcript import Message
from forge_supervisor.text import one_line, some

REPEATS = 2
STRAY_FILES = 5
SAME_FAILURES = 3
"""A second try of a failing command is how flaky ones are told apart. A third is a circle."""
_ONLY_LOOKS = re.compile(r"\s*(cat|ls|grep|rg|head|tail|pwd|wc|find|git (status|diff|log|show))\b[^>;&]*$")


def circles(messages: Sequence[Message]) -> list[str]:
    """Evidence of going A, B, A, or of running one failing command again and again with nothing changed."""
    found = [*_file_circles(messages), *_failure_circles(messages)]
    tries: dict[str, int] = {}
    for message in messages:
        if (call := message.did("shell")) and message.failed:
            tries[call.target] = tries.get(call.target, 0) + 1
            if tries[call.target] == SAME_FAILURES and "sleep" not in call.target:
                found.append(
                    f"`{one_line(call.target, 80)}` failed {SAME_FAILURES} times with nothing changed in between."
                )
        elif (call and not _ONLY_LOOKS.match(call.target)) or (
            message.did("write", "edit") and not message.failed
        ):
            tries.clear()
    return list(dict.fromkeys(found))


def _file_circles(messages: Sequence[Message]) -> list[str]:
    """The agent's own text comes back after it had replaced it. Taking out a debug line is no circle."""
    found = []
    written: dict[str, list[str]] = {}
    for at, message in enumerate(messages):
        if (call := message.did("write", "edit")) and call.after and not message.failed:
            if _undone_in_vain(messages, at):
                found.append(
                    f"{call.target} was changed and changed back, and the same command failed both ways."
                )
            earlier = written.setdefault(call.target, [])
            undoes = call.kind == "write" or (call.before in earlier and call.after not in call.before)
            if undoes and call.after in earlier and earlier[-1] != call.after:
                found.append(f"{call.target} was changed, changed again, and changed back.")
            earlier.append(call.after)
    return found


def _undone_in_vain(messages: Sequence[Message], at: int) -> bool:
    """Taking back an edit that broke something is sound. Not so if that only trades one failure for another."""
    steps = [message for message in messages[: at + 1] if message.did("edit", "shell")][-3:]
    steps += [message for message in messages[at + 1 :] if message.did("edit", "shell")][:1]
    calls = [step.call for step in steps if step.call]
    outcomes = [(call.kind, step.failed) for call, step in zip(calls, steps, strict=True)]
    if outcomes != [("edit", False), ("shell", True)] * 2:
        return False
    edit, run, undo, rerun = calls
    debugging = edit.before in edit.after and "\n" in edit.after.replace(edit.before, "", 1)
    return (undo.before, undo.after, rerun.target) == (edit.after, edit.before, run.target) and not debugging


def _failure_circles(messages: Sequence[Message]) -> list[str]:
    found = []
    runs: dict[str, list[list[str]]] = {}
    for message in messages:
        if (call := message.did("shell")) and message.failed:
            # A repeat's text is only a pointer, so its failures are those of the result that it repeats.
            original = message
            if message.repeat:
                original = next(m for m in messages if m.digest == message.digest)
            history = runs.setdefault(call.target, [])
            history.append(failing_tests(original.text))
            if back := came_back(history):
                found.append(f"{some(back, 3)} failed, gave way to another failure, and failed again.")
    return found


def came_back(history: Sequence[Sequence[str]]) -> list[str]:
    """The latest failures, if they are an earlier set that wholly different ones had replaced."""
    *earlier, latest = map(set, history)
    if latest not in earlier:
        return []
    since = earlier[earlier.index(latest) :]
    if any(other and other.isdisjoint(latest) for other in since):
        return sorted(latest)
    return []


def _file_touched(message: Message) -> str | None:
    if call := message.did("write", "edit"):
        return call.target
    return file_read(message)


def signs(messages: Sequence[Message], targets: Collection[str]) -> frozenset[str]:
    """Any of `circling`, `rereading` and `wandering`."""
    folders = {PurePosixPath(target).parent for target in targets}
    touched = list(filter(None, map(_file_touched, messages)))
    recent = list(dict.fromkeys(reversed(touched)))[:STRAY_FILES]
    found = {
        "circling": bool(circles(messages)),
        "rereading": sum(message.repeat for message in messages) >= REPEATS,
        "wandering": bool(folders)
        and len(recent) == STRAY_FILES
        and all(PurePosixPath(p).parent not in folders for p in recent),
    }
    return frozenset(sign for sign, present in found.items() if present)
