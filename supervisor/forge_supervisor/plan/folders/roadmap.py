"""Keeping the boxes of GSD's ROADMAP.md true."""

import re
from collections.abc import Mapping

from forge_supervisor.plan.source import Draft, Source

_NUMBER = r"\d+[A-Za-z]?(?:\.\d+)*"
_PHASE_BOX = re.compile(rf"\s*[-*] \[([ xX])\] [*_\[]*Phase ({_NUMBER})\b")
_PLAN_BOX = re.compile(rf"\s*[-*] \[([ xX])\] [*_`\[]*(({_NUMBER})-\d+[a-z]?)\b")
_COMPLETED = re.compile(r" \(completed [\d-]+\)\s*$")


def numbers(name: str) -> tuple[tuple[int, str], ...]:
    """For comparing and sorting: `02.1` is `2.1`, and comes before `10`."""
    return tuple(
        (int(digits), letter.lower()) for digits, letter in re.findall(r"(\d{1,18})([A-Za-z]?)", name)
    )


def update(source: Source, phase: str, plans: Mapping[str, bool], today: str) -> bytes:
    """`plans` says which of the phase's PLANs are done. One that the roadmap lists and nobody wrote is not."""
    draft = Draft(source)
    done = {numbers(name): finished for name, finished in plans.items()}
    for row, line in enumerate(source.lines):
        if (box := _PLAN_BOX.match(line)) and numbers(box[3]) == numbers(phase):
            ticked = box[1] != " "
            if done.setdefault(numbers(box[2]), ticked) != ticked:
                draft.splice(row, *box.span(1), " " if ticked else "x")
    complete = all(done.values())
    for row, line in enumerate(source.lines):
        if (
            (box := _PHASE_BOX.match(line))
            and numbers(box[2]) == numbers(phase)
            and complete == (box[1] == " ")
        ):
            end = note.start() if (note := _COMPLETED.search(line)) else len(line)
            draft.splice(row, end, len(line), f" (completed {today})" if complete else "")
            draft.splice(row, *box.span(1), "x" if complete else " ")
    return draft.render()


def phases(source: Source) -> list[str]:
    """Those whose box is open."""
    return [box[2] for box in map(_PHASE_BOX.match, source.lines) if box and box[1] == " "]
