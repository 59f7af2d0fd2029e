"""What one session, task or epic passes on to the next."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from forge_supervisor.brief import Finished, Memory
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.memory.model import Entry, texts
from forge_supervisor.loop.sessions import notes
from forge_supervisor.plan import Epic, Plan, Task, declared_prerequisites, prerequisites
from forge_supervisor.plan.syntax import quotes
from forge_supervisor.store import Ledger, StateFolder, storing
from forge_supervisor.text import one_line, some

MOST_DEPENDENCIES = 8
MOST_TASKS, MOST_MODULES = 14, 12
SOURCE_BYTES = 200_000
_EXPORT = re.compile(
    r"^(?:(?:async )?def|class) ([A-Za-z]\w*)"
    r"|^export (?:default |abstract |async )*(?:function|class|const|interface|type|enum) (\w+)"
    r"|^(?:func|type) ([A-Z]\w*)"
    r"|^pub (?:async )?(?:fn|struct|enum|trait|type) (\w+)",
    re.MULTILINE,
)
_DEPENDS_IN_WORDS = re.compile(r"(?i)\b(?:depends on|after|requires|blocked by|builds on)\b([^)\n]{1,200})")
_NOTED_FILES = re.compile(r"^\s*- Files: (?!none$)(.+)$", re.MULTILINE)
_NOT_A_MODULE = re.compile(r"(^|[/_.])(tests?|spec)[/_.]|\.(md|txt|rst)$")


def _handoff_path(state: StateFolder, key: str, epic: str) -> Path:
    return state.for_plan(key, f"epic-{re.sub(r'[^A-Za-z0-9.]', '_', epic)}-handoff.md")


def _read(path: Path) -> str:
    with contextlib.suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(SOURCE_BYTES)
    return ""


def _stated_dependencies(plan: Plan, task: Task) -> list[str]:
    """On a `Depends:` line, or in passing, as in "(depends on T012, T013)"."""
    words = re.findall(r"\w+(?:[.-]\w+)*", " ".join(_DEPENDS_IN_WORDS.findall(quotes.own_words(task.block))))
    # A bare number is more often an amount: "after 3 attempts".
    in_words = [word for word in words if plan.get(word) and not word.isdigit()]
    declared = declared_prerequisites(plan)[task.id] if plan.states_order else ()
    return list(dict.fromkeys([*declared, *in_words]))


def _dependencies(ledger: Ledger, key: str, plan: Plan, task: Task) -> list[Finished]:
    """Of a task that only comes before it in the plan, all that matters is the files that it changed."""
    if plan.get(task.id) is None:
        return []
    stated = _stated_dependencies(plan, task)
    found = []
    for name in (stated or prerequisites(plan)[task.id])[-MOST_DEPENDENCIES:]:
        other, row = plan.get(name), ledger.task(key, name)
        if other is None or other.state != "done":
            continue
        files = row.files if row and row.state == "done" else []
        if stated:
            noted = [name for line in _NOTED_FILES.findall(other.block) for name in line.split(", ")]
            found.append(Finished(other.id, other.title, files or noted or other.targets))
        elif files:
            found.append(Finished(other.id, "", files))
    return found


def _epic_handoff(state: StateFolder, key: str, plan: Plan, epic: Epic) -> str:
    if epic.handoff is None:
        return _read(_handoff_path(state, key, epic.id))
    homes = (plan.root.resolve(), plan.path.parent.resolve())
    return _read(epic.handoff) if any(map(epic.handoff.resolve().is_relative_to, homes)) else ""


def recall(
    ledger: Ledger, state: StateFolder, key: str, plan: Plan, task: Task, remembered: Sequence[Entry]
) -> Memory:
    epic = plan.epics.get(task.epic or "")
    return Memory(
        lessons=texts(remembered, "lesson"),
        instructions=texts(remembered, "instruction"),
        decisions=texts(remembered, "decision"),
        epic_handoff=_epic_handoff(state, key, plan, epic) if epic else "",
        dependencies=_dependencies(ledger, key, plan, task),
        exchanges=notes.exchanges(notes.by_task(ledger, key, plan)[task.id]),
    )


def next_epic(plan: Plan, ended: str) -> Epic | None:
    """The first with open tasks after the one that ended, or failing that before it."""
    order = list(plan.epics)
    at = order.index(ended)
    waiting = {task.epic for task in plan.tasks if task.state == "open"}
    return next((plan.epics[epic] for epic in order[at + 1 :] + order[:at] if epic in waiting), None)


def write_epic_handoff(
    ledger: Ledger,
    state: StateFolder,
    key: str,
    plan: Plan,
    ended: str,
    prompts: Prompts,
    top: Path,
    budget: int | None,
) -> Path:
    following = next_epic(plan, ended)
    if following is not None and following.handoff is not None:
        return following.handoff
    done = ledger.finished(key, ended)
    files = list(dict.fromkeys(name for row in done for name in row.files))
    exports = {
        name: names
        for name in files[-200:]
        if not _NOT_A_MODULE.search(name)
        and (names := ["".join(g) for g in _EXPORT.findall(_read(top / name))])
    }
    tasks = [task for task in plan.tasks if following and task.epic == following.id and task.state == "open"]
    text = prompts.render(
        "epic_handoff",
        ended=plan.epics[ended],
        following=following,
        built=[
            f"{one_line(row.title, 80)} ({some(row.files, 2) or 'no files'})" for row in done[-MOST_TASKS:]
        ],
        imports=[f"{name}: {some(names, 6)}" for name, names in list(exports.items())[:MOST_MODULES]],
        mission=one_line(following.intro or following.title, 300) if following else "",
        budget=budget and f"{budget:,}",
        tasks=tasks,
    )
    path = _handoff_path(state, key, following.id if following else f"after-{ended}")
    with storing("an epic's handoff", path.parent):
        write_atomic(path, text.encode() + b"\n", durable=False)
    return path
