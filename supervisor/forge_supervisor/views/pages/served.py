"""The served pages, one function each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forge_supervisor.views.pages.diff import read_diff
from forge_supervisor.views.pages.rendering import render, task_url
from forge_supervisor.views.shapes import Finished, Need, Shown

Data = Mapping[str, Any]

NEEDS_A_PAGE = 25
TASKS_A_PAGE = 100
QUEUE_SHOWN = 40


@dataclass(frozen=True)
class Notice:
    """What came of the last action."""

    text: str
    ok: bool = True


@dataclass(frozen=True)
class Frame:
    """What every page shows around its own part."""

    status: Data
    notice: Notice | None = None


@dataclass(frozen=True)
class Refusal:
    """An undo that was not done, because later tasks build on the task."""

    note: str
    dependants: Sequence[Data]


@dataclass(frozen=True)
class _Paged:
    entries: Sequence[Data]
    number: int
    last: int


def now(frame: Frame) -> str:
    return _page("now.html", frame, url="/")


def needs(frame: Frame, needed: Sequence[Need], page: int = 1) -> str:
    paged = _paged(needed, page, NEEDS_A_PAGE)
    return _page("needs.html", frame, url=_page_url("/needs", paged), paged=paged)


def tasks(frame: Frame, listed: Sequence[Data], page: int = 1) -> str:
    paged = _paged(listed, page, TASKS_A_PAGE)
    return _page("tasks.html", frame, url=_page_url("/tasks", paged), paged=paged)


def first_to_review(queue: Sequence[Finished]) -> str | None:
    return next((task["id"] for task in queue if not task["seen"]), None)


def review(
    frame: Frame, queue: Sequence[Finished], task: Shown | None, refused: Refusal | None = None
) -> str:
    """A task in any state, beside the finished ones. `queue` is in the order of review."""
    names = [entry["id"] for entry in queue]
    at = names.index(task["id"]) if task and task["id"] in names else None
    before, after = ([], queue) if at is None else (queue[:at], queue[at + 1 :])
    following = first_to_review([*after, *before])
    start = max(0, min(len(before) - QUEUE_SHOWN // 2, len(queue) - QUEUE_SHOWN))
    return _page(
        "review.html",
        frame,
        url=task_url(task["id"]) if task else "/review",
        task=task,
        diff=read_diff(task.get("diff", [])) if task else None,
        refused=refused,
        queue=queue,
        nearby=queue[start : start + QUEUE_SHOWN],
        unseen=sum(not entry["seen"] for entry in queue),
        previous=before[-1] if before else None,
        next=after[0] if after else None,
        onward=task_url(following) if following else "/review",
    )


def error(title: str, message: str, fix: str = "", typed: str = "") -> str:
    """`typed` is what a refused form held, so that it is not lost."""
    return render("error.html", title=title, message=message, fix=fix, typed=typed)


def _page(template: str, frame: Frame, **values: Any) -> str:
    return render(template, status=frame.status, notice=frame.notice, **values)


def _paged(entries: Sequence[Data], number: int, size: int) -> _Paged:
    last = max(1, math.ceil(len(entries) / size))
    number = min(max(1, number), last)
    return _Paged(entries[(number - 1) * size : number * size], number, last)


def _page_url(path: str, paged: _Paged) -> str:
    return path if paged.number == 1 else f"{path}?page={paged.number}"
