"""`init`: a commented config, a starter plan, and a guess at the test command."""

import json
import os
import re
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.config import CONFIG_FILE
from forge_supervisor.context.tokens import vocabulary
from forge_supervisor.errors import PlanError
from forge_supervisor.project import Project

CONFIG = """\
# Settings for forge-supervisor. None is required; the values in comments are the defaults.
# Flags and FORGE_* variables override this file. docs/settings.md lists every key.

# Commands that must all pass before a task is ticked.
{verify}

{plan}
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
PLAN = """\
# Progress

Say here, in a sentence or two, what this project is. Every session is told.

## Epic 1: First steps

- [ ] Task 1.1: Describe in the README how to run this project's tests
  - Replace this task with your own. Keep each to one or two files and about ten minutes.
  - Verify: `grep -qi test README.md`
"""
# A file, what it must hold, and the command that this suggests. The first to match wins.
_GUESSES = (
    ("Makefile", r"^test\s*:", "make test"),
    ("justfile", r"^test\b.*:", "just test"),
    ("pnpm-lock.yaml", "", "pnpm test"),
    ("yarn.lock", "", "yarn test"),
    ("package.json", r'"test"\s*:\s*"(?!echo \\"Error)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("uv.lock", r'"pytest"', "uv run pytest -q"),
    ("pytest.ini", "", "pytest -q"),
    ("pyproject.toml", "pytest", "pytest -q"),
    ("setup.cfg", "pytest", "pytest -q"),
    ("tests/test_*.py", "", "pytest -q"),
    ("pom.xml", "", "mvn -q test"),
    ("gradlew", "", "./gradlew test"),
)


def guess_test_command(root: Path) -> str | None:
    for pattern, content, command in _GUESSES:
        path = next((path for path in root.glob(pattern) if path.is_file()), None)
        if path and re.search(content, path.read_text("utf-8", errors="replace"), re.MULTILINE):
            return command
    return None


def initialise(project: Project, *, download: bool) -> list[str]:
    """Returns what was done, a line for each step."""
    root, steps, plan_line = project.root, [], "# plan: progress.md"
    try:
        steps.append(f"Kept the plan {project.show(plans.locate(root, None))}.")
    except PlanError:
        with (root / "progress.md").open("x", encoding="utf-8") as file:
            file.write(PLAN)
        steps.append("Wrote progress.md. Put your tasks in it.")
        if others := [project.show(path) for path in plans.candidates(root) if path.name != "progress.md"]:
            steps.append(
                f"These look like plans too; choose one with `plan:` in the config: {', '.join(others[:5])}."
            )
            plan_line = f"# plan: {json.dumps(others[0])}"
    if os.path.lexists(config := root / CONFIG_FILE):
        steps.append(f"Kept {CONFIG_FILE}.")
    else:
        guess = guess_test_command(root)
        config.parent.mkdir(exist_ok=True)
        verify = f"verify:\n  - {guess}" if guess else "# verify:\n#   - make test"
        config.write_text(CONFIG.format(verify=verify, plan=plan_line), "utf-8")
        advice = (
            f"Its check is `{guess}`, which is a guess." if guess else "Put your test command under `verify`."
        )
        steps.append(f"Wrote {CONFIG_FILE}. {advice}")
    if download and vocabulary.find(os.environ) is None:
        steps.append(fetch_vocabulary())
    return [*steps, "Next: forge-supervisor run --dry-run"]


def fetch_vocabulary() -> str:
    try:
        return f"Saved tiktoken's vocabulary as {vocabulary.download(os.environ)}."
    except OSError as error:
        return f"Could not download tiktoken's vocabulary ({error}). A cautious estimator counts instead."
