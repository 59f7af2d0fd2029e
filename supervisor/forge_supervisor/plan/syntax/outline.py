"""What markdown makes of a file: its headings, its fenced code, and the lines that hold no tasks.

Boxes themselves are read line by line elsewhere, because people indent them more freely than CommonMark
allows.
"""

import functools
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import nested_fences
from forge_supervisor.plan.syntax.nested_fences import FENCE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

MAX_DEPTH = 50
ITEM = re.compile(r"([ \t>]*+)(?:[-*+•]|\d{1,9}[.)])[ \t]++")
RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*+\1){2,}+[ \t]*+$")
CODE_SPAN = re.compile(r"``(?!`)(.{1,2000}?)``|`([^`]++)`")

_LOOKS_LIKE_TASK = re.compile(
    r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++\[[ xX~-]\]|#{1,6} ++Task ++[^\s:]++:)"
)
_HEADING = re.compile(r"(#{1,6})(?:[ \t]|$)")
_INDENTED_HEADING = re.compile(r" {1,3}#")
_UNDERLINE = re.compile(r" {0,3}[-=]++[ \t]*+$")
_FRESH_START = re.compile(r"(?:[-*+]|\d{1,9}[.)]) [^\s_-]|#{1,6} ")
_WORD = re.compile(r"[^\W\d_]+")
_REMARK = re.compile(r"\([^()]*+\)")
_YAML_KEY = re.compile(r"[\w\"'-][\w\"' .-]{0,80}[:=]")


class UnclosedError(PlanError):
    def __init__(self, source: Source, row: int, what: str, hidden: int, fix: str) -> None:
        super().__init__(
            f"{source.path}, line {row + 1}: this {what} is never closed, "
            f"and hides the task on line {hidden + 1}.",
            fix,
        )
        self.row = row


@dataclass(eq=False, slots=True)
class Heading:
    row: int
    level: int
    text: str
    body: int
    """The first row after the heading itself."""
    own_end: int = 0
    """The row of the next heading of any level."""
    end: int = 0
    """The row of the next heading that is not beneath this one."""
    parent: "Heading | None" = None
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = name_of(self.text)


def name_of(text: str) -> str:
    """The words alone, in lower case: no emphasis, emoji, numbering or remarks in brackets."""
    return " ".join(_WORD.findall(_REMARK.sub("", text[:300]).lower()))


@dataclass(frozen=True, slots=True)
class Fence:
    end: int
    language: str
    code: str


@dataclass
class Outline:
    source: Source
    headings: dict[int, Heading] = field(default_factory=dict)
    fences: dict[int, Fence] = field(default_factory=dict)
    hidden: dict[int, str] = field(default_factory=dict)
    """Row -> what hides it: "code", "a comment" or "front matter"."""
    nested_fences: list[int] = field(default_factory=list)
    """The rows of the fences that hold another of the same length."""

    def hide(self, start: int, end: int, reason: str) -> None:
        self.hidden.update(dict.fromkeys(range(start, end), reason))

    def last_filled(self, start: int, end: int) -> int:
        """The last row in the range that is neither blank nor a rule, else the row before the range."""
        lines = self.source.lines
        row = end - 1
        while row >= start and (not lines[row].strip() or RULE.match(lines[row])):
            row -= 1
        return row

    def prose(self, start: int, end: int) -> str:
        rows = range(start, self.last_filled(start, end) + 1)
        return self.source.text(row for row in rows if self.hidden.get(row, "code") == "code")


def looks_like_task(line: str) -> bool:
    return _LOOKS_LIKE_TASK.match(line) is not None


