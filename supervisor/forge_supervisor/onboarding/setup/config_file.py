"""Writing a new config, and setting a key in one that a person has."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from forge_supervisor.files import write_atomic
from forge_supervisor.plan.source import Draft, Source

TEMPLATE = """\
# Settings for forge-supervisor. None is required; the values in comments are the defaults.
# Flags and FORGE_* variables override this file. docs/settings.md lists every key.

{plan}

# Commands that must all pass before a task is ticked.
{verify}

# With --worktree or --jobs, this prepares each new worktree.
{worktree}

# Run the agent and the checks under bubblewrap, with your home folder hidden. See `doctor --contain`.
{contain}

# agent: claude

# session:
#   ceiling: 15000    # set only this, and the other lines follow it
#   warning: 12000    # the agent is told to wrap up
#   critical: 14000   # it is halted, and a fresh session takes over
#   count: task       # `context` counts the agent's own overhead too

# attempts: 3         # failed or fruitless sessions before a task is blocked
# max_sessions: 12
# timeouts: {{idle: 10m, session: 45m, check: 15m, stop: 5s}}

# There is no cap on spend unless you set one:
# budgets: {{max_cost: 50, daily_cost: 20}}
"""
Value = str | list[str]


def _written(value: Value) -> str:
    """As YAML on one line, quoted only if it must be."""
    if isinstance(value, list) or not value.isprintable():
        return json.dumps(value)
    return yaml.safe_dump(value, allow_unicode=True, width=float("inf")).partition("\n")[0]


def render(
    plan_keys: dict[str, Value],
    checks: Sequence[str],
    untried: Sequence[str],
    setup: str,
    *,
    contain: bool = False,
) -> bytes:
    """`untried` checks are written as comments."""
    plan = [f"{key}: {_written(value)}" for key, value in plan_keys.items()] or ["# plan: progress.md"]
    verify = ["verify:", *(f"  - {_written(each)}" for each in checks)] if checks else ["# verify:"]
    verify += [f"#  - {_written(each)}" for each in untried or ([] if checks else ["make test"])]
    worktree = f"worktree:\n  setup: {_written(setup)}" if setup else "# worktree: {setup: make install}"
    contained = "contain:\n  enabled: true" if contain else "# contain: {enabled: false}"
    text = TEMPLATE.format(
        plan="\n".join(plan), verify="\n".join(verify), worktree=worktree, contain=contained
    )
    return text.encode()


def set_key(path: Path, key: str, value: Value) -> bool:
    """Every other byte stays, and an earlier value becomes a comment. False if the file's form forbids it."""
    source = Source(path.read_bytes(), path)
    draft, lines = Draft(source), source.lines
    last = max((row for row, line in enumerate(lines) if line.strip()), default=0)
    after = next((row for row, line in enumerate(lines) if line.startswith(f"# {key}:")), last)
    within = False
    for row, line in enumerate(lines):
        if re.match(r"[^\s#\]-]", line):
            within = re.match(rf"{key}\s*:", line) is not None
        if within and line.strip() and not line.lstrip().startswith("#"):
            draft.splice(row, 0, 0, "# ")
            after = row
    draft.add_after(after, [f"{key}: {_written(value)}"])
    changed = draft.render()
    try:
        before, now = (yaml.safe_load("\n".join(each.lines)) for each in (source, Source(changed, path)))
    except yaml.YAMLError:
        return False
    if now != (before or {}) | {key: value}:
        return False
    write_atomic(path, changed)
    return True
