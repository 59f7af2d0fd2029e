"""One PLAN of GSD: its `<task>`s, and the files beside it that say which are done."""

import posixpath
import re
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.folders import front_matter
from forge_supervisor.plan.folders.bundle import Files
from forge_supervisor.plan.folders.front_matter import FrontMatter
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import commands
from forge_supervisor.plan.syntax.outline import refuse_conflicts
from forge_supervisor.plan.task import Check

_NUMBER = re.compile(r"(\d+[A-Za-z]?(?:\.\d+)*)-(?:PLAN-)?(\d+[a-z]?)(?![^\W_])")
_TASK_TAG = re.compile(
    r"(?ms)^[ \t]*+(?P<comment><!--(?:(?!-->|<!--).)*+-->)"
    r"|(?:^|(?<=>))[ \t]*+<task(?P<attributes>\s[^<>]*+)?>|</task>(?=[ \t]*+(?:$|<))"
)
_TITLE = re.compile(r"""\b(?:name|title)\s*=\s*(["'])(.+?)\1""")
_TYPE = re.compile(r"""type\s*=\s*["']([^"']*)""")
_NUMBERING = re.compile(r"(?i)task \d[\w.-]{0,10} ?[:：.—–-] *")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))
_NO_COMMAND = re.compile(r"(?i)(?:missing|n/a|none|manual)\b")
_SHELL_BLOCK = re.compile(r"(?s)```(?:bash|sh|shell|zsh)\n(.*?)```")
_BULLET = re.compile(r"^(?:[-*]|\d+[.)]) +(?:\[[ xX]\] +)?")
_TICKED = re.compile(r"- \[[xX]\] (.*)")


def inside(tag: str, text: str) -> str:
    """PLANs only look like XML: they hold bare `<` and `&`, so no XML parser reads them."""
    _, _, rest = text.partition(f"<{tag}>")
    found, closed, _ = rest.partition(f"</{tag}>")
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], textwrap.dedent(found).strip()) if closed else ""


def items(text: str) -> list[str]:
    return [_BULLET.sub("", line.strip()) for line in text.split("\n") if line.strip()]


def beside(name: str, word: str) -> str:
    """The name of a PLAN's SUMMARY or PROGRESS."""
    folder, file = posixpath.split(name)
    start, found, end = file.rpartition("PLAN")
    return posixpath.join(folder, f"{start}{word}{end}" if found else f"{Path(file).stem}-{word}.md")


def summaries(name: str) -> list[str]:
    """The names that a PLAN's SUMMARY may have. `01-02-login-PLAN.md` often gets `01-02-SUMMARY.md`."""
    folder, file = posixpath.split(name)
    short = [posixpath.join(folder, f"{m[1]}-{m[2]}-SUMMARY.md")] if (m := _NUMBER.search(file)) else []
    return list(dict.fromkeys([beside(name, "SUMMARY"), *short]))


@dataclass(frozen=True, slots=True)
class Step:
    """A `<task>`."""

    row: int
    type: str
    text: str
    title: str

    @property
    def for_person(self) -> bool:
        return self.type.startswith("checkpoint")

    def checks(self) -> tuple[list[Check], list[str]]:
        """Its commands, and what `<verify>` says in prose."""
        verify = inside("verify", self.text)
        automated = [inside("automated", f"<automated>{part}") for part in self.text.split("<automated>")[1:]]
        checks, prose = [], []
        for text in filter(None, automated or [verify]):
            if blocks := _SHELL_BLOCK.findall(text):
                checks += [Check(textwrap.dedent(block).strip(), script=True) for block in blocks]
            elif automated and not text.startswith("`") and not _NO_COMMAND.match(text):
                checks.append(Check(text, script="\n" in text))
            else:
                found = {line: commands.from_line(line) for line in items(text)}
                if len(found) > 1 and all(each == [Check(line)] for line, each in found.items()):
                    checks.append(Check("\n".join(items(text)), script=True))
                else:
                    checks += [check for each in found.values() for check in each]
                    prose += [line for line, each in found.items() if not each]
        return checks, prose


def _tags(text: str) -> Iterator[re.Match[str]]:
    """Those that open and close tasks. One in a comment, or an example in a task's code block, does not."""
    in_task, examples, fences, counted = False, 0, 0, 0
    for tag in _TASK_TAG.finditer(text):
        fences += text.count("```", counted, tag.start())
        counted = tag.start()
        opens = tag[0] != "</task>"
        if tag["comment"]:
            continue
        if opens and in_task and fences % 2:
            examples += 1
        elif examples and not opens and fences % 2:
            examples -= 1
        else:
            in_task, examples, fences = opens, 0, 0
            yield tag


