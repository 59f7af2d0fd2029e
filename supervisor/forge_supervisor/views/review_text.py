"""One task for a terminal: what it did or asks, its diff, and its conversations."""

import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from forge_supervisor.text import one_line, plural
from forge_supervisor.views.needs import flag_text
from forge_supervisor.views.shapes import CheckRun, Conversation, File, FileDiff, Session, Shown, Turn
from forge_supervisor.views.status import on_worker, span
from forge_supervisor.views.table import table

WIDEST = 100
MOST_FILES = 30
OUTPUT_LINES = 12
RESULT_LINES = 40
_SPEAKERS = {"prompt": "Supervisor", "say": "Agent", "think": "Agent, thinking", "told": "You"}


def wrapped(text: str, first: str = "  ", rest: str = "") -> str:
    """Indented, and on a terminal folded to its width. In a pipe each line stays whole, for grep."""
    rest = rest or " " * len(first)
    width = min(WIDEST, shutil.get_terminal_size().columns)
    lines: list[str] = []
    for line in text.splitlines():
        indent = rest if lines else first
        if sys.stdout.isatty():
            lines.append(
                textwrap.fill(
                    line,
                    width,
                    initial_indent=indent,
                    subsequent_indent=rest,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            )
        else:
            lines.append((indent + line).rstrip())
    return "\n".join(lines)


def section(title: str, parts: Iterable[str], gap: str = "\n") -> str:
    text = gap.join(filter(None, parts))
    return text and f"{title}\n{text}"


def _items(title: str, texts: Iterable[str]) -> str:
    return section(title, (wrapped(text, "  - ") for text in texts))


def as_text(task: Shown) -> str:
    facts = [task["state"], task["commit"] and f"commit {task['commit'][:12]}", "accepted" * task["seen"]]
    facts += [risk["text"] for risk in task["risks"]]
    head = [f"Task {task['id']}: {one_line(task['title'])}", " · ".join(filter(None, facts)), task["notice"]]
    parts = ["\n".join(filter(None, head))]
    if "transcript" in task:
        parts += map(_conversation, task["sessions"], task["transcript"])
        parts.append("" if task["sessions"] else "No session of it is on record here.")
    else:
        parts += _account(task)
    parts += map(_patch, task.get("diff", ()))
    parts.append(_next(task))
    return "\n\n".join(filter(None, parts))


def _account(task: Shown) -> list[str]:
    question = task["question"]
    tried = [
        text
        for text in task["progress"]
        if " ".join(text.split()[:8]) not in " ".join((question or "").split())
    ]
    tried += [f"Session {attempt['session']}: {attempt['reason']}" for attempt in task["attempts"]]
    return [
        section("Question" if question else "Blocked", [wrapped(question or task["reason"] or "")]),
        section("Summary", [] if task["progress"] else [wrapped(task["summary"])]),
        _items("Flags", map(flag_text, task["flags"])),
        _items("Decisions", task["decisions"]),
        _items("Lessons", task["lessons"]),
        _items("What was tried", tried),
        section("Files", _files(task["files"])),
        section("Checks", map(_check, task["checks"])),
        section("Sessions", _sessions(task)),
    ]


def _counts(file: File) -> str:
    return "" if file["added"] is None else f"+{file['added']:,} -{file['removed']:,}"


def _files(files: Sequence[File]) -> list[str]:
    shown = [(one_line(file["path"]), _counts(file)) for file in files[:MOST_FILES]]
    width = max((len(path) for path, _ in shown), default=0)
    lines = [f"  {path:{width}}  {counts}".rstrip() for path, counts in shown]
    if len(files) > MOST_FILES:
        lines.append(f"  and {len(files) - MOST_FILES:,} more")
    return lines


def _check(check: CheckRun) -> str:
    if check["passed"]:
        return f"  passed  {check['command']}"
    output = [f"          | {line}" for line in check["output"].splitlines()[-OUTPUT_LINES:]]
    return "\n".join([f"  failed  {check['command']} ({check['status']})", *output])


def _outcome(session: Session) -> str:
    return session["outcome"] or ("queued" if session["queued"] else "running")


def _sessions(task: Shown) -> list[str]:
    if not task["sessions"]:
        return []
    headings = ["session", "kind", "agent", "outcome", "time", "peak tokens", "ceiling", "trims", "cost"]
    rows = [
        [
            *(str(each["id"]), each["kind"], each["agent"], _outcome(each)),
            None if each["seconds"] is None else span(each["seconds"]),
            *(each["tokens"], each["ceiling"], len(each["trims"]), each["cost"]),
        ]
        for each in task["sessions"]
    ]
    if any(each["worker"] for each in task["sessions"]):
        headings.append("worker")
        for row, each in zip(rows, task["sessions"], strict=True):
            row.append(each["worker"])
    total = f"  Billed for {task['spend']:,} tokens: {'about ' * task['cost_estimated']}${task['cost']:,.2f}."
    return [textwrap.indent(table(headings, rows), "  "), total]


def _patch(file: FileDiff) -> str:
    lines = [f"=== {one_line(file['path'])}  {_counts(file)}".rstrip(), file["patch"].rstrip("\n")]
    return "\n".join(filter(None, [*lines, file["notice"] and f"[{file['notice']}]"]))


def _conversation(session: Session, talk: Conversation) -> str:
    title = f"=== Session {session['id']} ({session['agent']}{on_worker(session)}, {session['kind']})"
    end = f"{_outcome(session)}, at a peak of {session['tokens']:,} of {session['ceiling']:,} tokens"
    if trims := session["trims"]:
        end += f"; {plural(len(trims), 'trim')} kept out {sum(trim['tokens'] for trim in trims):,}"
    parts = [
        title,
        talk["notice"],
        *map(_turn, talk["turns"]),
        f"--- {end}. {session['handoff'] or ''}".rstrip(),
    ]
    return "\n\n".join(filter(None, parts))


def _ends(lines: list[str]) -> list[str]:
    if len(lines) <= RESULT_LINES:
        return lines
    half, between = RESULT_LINES // 2, plural(len(lines) - RESULT_LINES, "more line")
    return [*lines[:half], f"… {between} that the agent saw, in --json", *lines[-half:]]


def _turn(turn: Turn) -> str:
    if turn["tool"] is None:
        return section(f"{_SPEAKERS.get(turn['role'], turn['role'])}:", [wrapped(turn["text"].strip())])
    lines = [wrapped(f"{turn['tool']}: {turn['target']}{' (failed)' * turn['failed']}", "> ")]
    lines += [f"  | {line}".rstrip() for line in _ends(turn["text"].splitlines())]
    if turn["trimmed"]:
        lines.append(f"  [trimmed: {turn['trimmed']}]")
    return "\n".join(filter(None, [*lines, wrapped(turn["note"])]))


def _next(task: Shown) -> str:
    if not task["command"]:
        return ""
    text = f"Then: {task['command']}"
    if task["state"] == "done" and task["commit"]:
        text += f'\n  or: forge-supervisor undo {shlex.quote(task["id"])} --note "WHY"'
    return text