def _comment_rule(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Stands in for the HTML block rule, which would also hide the boxes under a `<details>` line."""
    if not state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]):
        return False
    if not silent:
        whole = state.env["lines"]
        last = next((row for row in range(start, end) if "-->" in whole[row]), end - 1)
        state.line = last + 1
        state.push("comment", "", 0).map = [start, state.line]
    return True


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 4})
    parser.disable(["inline", "text_join", "reference"])
    parser.block.ruler.at("html_block", _comment_rule, {"alt": ["paragraph", "blockquote"]})
    return parser


def _front_matter_end(lines: list[str]) -> int:
    opener = lines[0].rstrip()
    first = next((line for line in lines[1:50] if line.strip() and not line.startswith("#")), "")
    if opener not in ("---", "+++") or not _YAML_KEY.match(first):
        return 0
    return next((row + 1 for row in range(1, len(lines)) if lines[row].rstrip() in (opener, "...")), 0)


def _rows_that_matter(lines: list[str], start: int) -> list[int]:
    """An unindented heading or list item closes every block but a fence or a comment. So the plain text from
    one such line to the next cannot affect anything else, and the parser is spared most of a long plan."""
    rows: list[int] = []
    plain_from: int | None = None
    for row in range(start, len(lines)):
        line = lines[row]
        if _FRESH_START.match(line):
            if plain_from is not None:
                del rows[plain_from:]
            plain_from = len(rows)
        elif _INDENTED_HEADING.match(line) or (_UNDERLINE.match(line) and lines[row - 1].strip()):
            plain_from = None
        if "```" in line or "~~~" in line or "<!--" in line or "-->" in line:
            plain_from = None
        rows.append(row)
    return rows


def _first_task(lines: list[str], start: int, end: int) -> int | None:
    return next((row for row in range(start, end) if looks_like_task(lines[row])), None)


def _add_fence(outline: Outline, start: int, end: int, marker: str, info: str) -> None:
    lines = outline.source.lines
    language = nested_fences.language(info)
    last = FENCE.match(lines[end - 1]) if end - 1 > start else None
    closed = last is not None and last[1].startswith(marker) and not last[2].strip()
    suspect = start if closed else end
    if closed and language not in nested_fences.MARKDOWN:
        # A fence left open is "closed" by the end of the next code block, whose opening line gives it away.
        inner = ((row, FENCE.match(lines[row])) for row in range(start + 1, end - 1))
        suspect = next((row for row, m in inner if m and m[1].startswith(marker) and m[2].strip()), start)
    if (hidden := _first_task(lines, start + 1, suspect)) is not None:
        fix = f"Add the closing {marker}, or use a longer fence around an example that holds one."
        raise UnclosedError(outline.source, start, "code fence", hidden, fix)
    margin = re.compile(rf"^[ \t>]{{0,{lines[start].find(marker)}}}")
    code = "\n".join(margin.sub("", line) for line in lines[start + 1 : end - closed])
    outline.fences[start] = Fence(end, language, code.strip("\n"))
    outline.hide(start, end, "code")


def _add_comment(outline: Outline, start: int, end: int) -> None:
    lines = outline.source.lines
    suspect = end
    if "-->" in lines[end - 1]:
        suspect = next((row + 1 for row in range(start + 1, end) if "<!--" in lines[row]), start)
    if (hidden := _first_task(lines, start + 1, suspect)) is not None:
        raise UnclosedError(outline.source, start, "comment", hidden, "Add the closing -->.")
    outline.hide(start, end, "a comment")


def _add_loose_blocks(outline: Outline, rows: list[int]) -> None:
    """Hide what people mean as code or comment though CommonMark disagrees: a fence that is indented too far,
    and a comment that opens in mid-line."""
    lines = outline.source.lines
    fence: tuple[int, re.Match[str]] | None = None
    comment: int | None = None
    for row in rows:
        line = lines[row]
        if row in outline.hidden:
            fence = comment = None
        elif match := FENCE.match(line):
            if fence is None:
                fence = (row, match)
            elif match[1].startswith(fence[1][1]):
                _add_fence(outline, fence[0], row + 1, fence[1][1], fence[1][2])
                fence = None
        elif fence is None and ("<!--" in line or "-->" in line):
            bare = CODE_SPAN.sub("", line)
            if bare.rfind("<!--") > bare.rfind("-->"):
                comment = row
            elif comment is not None and "-->" in bare:
                if "<!--" not in bare:
                    outline.hide(comment + 1, row + 1, "a comment")
                comment = None


def _heading_text(line: str) -> str:
    text = line.strip().lstrip("#").strip()
    bare = text.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else text


def _link_headings(outline: Outline, found: list[Heading]) -> None:
    total = len(outline.source.lines)
    stack: list[Heading] = []
    for heading in found:
        if heading.row in outline.hidden:
            continue
        if stack:
            stack[-1].own_end = heading.row
        while stack and stack[-1].level >= heading.level:
            stack.pop().end = heading.row
        heading.parent = stack[-1] if stack else None
        heading.own_end = heading.end = total
        stack.append(heading)
        outline.headings[heading.row] = heading


def too_deep(source: Source, row: int) -> PlanError:
    return PlanError(
        f"{source.path}, line {row + 1}: lists or quotations nest more than {MAX_DEPTH} deep.",
        "Flatten them.",
    )


def scan(source: Source, *, ignoring: frozenset[int] = frozenset()) -> Outline:
    """`ignoring` names rows to read as blank, to get past a stray fence."""
    outline = Outline(source)
    lines = source.lines
    start = _front_matter_end(lines)
    outline.hide(0, start, "front matter")
    nested = nested_fences.find(lines, start, looks_like_task)
    ignoring = ignoring.union(*nested.values())
    rows = [row for row in _rows_that_matter(lines, start) if row not in ignoring]
    whole = [lines[row] for row in rows]
    headings = {
        row: Heading(row, len(match[1]), _heading_text(line), row + 1)
        for row, line in enumerate(lines)
        if (match := _HEADING.match(line))
    }
    # Only the start of a line decides its block, and the parser walks every character it is given.
    for token in _parser().parse("\n".join([line[:240] for line in whole]), {"lines": whole}):
        if token.map is None:
            continue
        first, end = rows[token.map[0]], rows[max(token.map[0], token.map[1] - 1)] + 1
        if token.level > 2 * MAX_DEPTH:
            raise too_deep(source, first)
        if token.type == "fence":
            _add_fence(outline, first, end, token.markup, token.info)
        elif token.type == "comment":
            _add_comment(outline, first, end)
        elif token.type == "heading_open" and token.level == 0 and end - first <= 2:
            # An underline can make a heading of a box that CommonMark does not see as a list item.
            boxed = ITEM.match(lines[first]) and looks_like_task(lines[first])
            if not boxed:
                headings[first] = Heading(first, int(token.tag[1]), _heading_text(lines[first]), end)
    _add_loose_blocks(outline, rows)
    outline.nested_fences = [row for row in nested if row in outline.fences]
    _link_headings(outline, [headings[row] for row in sorted(headings)])
    return outline


def refuse_conflicts(source: Source, hidden: dict[int, str]) -> None:
    for row, line in enumerate(source.lines):
        if line.startswith(("<<<<<<<", ">>>>>>>")) and line[7:8] in ("", " ") and hidden.get(row) != "code":
            raise PlanError(
                f"{source.path}, line {row + 1}: this is a merge-conflict marker.",
                "Resolve the conflict and remove the markers.",
            )
