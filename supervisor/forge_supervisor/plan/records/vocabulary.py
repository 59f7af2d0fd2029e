"""The words that planning tools, and people, use in their records. Keys are compared as `plain` gives them."""

import functools
import re
import unicodedata
from typing import Literal

from forge_supervisor.plan.records.document import Entry

Meaning = Literal["open", "started", "done", "review", "blocked", "optional", "dropped"]

TASK_LISTS = (
    "userstories",
    "developmentstatus",
    "tasks",
    "stories",
    "features",
    "issues",
    "items",
    "todos",
    "backlog",
)
GROUP_LISTS = ("epics", "phases", "milestones", "sprints", "categories", "modules", "sections", "groups")
LISTS = ("subtasks", "children", "subfeatures", *TASK_LISTS, *GROUP_LISTS)
# From here on, the earlier word is preferred.
FLAGS = ("passes", "completed", "done", "complete", "passed", "passing", "pass", "isdone", "iscompleted")
FLAGS_AND_STATUSES = (*FLAGS, "status", "state", "implemented", "finished", "checked")
IDS = ("id", "taskid", "storyid", "featureid", "key")
TITLES = ("title", "name", "task", "feature", "summary", "subject", "description", "story", "content", "text")
DEPENDS = ("dependson", "depends", "dependencies", "deps", "blockedby")
ACCEPTANCE = ("acceptancecriteria", "acceptance", "criteria", "successcriteria", "steps", "teststrategy")
CHECKS = ("verify", "verifycommand", "verificationcommand", "testcommand")
FILES = ("files", "file", "targetfiles")
ISSUE = ("issue",)
OPTIONAL = ("optional",)
PARALLEL = ("parallelgroup",)
BLOCKING_LINKS = ("blocks", "conditional-blocks", "waits-for")

_MEANINGS: dict[Meaning, str] = {
    "open": """false no 0 open pending todo new ready readyfordev backlog notstarted planned draft drafted
        queued failing failed fail incomplete notdone notimplemented reopened specready pendiente 待办 未开始
        未完成 ⬜ ❌""",
    "started": "inprogress doing started active wip partial hooked contexted 进行中 🚧 🔄",
    "done": """true yes 1 done completed complete closed finished passing passed pass passes implemented
        resolved verified merged shipped hecho completado 完成 已完成 ✅""",
    "review": "review inreview needsreview readyforreview readyforqa codereview",
    "blocked": "blocked onhold waiting paused",
    "optional": "deferred optional postponed later future icebox someday",
    "dropped": """cancelled canceled wontfix wontdo skipped dropped removed obsolete superseded duplicate
        rejected deprecated abandoned descoped tombstone pinned""",
}
_MEANING_OF = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}
# What a file that has no finished task yet would call one.
DONE_AFTER = {"failing": "passing", "no": "yes", "incomplete": "complete", "notimplemented": "implemented"}
_PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3}
_PRIORITIES |= {"must": 1, "musthave": 1, "should": 2, "shouldhave": 2, "could": 3, "couldhave": 3}
_STAMP = re.compile(
    r"(?:last)?(?:created|updated|modified|started|closed|completed|verified|tested)(?:at|on|by|date)?"
    r"|contenthash|(?:comment|dependent|dependency)count"
)
_REMARK = re.compile(
    r"priority|.*notes?|comments?|evidence|learnings|assignee|owner|closereason|attempts|commit|progress"
)


@functools.lru_cache(maxsize=4096)
def plain(word: str) -> str:
    """`dependsOn` is `depends_on`, and "✅ In Progress" is `in-progress`."""
    word = unicodedata.normalize("NFKC", word)
    return re.sub(r"[\W_]+", "", word.lower()) or word.strip()


def meaning(status: object) -> Meaning | None:
    if status is None or status == "":
        return "open"
    return _MEANING_OF.get(plain(str(status))) if isinstance(status, str | int) else None


def keys(entry: Entry, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The entry's own spellings of the wanted keys, the preferred first."""
    return _spellings(tuple(entry), wanted)


def title_keys(entry: Entry) -> tuple[str, ...]:
    """Failing a usual key, any that holds some text."""
    return keys(entry, TITLES) or tuple(
        key for key, value in entry.items() if isinstance(value, str) and not is_bookkeeping(key)
    )


@functools.lru_cache(maxsize=1024)
def _spellings(have: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    found = [key for key in have if plain(key) in wanted]
    return tuple(sorted(found, key=lambda key: wanted.index(plain(key))))


@functools.lru_cache(maxsize=1024)
def is_stamp(key: str) -> bool:
    return bool(_STAMP.fullmatch(plain(key)))


@functools.lru_cache(maxsize=1024)
def is_bookkeeping(key: str) -> bool:
    """Agents and tools write to these as they work, which is no edit of the task."""
    return plain(key) in FLAGS_AND_STATUSES or is_stamp(key) or bool(_REMARK.fullmatch(plain(key)))


def priority(value: object) -> float | None:
    """Lowest first."""
    text = str(value)
    number = re.search(r"-?\d+(?:\.\d+)?", text)
    return float(number[0]) if number else _PRIORITIES.get(plain(text))
