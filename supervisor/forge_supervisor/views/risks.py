"""Why a finished task deserves a look, and the order in which to look."""

from collections.abc import Sequence

from forge_supervisor.text import plural
from forge_supervisor.views.shapes import File, Finished, Flag, Risk

LARGE_LINES = 300
LARGE_FILES = 10
GRAVEST_FIRST = ("flagged", "no_check", "failing_tests", "changed_tests")


def lines_in(files: Sequence[File]) -> int:
    return sum((file["added"] or 0) + (file["removed"] or 0) for file in files)


def risks(
    flags: Sequence[Flag],
    files: Sequence[File],
    tests: Sequence[File],
    decisions: int,
    *,
    checked: bool,
    failing: int,
) -> list[Risk]:
    """`tests` are those of `files` that hold tests. `failing` counts the tests that were allowed to fail."""
    lines, removed = lines_in(files), sum(file["removed"] or 0 for file in tests)
    found: list[Risk] = []
    if flags:
        found.append({"kind": "flagged", "text": plural(len(flags), "flag")})
    if not checked:
        found.append({"kind": "no_check", "text": "no check"})
    if failing:
        found.append({"kind": "failing_tests", "text": f"{plural(failing, 'test')} still failing"})
    if tests:
        text = f"changed {plural(len(tests), 'test file')}"
        found.append(
            {"kind": "changed_tests", "text": text + f" ({plural(removed, 'line')} out)" * bool(removed)}
        )
    if decisions:
        found.append({"kind": "decisions", "text": plural(decisions, "decision")})
    if lines >= LARGE_LINES or len(files) >= LARGE_FILES:
        size = plural(lines, "line") if lines >= LARGE_LINES else plural(len(files), "file")
        found.append({"kind": "size", "text": f"large: {size}"})
    return found


def urgency(task: Finished) -> tuple[int, ...]:
    """Greater for what should be looked at sooner. One kind of risk outweighs all the lesser ones."""
    kinds, files = {risk["kind"] for risk in task["risks"]}, task["files"]
    grave = (kind in kinds for kind in GRAVEST_FIRST)
    return not task["seen"], *grave, len(task["decisions"]), lines_in(files), len(files)
