"""The `Label: value` lines of a task or an epic."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from forge_supervisor.plan import ids
from forge_supervisor.plan.syntax import amounts, commands, quotes
from forge_supervisor.plan.syntax.outline import CODE_SPAN, ITEM, RULE, Outline
from forge_supervisor.plan.task import Check

_LABELS = {
    label: kind
    for kind, labels in {
        "verify": "verify, verify command, verify with",
        "verification": "verification, verification command, verification commands, verification steps",
        "targets": "target, targets, target file, target files, file, files, file(s)",
        "acceptance": "acceptance, acceptance criteria, done when, definition of done, success criteria",
        "depends": "depends, depends on, dependencies, dependency, blocked by",
        "budget": "budget, token budget",
        "estimate": "tokens, estimated tokens, token estimate",
        "minutes": "time, estimated time, time estimate, estimate, duration, effort",
        "agent": "agent",
        "model": "model",
        "issue": "issue",
    }.items()
    for label in labels.split(", ")
}
_TARGET_LABEL = re.compile(r"files? (?:to )?(?:creat|modif|updat|edit|chang|delet|add|touch)")
_LABEL = re.compile(r"([*_]{0,2})([A-Za-z][A-Za-z /()-]{0,40}+)(?:\1 ?:|:\1|:|(?<=.)\1$)(?=\s|$|`)")
_NEXT_FIELD = re.compile(r" [|·] (?=[*_]{0,2}[A-Za-z][A-Za-z ]{0,30}+[*_]{0,2}:)")
_BOX = re.compile(r"\[[ xX~-]\](?:\\?\*)? ++")
_PATH = re.compile(r"[\w@~./*\[\]{}+-]++")
_URL = re.compile(r"://\S++")
_EXTENSIONS = frozenset(
    """c cc cfg cjs conf cpp cs css csv dart env ex exs go gradle h hpp html ini java js json jsx kt lock lua
    md mjs mod php prisma proto py rb rs rst scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml
    zig""".split()  # noqa: SIM905
)
_NOT_FILES = frozenset({"node.js", "next.js", "vue.js", "react.js", "express.js", "three.js", "chart.js"})
_OUTCOME = re.compile(r"(?i)\W*+((?:should |must )?(?:return|print|output|show|give)s? .*)")
_ISSUES = re.compile(r"#[1-9]\d{0,8}(?:,? #[1-9]\d{0,8})*+(?=\.?$| [(|·])", re.ASCII)
_NOTHING = re.compile(r"(?i)\W*+(?:none|nothing|n/a|no\b|$)")


@dataclass(slots=True)
class Fields:
    checks: list[Check] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    acceptance: list[str] = field(default_factory=list)
    depends: list[str] | None = None
    budget: int | None = None
    estimate: int | None = None
    minutes: int | None = None
    agent: str | None = None
    model: str | None = None
    issues: list[int] = field(default_factory=list)
    not_commands: list[str] = field(default_factory=list)
    """`Verify:` lines that read as prose."""
    outcomes: list[str] = field(default_factory=list)
    """What `Verify:` lines say after their command, such as "returns 0". Nothing tests it."""


@functools.lru_cache(maxsize=256)
def _kind(label: str) -> str | None:
    label = label.strip().lower()
    return _LABELS.get(label) or ("targets" if _TARGET_LABEL.match(label) else None)


def split_label(text: str) -> tuple[str | None, str] | None:
    """(kind, value) if the text starts with a label; the kind is None for a label that we do not use."""
    match = _LABEL.match(text)
    if match is None or not (match[1] or ":" in match[0]):
        return None
    value = text[match.end() :].strip()
    if match[1] and match[0].count(match[1]) == 1:
        value = value.removesuffix(match[1])
    kind = _kind(match[2])
    # "Issue: the page is slow" describes the work.
    return None if kind == "issue" and not issue_numbers(value) else kind, value


def issue_numbers(value: str) -> list[int]:
    """Of a value such as `#12`, or `#12, #13`."""
    match = _ISSUES.match(value.strip())
    return [int(number) for number in re.findall(r"\d+", match[0])] if match else []


def is_field(text: str) -> bool:
    label = split_label(text)
    return label is not None and label[0] is not None


def paths(text: str) -> list[str]:
    """The words of `text` that name files."""
    found = []
    for word in _PATH.findall(_URL.sub(" ", text[:2000])) if "." in text or "file" in text else ():
        word = word.rstrip(".").removeprefix("./")
        if word.startswith(("**", "[")) and "/" not in word[:3]:
            word = word.strip("*[]")
        name = word.rpartition("/")[2]
        stem, _, extension = name.rpartition(".")
        named = name in ("Makefile", "Dockerfile", ".gitignore", ".env")
        nested = "/" in word and "." in name and extension.isalpha()
        if (named or nested or (stem and extension in _EXTENSIONS)) and word.lower() not in _NOT_FILES:
            found.append(word)
    return list(dict.fromkeys(found))


def _targets(text: str) -> list[str]:
    """Under a files label a lone word is a file or folder, whatever it is called."""
    first = CODE_SPAN.match(text)
    lone = (first[1] or first[2]) if first else text
    if _PATH.fullmatch(lone) and not _NOTHING.fullmatch(lone) and (first or "/" in lone or "." in lone):
        return [lone.removeprefix("./").rstrip("."), *(paths(text[first.end() :]) if first else ())]
    return paths(text)


def _references(text: str) -> list[str]:
    """The ids on a `Depends:` line. A whole epic is kept as `epic-<id>`."""
    text = re.sub(r"\([^()]*+\)", " ", text[:2000])
    if _NOTHING.match(text):
        return []
    found = []
    for part in re.split(r"[,;&]|\band\b", text):
        words = [word.rstrip(".") for word in re.findall(r"#?\w[\w.-]*+", part)]
        named = [word for word in words if ids.is_id(word)]
        if words and words[0].lower().startswith("epic"):
            found += [f"epic-{ids.normalise_epic(word)}" for word in named or words[1:2]]
        elif words and words[0].lower() in ("phase", "story", "sprint"):
            found.append(" ".join(words[:2]))
        else:
            found += named or ([" ".join(words)] if words else [])
    return found


def _take(fields: Fields, kind: str, value: str) -> None:
    match kind:
        case "verify" | "verification" if value:
            # A Verification field is mostly prose about the outcome, so there a command must be in backticks.
            found = commands.from_line(value) if kind == "verify" or value.startswith("`") else []
            fields.checks += found
            if found and "`" in value and (outcome := _OUTCOME.match(value.rpartition("`")[2])):
                fields.outcomes.append(outcome[1])
            if not found:
                fields.acceptance.append(value)
                fields.not_commands += [value] if kind == "verify" else []
        case "targets":
            fields.targets += _targets(value)
        case "acceptance" if value:
            fields.acceptance.append(value)
        case "depends":
            fields.depends = [*(fields.depends or ()), *_references(value)]
        case "issue":
            fields.issues += issue_numbers(value)
        case "budget":
            fields.budget = fields.budget or amounts.tokens(value[:200])
        case "estimate":
            fields.estimate = fields.estimate or amounts.tokens(value[:200])
        case "minutes":
            fields.minutes = fields.minutes or amounts.minutes(value[:200])
        case "agent" | "model":
            # One word only: "Model: User with an email column" describes the work.
            if re.fullmatch(r"\w[\w./:@\[\]-]*+", name := value.strip("`*")):
                setattr(fields, kind, name)


def take_column(fields: Fields, name: str, value: str) -> None:
    """A table's cell is a field whose label is the name of its column."""
    kind = _kind(name.strip("*_ "))
    _take(fields, "depends" if name.lower() in ("deps", "needs") else kind or "", value)


