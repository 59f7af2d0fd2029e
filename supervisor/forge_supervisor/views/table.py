"""Plain aligned columns, which read the same on a terminal and in a pipe."""

from collections.abc import Sequence

from forge_supervisor.text import one_line


def _cell(value: object) -> str:
    match value:
        case True:
            return "yes"
        case None | False:
            return "-"
        case float():
            return f"${value:,.2f}"
        case int():
            return f"{value:,}"
    return one_line(str(value), 36)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]], gap: str = "  ") -> str:
    """Numbers are set to the right, and a float is dollars."""
    numeric = [any(type(row[at]) in (int, float) for row in rows) for at in range(len(headings))]
    cells = [list(headings), *(list(map(_cell, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = [
        [c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric, strict=True)]
        for row in cells
    ]
    return "\n".join(gap.join(row).rstrip() for row in aligned)
