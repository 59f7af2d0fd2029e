"""The words and icons by which people say how far a task is, and the word that a file uses for done."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.plan.nodes import Mark

Meaning = Literal["open", "done", "withheld"]

LABEL = r"status|state|estado|statut|état|stato|situação|статус|状态|狀態|状態|ステータス|상태"
_DONE = (
    r"(?:(?:all|fully|code|implementation|already|100 ?%) )?(?:done|completed?|finished|implemented)"
    r"|closed|merged|shipped|released|deployed|delivered|landed|resolved|fixed|verified|pass(?:ed|ing|es)?|100 ?%"
    r"|hech[oa]|complet(?:ad|at)?[oa]|terminad[oa]|conclu[ií]d[oa]|feit[oa]|fatto|termin[ée]e?|fait"
    r"|erledigt|fertig|abgeschlossen|готово|выполнено|已?完成|完了|완료"
)
_OPEN = (
    r"not[ _-](?:yet )?(?!needed|required|planned|applicable|doing)\w+|to[ _-]?do|pending|open|new|planned|planning"
    r"|backlog|queued|(?:up )?next|ready(?! for (?:review|qa))|in[ _-]?progress|wip|doing|active|current|ongoing"
    r"|started|unstarted|incomplete|partial|(?:partially|partly|mostly|almost|nearly)(?: \w+)?|\d\d? ?%|blocked"
    r"|waiting|fail(?:ed|ing)|missing|draft|tbd|pendiente|en (?:curso|progreso|cours|attente)|pendente"
    r"|em andamento|[àa] fa[iz][re][er]|da fare|in corso|offen|in arbeit|в работе|未开始|未完成|待\w{1,3}|进行中"
    r"|未着手|進行中|대기|진행 ?중"
)
_WITHHELD = (
    r"cancell?ed|dropped|skip(?:ped)?|deferred|postponed|on[ _-]hold|won['’]?t[ _-]?(?:do|fix)|n/a|obsolete"
    r"|superseded|abandoned|rejected|descoped|out of scope|not (?:needed|required|planned|applicable|doing)"
    r"|(?:in[ _-]|ready for |needs |awaiting )(?:review|qa)"
)
_ICONS: dict[Meaning, tuple[str, ...]] = {
    "done": (*"✅✔✓☑🟢🟩", ":white_check_mark:", ":heavy_check_mark:", "[x]", "[X]"),
    "open": (*"⬜☐□◻🔲⏳⌛🚧🔄🔜⏸❌✗⭕⚪🟡🟨🔴🔵", "[ ]", "[~]", "[-]"),
    "withheld": (*"🚫⏭",),
}
_ICON_MEANS = {icon: meaning for meaning, icons in _ICONS.items() for icon in icons}
# In a heading a coloured dot is mostly a priority, and `[x]` is a mark of its own.
_NOT_IN_HEADINGS = (*"🟢🟩🟡🟨🔴🔵⚪", "[x]", "[X]", "[ ]", "[~]", "[-]")
HEADING_ICON = "(?:{})\ufe0f?".format(
    "|".join(re.escape(i) for i in _ICON_MEANS if i not in _NOT_IN_HEADINGS)
)
_ICON = "(?:{})\ufe0f?".format("|".join(map(re.escape, _ICON_MEANS)))
WORD = rf"(?i:{_WITHHELD}|{_DONE}|{_OPEN})(?![^\W_])"
PLAIN_WORD = (
    r"(?i:done|completed?|finished|implemented|shipped|merged|to[ _-]?do|pending|not[ _-]started|in[ _-]progress"
    r"|wip|blocked|cancell?ed|dropped|skipped|deferred|postponed|on[ _-]hold|obsolete|won['’]?t[ _-]?(?:do|fix)"
    r"|hech[oa]|completad[oa]|conclu[ií]d[oa]|terminée?|erledigt|готово|已?完成|完了|완료)(?![^\W_])"
)
"""Those that are a status even in a title, with no icon beside them. "New" and "next" are not."""
_STATUS = re.compile(
    rf"(?P<icon>{_ICON}|[^\x00-\u2190\w]\ufe0f?)?"
    rf"(?:(?P<gap> *(?P<bold>[*_`]{{1,2}})?)(?i:(?P<withheld>{_WITHHELD})|(?P<done>{_DONE})|(?P<open>{_OPEN}))"
    rf"(?![^\W_])(?P=bold)?(?P<after> ?{_ICON})?)?"
)


@dataclass(frozen=True, slots=True)
class Status:
    text: str
    meaning: Meaning


@functools.lru_cache(maxsize=1024)
def read(text: str) -> Status | None:
    """The status that `text` starts with. Words outrank an icon, as in "✅ Ready"."""
    match = _STATUS.match(text)
    if match is None:
        return None
    meanings: tuple[Meaning, ...] = ("withheld", "done", "open")
    by_word = next((meaning for meaning in meanings if match[meaning]), None)
    meaning = by_word or _ICON_MEANS.get((match["icon"] or "").rstrip("\ufe0f"))
    return Status(match[0], meaning) if meaning else None


def commonest(texts: Iterable[str]) -> str:
    return next((text for text, _ in Counter(texts).most_common(1)), "")


def own_word(found: Iterable[Status]) -> str:
    """How these statuses spell done, if any does."""
    return commonest(re.sub(r"[*`]", "", each.text) for each in found if each.meaning == "done")


@functools.lru_cache(maxsize=1024)
def in_style_of(text: str, word: str = "Done", icon: str = "✅") -> str:
    """A status to write where the file has no example, in the manner of the one that it replaces."""
    if text.startswith("["):
        return "[x]" if word == "Done" else "[ ]"
    letters = "".join(filter(str.isalpha, text))
    word = word.upper() if letters.isupper() else word.lower() if letters.islower() else word
    if not text or text[0].isalnum() or text[0].isascii():
        return word
    return f"{icon} {word}" if letters else icon


def mark(row: int, start: int, status: Status, done_word: str) -> Mark:
    """For a status that stands alone, in a cell or after a label."""
    ticked = done_word or in_style_of(status.text)
    unticked = in_style_of(status.text, "Pending", "⬜")
    return Mark(
        row, start, status.text, ticked, unticked, status.meaning == "done", status.meaning == "withheld"
    )