def read(outline: Outline, rows: Sequence[int], fields: Fields | None = None) -> Fields:
    """A label covers its own value, and the list and the code blocks that follow it."""
    fields = fields or Fields()
    kind: str | None = None
    floor = -1  # items indented further than this belong to the label
    bare = False  # the label had no value, so a plain line under it is its value
    for row in rows:
        line = outline.source.lines[row]
        fence = outline.fences.get(row)
        if fence and fence.language != quotes.LANGUAGE and kind in ("verify", "verification"):
            fields.checks += commands.from_fence(fence)
            bare = False
        if row in outline.hidden or not line.strip():
            continue
        if row in outline.headings or RULE.match(line):
            kind = _kind(outline.headings[row].name) if row in outline.headings else None
            floor, bare = -1, True
            continue
        item = ITEM.match(line)
        text = line[item.end() :].strip() if item else line.lstrip(" \t>").rstrip()
        indent = len(item[1]) if item else -1
        box = _BOX.match(text) if item else None
        label = None if box else split_label(text)
        if label and label[0] and not (item and kind == "acceptance" and indent > floor >= 0):
            kind, floor, bare = label[0], indent, not label[1]
            # A bar between fields, as in "Time: 5 min | Tokens: 3K", is a pipe in a command.
            parts = [text] if kind in ("verify", "verification") else _NEXT_FIELD.split(text)
            for part in filter(None, map(split_label, parts) if len(parts) > 1 else [label]):
                _take(fields, part[0] or "", part[1])
        elif label and not item:
            # "Run:" or "Expected:" may stand between a label and its block; a bold label ends it.
            kind = kind if bare and text[0] not in "*_" else None
            for part in filter(None, map(split_label, _NEXT_FIELD.split(text)[1:])):
                _take(fields, part[0] or "", part[1])
        elif item and (indent <= floor or (box and kind != "acceptance")):
            kind = None
        elif item and kind in ("verify", "verification", "targets", "acceptance", "depends"):
            _take(fields, kind, text[box.end() :] if box else text)
        elif kind and bare and not item:
            _take(fields, kind, text)
        elif not item and kind != "verification":
            kind = None
    return fields


def checks_in_title(title: str) -> list[Check]:
    """A one-line task may end in ``Verify: `command` ``."""
    match = re.search(r"\bVerify:\*{0,2} *+(?=`)", title)
    return commands.from_line(title[match.end() :].removesuffix(")")) if match else []
