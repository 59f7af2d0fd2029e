"""The parts of a plan whose boxes are not its work: criteria, background, and what is left for later."""

import functools
import re
from collections.abc import Callable

from forge_supervisor.plan import ids
from forge_supervisor.plan.syntax.outline import Heading, Outline, name_of

_CRITERIA = re.compile(
    r"(?:checklist|criteria|requirements|definition of done|kriterien|checkliste|anforderungen"
    r"|验收标准|驗收標準|成功标准|完成标准|验收条件|检查清单"
    r"|受け?入れ?(?:基準|条件)|完了(?:条件|基準|の定義)|成功基準"
    r"|チェックリスト|(?:인수|수용|완료|성공|승인) ?(?:기준|조건)|체크리스트)$"
    r"|^(?:acceptance|success|exit) criteria (?:for|of)\b"
    r"|^(?:crit[eéè]r(?:ios|es|i)|критерии|kryteria|tiêu chí)\b"
    r"|^(?:d[eé]fini\w+ (?:de|di|du) (?:hecho|terminado|pronto|fini|terminé|fatto|done)"
    r"|lista de (?:verificación|verificação|comprobación)|liste de (?:contrôle|vérification)|чек ?лист"
    r"|requisitos(?: no| não)?(?: funcional?[ei]s)?|requisiti|exigences|требования|kabul kriterleri)$"
)
_BACKGROUND = re.compile(
    r"(?:(?:project|plan|feature) )?(?:overview|context|background)"
    r"(?: from \w+| and \w+| motivation| goals| background| context)?|legend"
    r"|post completion(?: manual)?(?: (?:tasks|steps|notes|actions|items|verification|checks))?"
)
_THINGS = (
    r"(?:work|tasks?|items?|steps?|features?|enhancements?|improvements?|ideas?|considerations?|extensions?"
    r"|extras?|plans?|phases?|goals?|roadmap|backlog|scope|releases?|versions?|iterations?|optimi[sz]ations?"
    r"|additions?|directions?|follow ups?|polish|v|for now|for (?:mvp|v|later|this \w+))"
)
_LATER = (
    r"(?:(?:possible|potential|explicitly) )?"
    r"(?:future|optional|out of scope|not in scope|post mvp|nice to haves?|stretch|non goals|deferred|someday)"
)
_FOR_LATER = re.compile(
    rf"(?:(?:phase|epic|milestone|stage|part) )?{_LATER}(?: (?:and |or )?(?:{_LATER}|{_THINGS}))*"
)
_SAID_LATER = rf"{_LATER.replace(' ', '[ -]')}(?: {_THINGS})?"
_REMARK = re.compile(rf"(?i)[(\[]{_SAID_LATER}(?:[)\],;/]| [—–-])|[—–-] {_SAID_LATER}$")
_USUAL = re.compile(
    r"summary|introduction|goals?|references|appendix|table of contents|notes|risks|(?:change)?log"
)
_HISTORY = re.compile(r"(?:.* )?(?:log|changelog|history|journal|notes|decisions|risks|known issues|results)")
_FINISHED = re.compile(r"(?:already |recently )?(?:done|completed|finished)(?: tasks| work)?")
_SIGN_OFF = re.compile(
    r"(?:\w+ )?(?:sign ?offs?|approvals?|gates?)|(?:final )?(?:review|verification)|before merg\w+"
)


def is_criteria(name: str) -> bool:
    return bool(_CRITERIA.search(name))


@functools.lru_cache(maxsize=1024)
def is_for_later(text: str) -> bool:
    """The whole name must say so, or all before its colon: "Optional chaining support" is work."""
    names = map(name_of, {text, text.partition(":")[0]})
    return any(map(_FOR_LATER.fullmatch, names)) or bool(_REMARK.search(text[:300]))


def says_finished(heading: Heading | None, caption: str = "") -> bool:
    """As "Completed tasks" does of what is beneath it. The file's title never says so."""
    name = name_of(caption) or (heading.name if heading and heading.parent else "")
    return bool(_FINISHED.fullmatch(name))


@functools.lru_cache(maxsize=1024)
def is_sign_off(text: str) -> bool:
    name = name_of(text)
    return bool(_SIGN_OFF.fullmatch(name)) or is_criteria(name)


def is_prose(heading: Heading) -> bool:
    """Whether it is one of the usual sections of a document, whatever its neighbours are."""
    name = heading.name
    return bool(_USUAL.fullmatch(name) or _BACKGROUND.fullmatch(name)) or is_criteria(name)


def _beneath(
    outline: Outline, says_so: Callable[[Heading], object], ends_it: Callable[[Heading], object]
) -> dict[Heading, Heading]:
    """Each heading that says so or is beneath one that does -> that one. The file's title never says so."""
    found: dict[Heading, Heading] = {}
    for index, heading in enumerate(outline.headings.values()):
        if (index > 0 or heading.level > 1) and says_so(heading):
            found[heading] = heading
        elif heading.parent is not None and heading.parent in found and not ends_it(heading):
            found[heading] = found[heading.parent]
    return found


def _is_epic(heading: Heading) -> bool:
    return ids.epic_of_heading(heading.text) is not None


def _is_work(heading: Heading) -> bool:
    return any(map(str.isdigit, heading.text)) or bool(re.search(r"\b(?:tasks|steps|to ?do)\b", heading.name))


def criteria(outline: Outline) -> dict[Heading, Heading]:
    return _beneath(outline, lambda heading: is_criteria(heading.name), _is_epic)


def background(outline: Outline) -> dict[Heading, Heading]:
    return _beneath(outline, lambda heading: _BACKGROUND.fullmatch(heading.name), _is_work)


def for_later(outline: Outline) -> dict[Heading, Heading]:
    return _beneath(outline, lambda heading: is_for_later(heading.text), lambda _: False)


def history(outline: Outline) -> dict[Heading, Heading]:
    """A record of what happened often lists tasks with their statuses."""
    return _beneath(
        outline, lambda heading: _HISTORY.fullmatch(heading.name) and not _is_work(heading), _is_epic
    )
