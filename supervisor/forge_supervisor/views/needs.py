"""What waits for a person, each with the command that settles it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from forge_supervisor.store.standing import FOR_A_PERSON, what_to_type
from forge_supervisor.views.shapes import Flag, Need
from forge_supervisor.views.tasks import TaskEntry

_ORDER = ("question", "blocked", "step", "flag")


def flag_text(flag: Flag) -> str:
    return f"{flag['type'].replace('_', ' ')}: {flag['evidence']}"


def needs(listed: Sequence[TaskEntry], flagged: Sequence[Mapping[str, Any]]) -> list[Need]:
    found = [_blocked(task) for task in listed if task["state"] == "blocked"]
    by_name = {task["id"]: task for task in listed}
    for each in flagged:
        name, task = each["id"], by_name.get(each["id"])
        verb = "accept" if task and task["state"] == "done" else "clear"
        found.append(
            {
                "kind": "flag",
                "id": name,
                "title": task["title"] if task else "",
                "text": "\n".join(map(flag_text, each["flags"])),
                "command": f"forge-supervisor {verb} {shlex.quote(name)}",
            }
        )
    return sorted(found, key=lambda need: _ORDER.index(need["kind"]))


def _blocked(task: TaskEntry) -> Need:
    reason, question = task["reason"], task.get("question")
    return {
        "kind": "question" if question else "step" if reason == FOR_A_PERSON else "blocked",
        "id": task["id"],
        "title": task["title"],
        "text": question or reason,
        "command": what_to_type(task["id"], reason, question),
    }
