"""Whether a box, heading or row is open, done or skipped, from all the marks that bear on it."""

from collections.abc import Iterable

from forge_supervisor.plan.markdown.selection import forms
from forge_supervisor.plan.nodes import Node


def _says_done(node: Node) -> bool:
    return any(mark.done for mark in node.marks if mark.text)


def _closes_what_it_holds(section: Node) -> bool:
    """Not where some of that has marks of its own, nor by an icon in front, which may be decoration."""
    if any(child.row == section.row for child in section.children):
        return True  # It is a task's own heading, from which steps for a person were taken out.
    in_earnest = any(mark.done for mark in section.marks if mark is not section.statuses.get("before"))
    beneath = list(section.walk())[1:]
    return in_earnest and not any(_says_done(each) for node in beneath for each in (node, *node.steps))


def _settle(node: Node, *, optional: bool) -> None:
    """A parent's tick does not speak for an optional child."""
    outer = node.parent.state if node.parent else "open"
    done = _says_done(node) and (node.kind != "section" or _closes_what_it_holds(node))
    if done or (outer == "done" and not node.optional):
        node.state = "done"
    elif outer == "skipped" or (node.optional and not optional) or any(m.withholds for m in node.marks):
        node.state = "skipped"


def settle(nodes: list[Node], *, optional: bool) -> None:
    settled: set[Node] = set()
    for node in nodes:
        for each in reversed([node, *node.ancestors()]):
            if each not in settled:
                settled.add(each)
                _settle(each, optional=optional)
    for node in nodes:
        steps = [step for step in node.steps if not step.mark.odd]
        if steps and not any(step.state == "open" for step in steps):
            node.state = "done"


def disagreement(task: Node) -> str:
    """Done wins, since work that is done twice does harm. But it is said."""
    for place, mark in task.statuses.items():
        if task.state == "done" and mark.text and not mark.done:
            where = place if " " in place or place == "table" else "heading"
            return f"taken as done, though its {where} (line {mark.row + 1}) does not say so"
    return ""


def ambiguity(headings: Iterable[Node]) -> str:
    for section in headings:
        if section.kind != "section" or not _says_done(section):
            continue
        unticked = [n for n in section.walk() if n.kind == "box" and not n.children and not n.mark.done]
        said = f"The heading on line {section.row + 1} is marked done, and its open boxes"
        if unticked and section.state == "done":
            return f"{said} are taken as done; to run them, use {forms.how_to_choose('boxes')}."
        if any(box.state == "open" for box in unticked):
            return f"{said} will run; to go by the headings, use {forms.how_to_choose('headings')}."
    return ""