def _steps(source: Source, text: str) -> Iterator[Step]:
    opened, row, counted = None, 0, 0
    for tag in _tags(text):
        if tag[0] != "</task>":
            if opened:
                break
            row, counted, opened = row + text.count("\n", counted, tag.start()), tag.start(), tag
        elif opened:
            body = text[opened.end() : tag.start()]
            attributes = opened["attributes"] or ""
            kind = match[1] if (match := _TYPE.search(attributes)) else "auto"
            otherwise = match[2] if (match := _TITLE.search(attributes)) else kind
            names = (
                inside(name, body.partition("<options>")[0])
                for name in ("name", "decision", "what-built", "action")
            )
            title = " ".join(next(filter(None, names), otherwise).split("\n")[0].split())
            numbering = _NUMBERING.match(title)
            yield Step(row, kind, body, title[numbering.end() if numbering else 0 :] or title)
            opened = None
    if opened:
        raise PlanError(
            f"{source.path}, line {row + 1}: this <task> is never closed.", "End it with </task>."
        )


@dataclass(frozen=True)
class PlanDocument:
    name: str
    id: str
    phase: str
    matter: FrontMatter
    objective: str
    text: str
    steps: tuple[Step, ...]

    @classmethod
    def read(cls, name: str, files: Files, home: Path) -> "PlanDocument":
        source = Source(files[name], home / name)
        matter, text = front_matter.read(source, ("phase", "wave", "depends_on")), "\n".join(source.lines)
        number = _NUMBER.search(source.path.name)
        plan_id = (
            f"{number[1]}-{number[2]}" if number else "-".join(source.path.stem.removesuffix("-PLAN").split())
        )
        objective = inside("objective", text)
        steps: tuple[Step, ...] = ()
        try:
            refuse_conflicts(source, {})
            steps = tuple(_steps(source, text))
        except PlanError:
            # What is finished is not worth mending.
            if not any(each in files for each in summaries(name)):
                raise
        # A test-first PLAN has a `<feature>` and no tasks.
        body = "\n".join(source.lines[matter.body :]).partition("<output>")[0]
        whole = Step(matter.body, "auto", body, inside("name", body) or objective.split("\n")[0] or plan_id)
        phase = number[1] if number else plan_id.partition("-")[0]
        return cls(name, plan_id, phase, matter, objective, text, steps or (whole,))

    @property
    def title(self) -> str:
        return self.objective.split("\n")[0]

    def is_finished(self, files: Files) -> bool:
        return any(name in files for name in summaries(self.name))

    def done(self, files: Files) -> set[int]:
        """The positions of the tasks that are done."""
        if self.is_finished(files):
            return set(range(len(self.steps)))
        name = beside(self.name, "PROGRESS")
        lines = Source(files[name], Path(name)).lines if name in files else []
        ticked = Counter(match[1].strip() for match in map(_TICKED.match, lines) if match)
        done = set()
        for index, step in enumerate(self.steps):
            if ticked[step.title]:
                ticked[step.title] -= 1
                done.add(index)
        return done

    def record(self, files: Files, done: Collection[int], today: str) -> None:
        """Change `files` so that just these tasks are done. GSD is shown a SUMMARY only when all are."""
        progress = beside(self.name, "PROGRESS")
        for name in (progress, *summaries(self.name)):
            files.pop(name, None)
        boxes = "".join(f"- [x] {step.title}\n" for index, step in enumerate(self.steps) if index in done)
        if len(done) == len(self.steps):
            phase, plan = self.matter.text("phase") or self.phase, self.id.rpartition("-")[2]
            matter = f"---\nphase: {phase}\nplan: {plan}\ncompleted: {today}\n---\n\n"
            title = f"**{self.title}**\n\n" if self.title else ""
            text = f"{matter}# Plan {self.id} Summary\n\n{title}## Accomplishments\n\n{boxes}"
            files[summaries(self.name)[0]] = text.encode()
        elif done:
            start = f"# Plan {self.id}: tasks done so far\n\n<!-- forge-supervisor progress, format 1 -->\n\n"
            files[progress] = (start + boxes).encode()
