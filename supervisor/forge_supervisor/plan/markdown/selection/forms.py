"""Where a file keeps its tasks: in boxes, in headings or in a table.

The choice goes by how many there are of each, and never by how many are done, so that no tick changes it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from forge_supervisor.errors import NoTasksError, PlanError

Form = Literal["boxes", "headings", "table"]

_NOUNS: dict[Form, tuple[str, str]] = {
    "boxes": ("box", "boxes"),
    "headings": ("heading", "headings"),
    "table": ("table row", "table rows"),
}


def outnumbers(rivals: int, usual: int) -> bool:
    """Only by a margin, so that adding a task or two does not change how a file is read."""
    return rivals > 0 and rivals >= 2 * usual


def named(path: Path, name: str | None) -> Form | None:
    form = next((form for form in _NOUNS if form == name), None)
    if name is not None and form is None:
        raise PlanError(
            f"{path} cannot be read as {name!r}.", f"For markdown, choose one of {', '.join(_NOUNS)}."
        )
    return form


def noun(form: Form) -> str:
    return _NOUNS[form][1]


def how_to_choose(form: Form) -> str:
    return f"`--read-as {form}` or `read_as: {form}`"


def ambiguity(taken: Form, counts: Mapping[Form, int]) -> str:
    def counted(form: Form) -> str:
        return f"{counts[form]} {_NOUNS[form][counts[form] != 1]}"

    others = [form for form in counts if form != taken and counts[form]]
    if not others:
        return ""
    instead = ", or ".join(f"its {counted(form)} with {how_to_choose(form)}" for form in others)
    return f"The tasks were read from this file's {noun(taken)}; you can choose {instead}."


def nothing_there(path: Path, form: Form) -> NoTasksError:
    return NoTasksError(
        f"{path} has no {noun(form)} that could be tasks.",
        f"Leave out {how_to_choose(form)}, or choose another of {', '.join(_NOUNS)}.",
    )
