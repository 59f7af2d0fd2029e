"""The body of a task's commit: its summary, decisions, lessons and trailers. Written here, and read back here.

An agent's words must do nothing in git, on a code host or in CI. So a backslash goes into whatever would act:
`Closes #\\1`, `@\\name`, `[\\skip ci]`, `Forge-Task\\: 9`. Reading takes it out again.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor.context.markers import first_sentences, prose
from forge_supervisor.text import printable

WIDTH = 72
LONGEST_SUMMARY = 1500
LONGEST_REMARK = 1200
MOST_REMARKS = 30
TASK, PLAN, SESSION = "Forge-Task", "Forge-Plan", "Forge-Session"
UNCHANGED_NOTE = "No file changed: the agent ran commands and the checks passed."

# Each is what stands before the backslash, and what follows it.
_ACTIVE = (
    (r"(?<!\w)@", r"\w"),
    (r"#", r"\d"),
    (r"\b(?:clos|fix|resolv|implement)[a-z]{0,3}", r":?\s+(?:issues?\s+)?(?:https?://|[a-z]+-\d)"),
    (r"\[", r"(?:\w+[\s_-]+)?(?:skip|no[\s_-]+ci)(?:[\s_-]+\w+){0,2}\s*\]"),
    (r"\*NO", r"_CI"),
    (
        r"\b(?:Forge-\w+|\w+-by|BREAKING[\s-]CHANGES?|skip-checks|Release-As|Change-Id|Decision|Lesson)",
        r"\s*:",
    ),
    (r"\bThis\sreverts", r"\scommit"),
)
_TO_ESCAPE = [re.compile(rf"({before})(?=\\*{after})", re.IGNORECASE) for before, after in _ACTIVE]
_ESCAPED = [re.compile(rf"({before})\\(?=\\*{after})", re.IGNORECASE) for before, after in _ACTIVE]
# Git drops a comment, and ends a message at scissors or at the start of a patch.
_CUTS = r"(?=\\*(?:[#;]|---|diff -|Index: |\S -+ >8))"
_PROMISE = re.compile(r"<promise>[^<]*</promise>|</?promise>", re.IGNORECASE)
_CLOSING = re.compile(r"(?:Closes #\d+\n?)+")
_ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) ")
_FIELD = re.compile(r"^([\w-]+): (.*(?:\n +\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Story:
    task: str
    plan: str | None = None
    """`Project.plan_name`. The commits of older releases name no plan."""
    session: int = 0
    """The last that worked on it, by the numbers of the clone that made the commit."""
    summary: str = ""
    decisions: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()


def words_of(message: str) -> str:
    """What an agent said, without its promise and its marked lines."""
    text = _PROMISE.sub("", prose(printable(message)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.splitlines()))).strip()


def shortened(text: str, limit: int = LONGEST_SUMMARY) -> str:
    """The middle goes. A cut falls between words where it can, so that it leaves no half of a secret."""
    if len(text) <= limit:
        return text
    half = limit // 2 - 4
    start, end = text[:half].rsplit(maxsplit=1), text[-half:].split(maxsplit=1)
    return f"{''.join(start[:1])}\n[…]\n{''.join(end[-1:])}"


def body(story: Story, *, unchanged: bool = False, closes: Sequence[int] = ()) -> str:
    """All that follows the subject. Secrets must be out of the story already, since wrapping would hide them."""
    remarks = [*_remarks("Decision", story.decisions), *_remarks("Lesson", story.lessons)]
    trailers = [f"{TASK}: {story.task}"]
    if story.plan:
        trailers += _wrap(f"{PLAN}: {story.plan}", "  ", width=100)
    trailers.append(f"{SESSION}: {story.session}")
    closing = [f"Closes #{number}" for number in closes]
    parts = [_summary(story.summary), [UNCHANGED_NOTE] * unchanged, remarks, closing, trailers]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def parse(message: str) -> list[Story]:
    """The tasks that a commit holds: none, one, or several if it was squashed from theirs."""
    stories: list[Story] = []
    paragraphs: list[str] = []
    for paragraph in re.split(r"\n{2,}", message.replace("\r\n", "\n").strip()):
        trailers = dict(_fields(paragraph))
        if TASK in trailers and SESSION in trailers:
            stories.append(_story(paragraphs[1:], trailers))
            paragraphs = []
        elif not (paragraphs and _CLOSING.fullmatch(paragraph)):
            paragraphs.append(paragraph)
    return stories


def _story(paragraphs: list[str], trailers: dict[str, str]) -> Story:
    remarks: list[tuple[str, str]] = []
    if paragraphs and paragraphs[-1].startswith(("Decision: ", "Lesson: ")):
        remarks = _fields(paragraphs.pop())
    summary = "\n\n".join(_unwrap_prose(text) for text in paragraphs if text != UNCHANGED_NOTE)
    return Story(
        task=trailers[TASK],
        plan=trailers.get(PLAN),
        session=int(trailers[SESSION]) if re.fullmatch("[0-9]{1,18}", trailers[SESSION]) else 0,
        summary=_unescape(summary),
        decisions=tuple(_unescape(text) for label, text in remarks if label == "Decision"),
        lessons=tuple(_unescape(text) for label, text in remarks if label == "Lesson"),
    )


def _summary(text: str) -> list[str]:
    lines: list[str] = []
    for line in escape(shortened(_PROMISE.sub("", printable(text)).strip())).splitlines():
        # An indent of one space would read as the rest of a word.
        indent = "  " * min(4, (len(line) - len(line.lstrip())) // 2)
        hang = indent + "  " * bool(_ITEM.match(line))
        lines += _wrap(indent + " ".join(line.split()), hang) or [""]
    return [re.sub(f"^{_CUTS}", r"\\", line) for line in lines]


def _remarks(label: str, texts: Sequence[str]) -> list[str]:
    if len(texts) > MOST_REMARKS:
        texts = [*texts[: MOST_REMARKS // 2], *texts[-MOST_REMARKS // 2 :]]
    kept = (first_sentences(_PROMISE.sub("", printable(text)), LONGEST_REMARK) for text in texts)
    return [line for text in kept if text for line in _wrap(f"{label}: {escape(text)}", "  ")]


def _wrap(text: str, hang: str, width: int = WIDTH) -> list[str]:
    """A word that is longer than a line goes on after one space."""
    lines: list[str] = []
    indent = ""
    while text:
        # One column is kept for a backslash.
        line = textwrap.wrap(text, width - 1 - len(indent), break_on_hyphens=False)[0]
        lines.append(indent + line)
        rest = text[len(line) :]
        indent = hang if rest.startswith(" ") else " "
        text = rest.lstrip()
    return lines


def _unwrap_prose(paragraph: str) -> str:
    """A line goes on from the one above if its first word had no room there."""
    text = above = ""
    for line in paragraph.split("\n"):
        bare = re.sub(rf"^\\{_CUTS}", "", line)
        had_no_room = len(above) + 1 + len(bare.strip().partition(" ")[0]) >= WIDTH
        if re.match(r" \S", bare):
            text += bare[1:]
        elif had_no_room and not _ITEM.match(bare):
            text += f" {bare.lstrip()}"
        else:
            text += f"\n{bare}"
        above = bare
    return text[1:]


def _fields(paragraph: str) -> list[tuple[str, str]]:
    """Its `Label: text` lines, each with the indented lines below it."""
    found = _FIELD.findall(paragraph)
    return [(label, re.sub(r"\n {2,}", " ", text).replace("\n ", "").strip()) for label, text in found]


def escape(text: str) -> str:
    for pattern in _TO_ESCAPE:
        text = pattern.sub(r"\1\\", text)
    return text


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    for pattern in reversed(_ESCAPED):
        text = pattern.sub(r"\1", text)
    return text
