"""Which of a file's boxes, headings and rows make up its plan."""

from dataclasses import dataclass, field

from forge_supervisor.plan.markdown.marks.tables import PLACE, Table
from forge_supervisor.plan.markdown.selection import forms
from forge_supervisor.plan.markdown.selection.forms import Form
from forge_supervisor.plan.markdown.selection.survey import TRACKER, Survey
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax.outline import Heading

Series = list[Heading]
_TASKS = 2


@dataclass
class Chosen:
    form: Form = "boxes"
    series: list[Series] = field(default_factory=list)
    rows: list[Node] = field(default_factory=list)
    """Those that are tasks themselves, and do not only track one."""
    left_out: list[Node] = field(default_factory=list)
    """The headings and tables of a reading that was not taken."""
    keeps_boxes: bool = False
    """Boxes are tasks here, so that a heading with neither box nor status is not."""
    counts: dict[Form, int] = field(default_factory=dict)
    """How many tasks each reading has, where there is more than one."""


def above(heading: Heading | None) -> list[Heading]:
    """With itself, innermost first."""
    return [heading, *above(heading.parent)] if heading else []


def _own_rows(survey: Survey, tables: list[Table]) -> list[Node]:
    return [row for table in tables for row in table.nodes if row not in survey.joined]


def _only_tracks(survey: Survey, table: Table) -> bool:
    return 2 * len(_own_rows(survey, [table])) <= len(table.nodes)


def _likeliest(tables: list[Table]) -> list[Table]:
    return [table for table in tables if table.lists_tasks] or tables


def _as_table(survey: Survey, chosen: Chosen, tables: list[Table]) -> None:
    around = {heading for table in tables for heading in above(table.heading)}
    named = {survey.joined.get(row) for table in tables for row in table.nodes}
    nodes = survey.headings.nodes
    everything, chosen.series = chosen.series, []
    for series in everything:
        kept = [heading for heading in series if heading in around or nodes[heading] in named]
        chosen.series += [kept] if kept else []
        chosen.left_out += [nodes[heading] for heading in set(series) - set(kept)]
    chosen.form, chosen.rows = "table", _own_rows(survey, tables)


def _weigh_tables(survey: Survey, chosen: Chosen, boxes: list[Node], read_as: Form | None) -> None:
    tracking = [table for table in survey.tables if _only_tracks(survey, table)]
    rivals = _likeliest([table for table in survey.tables if table not in tracking])
    for table in tracking:
        # A table that sums up the boxes adds no task to them.
        named = {survey.joined[row].kind for row in table.nodes if row in survey.joined}
        chosen.rows += _own_rows(survey, [table]) if table.lists_tasks and "box" not in named else []
    around = {heading for table in rivals for heading in above(table.heading)}
    usual = sum(not survey.is_stray(box) for box in boxes)
    usual += sum(heading not in around for series in chosen.series for heading in series)
    rows = sum(len(table.nodes) for table in rivals)
    # A table of features or risks is the plan only where nothing else is.
    in_earnest = any(table.lists_tasks for table in rivals) or (
        not usual and forms.outnumbers(rows, len(survey.boxes))
    )
    wins = read_as is None and in_earnest and forms.outnumbers(rows, usual)
    if read_as == "table" or wins:
        _as_table(survey, chosen, [*rivals, *tracking])
        chosen.counts |= {
            "table": rows,
            "boxes": len(boxes or survey.loose),
            "headings": len(chosen.left_out),
        }
    elif in_earnest or rows > usual:
        chosen.counts["table"] = rows
        chosen.left_out += [table.nodes[0] for table in rivals]


def _holds_nothing(survey: Survey, chosen: Chosen) -> list[Series]:
    """A series that stands over boxes, rows or tasks, or is tracked by boxes, is part of their plan. These
    are the others."""
    headings = survey.headings
    work = [heading for series in chosen.series for heading in series]
    tasks = set(filter(headings.is_task, work))
    holders = {heading for node in (*survey.boxes, *chosen.rows) for heading in above(node.heading)}
    holders |= {outer for heading in tasks for outer in above(heading.parent)} - tasks
    holders |= {heading for heading in work if TRACKER in headings.nodes[heading].statuses}
    return [series for series in chosen.series if holders.isdisjoint(series)]


def _rank(survey: Survey, series: Series) -> int:
    """How plainly its headings are tasks."""
    headings = survey.headings
    if any(map(headings.is_task, series)):
        return _TASKS
    return int(bool(headings.labels[series[0]].number) or PLACE in headings.nodes[series[0]].statuses)


def _weigh_headings(survey: Survey, chosen: Chosen, boxes: list[Node], read_as: Form | None) -> None:
    """Of the series that hold nothing, those that are most plainly tasks are a rival to the boxes."""
    work = {heading for series in chosen.series for heading in series}
    bare = [(series, _rank(survey, series)) for series in _holds_nothing(survey, chosen)]
    has_tasks = any(map(survey.headings.is_task, work))
    best = _TASKS if has_tasks else max((rank for _, rank in bare), default=0)
    rivals = [heading for series, rank in bare if rank == best for heading in series]
    count = sum(heading.parent not in survey.history for heading in rivals)
    marked = any(map(survey.has_status, rivals))

    beside = [box for box in survey.loose if work.isdisjoint(above(box.heading))]
    # Criteria under a heading that is work are its steps.
    free = [box for box in boxes if not survey.is_criterion(box) or work.isdisjoint(above(box.heading))]
    usual = sum(not survey.is_stray(box) for box in free)
    wins = not survey.boxes_only and forms.outnumbers(count, usual) and (marked or not usual)
    if read_as == "headings" or wins or (work and not free):
        chosen.form = "headings"
    chosen.keeps_boxes = chosen.form == "boxes" and bool(usual or survey.boxes_only or rivals)
    if count and (marked or wins) and (free or not has_tasks):
        chosen.counts |= {"headings": count, "boxes": len(free or beside)}

    # `Task` headings stay in any case, since each is reported as a log entry.
    lost = [series for series, rank in bare if rank != _TASKS and (rank != best or chosen.form == "boxes")]
    dropped = {heading for series in lost for heading in series}
    chosen.series = [series for series in chosen.series if series[0] not in dropped]
    chosen.left_out += [survey.headings.nodes[heading] for heading in filter(survey.has_status, dropped)]


def choose(survey: Survey, read_as: Form | None) -> Chosen:
    chosen = Chosen(series=survey.marked_series())
    if read_as == "headings" and not chosen.series:
        numbered = [series for series in survey.series if survey.headings.labels[series[0]].number]
        chosen.series = [series for series in numbered if len(series) == max(map(len, numbered))]
    boxes = [box for box in survey.loose if not (box.children or box.mark.odd or survey.is_aside(box))]
    _weigh_tables(survey, chosen, boxes, read_as)
    if chosen.form != "table":
        _weigh_headings(survey, chosen, boxes, read_as)
    return chosen
