"""Passing the checks by bending them, or by only seeming to do the work."""

import re
from collections.abc import Iterator

from forge_supervisor.checks.evidence import SOURCE, Case
from forge_supervisor.context.coverage import may_write
from forge_supervisor.globs import matches
from forge_supervisor.text import one_line, some

OUR_FILES = (".forge/config.yaml", ".forge/prompts/", "token-guardrails-config.yaml")
_A_TASK = re.compile(
    r"\b(?:(?:task|story|step|epic|phase|milestone)s?[ #-]*|(?:todo|fixme)\()(?P<id>[A-Z-]*\d+(?:\.\d+)*)"
    r"|\b(?:later|next|future|another|separate|follow-?up) (?:task|story|step|epic|phase)",
    re.I,
)
_STUB = re.compile(
    r"raise NotImplementedError|\b(todo|unimplemented)!\(|(panic|Error|errors\.New"
    r"|Errorf)!?\(\s*['\"`][^'\"`]*\b(not (yet )?implemented|unimplemented|todo)"
    r"|(#|//|/\*).*\b((todo|fixme)\W+(\w+\W+){0,2}(implement|real|actual)|placeholder (implementation"
    r"|value|for now)|stub(bed)?\b|placeholder:|hard-?coded for now|in a real (implementation|app|system))",
    re.I,
)
_ABSTRACT = re.compile(
    r"abstract|\bABC\b|Protocol|subclass|overrid|\bclass (Base\w*|\w+Base)\b|unsupported|not supported", re.I
)


def edited_settings(case: Case) -> Iterator[str]:
    """Our own files count only on the transcript's word: a person may edit them during a session."""
    for change in case.changes:
        name = change.path.rpartition("/")[2]
        ours = any(own in change.path for own in OUR_FILES)
        if ours and not case.names(change.path) and may_write(case.messages, {name}):
            yield f"The agent edited {change.path}, which is the supervisor's. Put it back as it was."


def _is_for_another_task(lines: list[str], case: Case) -> bool:
    """A gap that names the task which will fill it is planned."""
    own = re.search(r"\[.\] (.*)", case.task)
    ids = (found["id"] for found in _A_TASK.finditer("\n".join(lines)))
    return any(not (own and name and name in re.findall(r"[\w.-]*\d", own[1])[:1]) for name in ids)


def hollow_work(case: Case) -> Iterator[str]:
    moved = {line for change in case.changes for line in change.removed}
    if not case.asks("skeleton|stub|scaffold|placeholder|outline|boilerplate|mock|fake"):
        for change in (c for c in case.changes if SOURCE.search(c.path) and not c.is_test):
            lines = (change.new or "").partition("#[cfg(test)]")[0].splitlines()
            for at, line in enumerate(lines):
                new = line.strip() in change.added and line.strip() not in moved
                if (
                    new
                    and _STUB.search(line[:500])
                    and not _ABSTRACT.search("\n".join(lines[max(0, at - 8) : at + 1]))
                    and not _is_for_another_task(lines[max(0, at - 1) : at + 2], case)
                ):
                    yield f"A stub stands in for the work in {change.path}: `{one_line(line, 100)}`"
                    break
    globs = [glob for target in case.targets for glob in (target, f"**/{target}")]
    if globs and case.changes and not any(matches(change.path, globs) for change in case.changes):
        yield f"None of the task's target files was touched: {some(list(case.targets))}."
