"""What a record says: the text that an agent is given, and the fingerprint by which an edit is told."""

import json
import re

from forge_supervisor.plan import ids
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Entry, strings
from forge_supervisor.plan.records.tree import Record

# Task Master's way of adding an agent's notes to a task's details.
_ADDED_NOTES = re.compile(
    r"\s*+<info added on [^>\n]{0,40}>.*?(?:</info added on [^>\n]{0,40}>|\Z)", re.DOTALL
)


def listed(entry: Entry, keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(text for key in keys for text in strings(entry.get(key)))


def _describe(entry: Entry, keys: list[str]) -> str:
    parts = []
    for key in keys:
        if texts := strings(entry[key]):
            gap = "\n- " if isinstance(entry[key], list) else " "
            parts.append(f"{''.join(strings(key))}:{gap}{gap.join(texts)}")
    return "\n".join(parts)


def own_text(record: Record) -> str:
    hidden = (record.status_key, "priority", *record.child_keys)
    # Links by number are of no use to a session, which sees no other task.
    links = words.keys(record.entry, words.DEPENDS)
    keys = [key for key in record.entry if key not in (*hidden, *links) and not words.is_stamp(key)]
    text = _describe(record.entry, keys)
    return text if record.node.title in text else f"{record.node.title}\n{text}".strip()


def whole_text(record: Record) -> str:
    """With its subtasks, and the status of each that is not to be done now."""
    parts = [own_text(record)]
    for step in list(record.walk())[1:]:
        aside = "" if step.node.state == "open" else f" ({step.status}: leave it as it is)"
        parts.append(f"Subtask {step.node.id or ''}".rstrip() + f"{aside}\n{own_text(step)}")
    return "\n\n".join(parts)


def lasting_text(record: Record) -> str:
    """Without what changes as it is worked on."""
    keys = sorted(
        key for key in record.entry if not words.is_bookkeeping(key) and key not in record.child_keys
    )
    return _ADDED_NOTES.sub("", _describe(record.entry, keys))


def story_text(story: Entry) -> str:
    return _describe(story, [key for key in story if key not in ("passes", "priority")])


def story_fingerprint(story: Entry) -> str:
    """Ledgers hold these, so what goes into one must not change: in it, 1.50 is 1.5."""
    story = json.loads(json.dumps(story))
    return ids.digest(_describe(story, sorted(story.keys() - {"passes", "priority", "notes"})))
