"""How long `tasks` takes to list a large plan of each kind, from the start of its process."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

TASKS = 5_000
ROUNDS = 3
TEXT = "Add the handler, validate its input, and cover the failures with tests. " * 3


def _records() -> dict[str, str]:
    stories, master, beads, ralphy, sprint = [], [], [], [], {}
    for number in range(1, TASKS + 1):
        done = number <= TASKS // 2
        said = {"title": f"Add handler {number}", "description": TEXT}
        usual = {"id": number, **said, "priority": number % 3}
        needs = [number // 2] if number > 1 else []
        links = [{"issue_id": number, "depends_on_id": need, "type": "blocks"} for need in needs]
        stories.append(usual | {"acceptanceCriteria": ["It answers", "It is tested"], "passes": done})
        master.append(
            usual | {"details": TEXT, "dependencies": needs, "status": "done" if done else "pending"}
        )
        beads.append(
            usual | {"issue_type": "task", "dependencies": links, "status": "closed" if done else "open"}
        )
        ralphy.append(said | {"completed": done})
        sprint[f"{number // 10}-{number % 10}-add-a-handler"] = "done" if done else "backlog"
    return {
        "prd.json": json.dumps({"userStories": stories}, indent=2),
        "feature_list.json": json.dumps(stories, indent=2),
        "tasks.json": json.dumps({"master": {"tasks": master}}, indent=2),
        "issues.jsonl": "\n".join(map(json.dumps, beads)),
        "tasks.yaml": yaml.safe_dump({"tasks": ralphy}),
        "sprint-status.yaml": yaml.safe_dump({"development_status": sprint}),
    }


def _each(template: str, done: str = "", not_done: str = "") -> list[str]:
    """The template filled in for every task."""
    return [
        template.format(n=number, text=TEXT, mark=done if number <= TASKS // 2 else not_done)
        for number in range(1, TASKS + 1)
    ]


def _markdown() -> dict[str, str]:
    heading = "### Task {n}: Add handler {n}"
    fence = "```markdown\n# Usage\n```sh\nserve {n}\n```\n```\n"
    header = "| ID | Task | Status |\n| --- | --- | --- |\n"
    plans = {
        "boxes.md": _each("- [{mark}] Task {n}: Add handler {n}\n  {text}\n", "x", " "),
        "heading-icons.md": _each(heading + "{mark}\n\n{text}\n\n", " ✅"),
        "status-lines.md": _each(heading + "\n\n**Status:** {mark}\n\n{text}\n\n", "Done", "Pending"),
        "table.md": [header, *_each("| {n} | Add handler {n} | {mark} |\n", "Done", "Pending")],
        "tracking-list.md": _each("- [{mark}] Task {n}: Add handler {n}\n", "x", " ")
        + _each("\n" + heading + "\n\n{text}\n"),
        "icon-list.md": _each("- {mark} Add handler {n}\n", "✅", "⬜"),
        "nested-fences.md": _each(heading + "\n\n- [{mark}] Document it\n\n" + fence + "\n", "x", " "),
    }
    return {name: "# Plan\n\n" + "".join(parts) for name, parts in plans.items()}


def _backlog() -> dict[str, str]:
    template = (
        "---\nid: TASK-{n}\ntitle: Add handler {n}\nstatus: {mark}\nlabels: []\ndependencies: []\n---\n\n"
        "## Description\n\n{text}\n\n## Acceptance Criteria\n- [ ] #1 It answers\n- [ ] #2 It is tested\n"
    )
    files = enumerate(_each(template, "Done", "To Do"), 1)
    return {f"backlog/tasks/task-{number} - Add-handler.md": text for number, text in files}


def _gsd() -> dict[str, str]:
    """Five tasks in a PLAN, and ten PLANs in a phase."""
    tasks = _each(
        '<task type="auto">\n<name>Task {n}: Add handler {n}</name>\n<files>src/handler_{n}.py</files>\n'
        "<action>{text}</action>\n<verify>pytest -q</verify>\n<done>It answers.</done>\n</task>\n"
    )
    files = {}
    for first in range(0, TASKS, 5):
        phase, number = first // 50 + 1, first // 5 % 10 + 1
        stem = f".planning/phases/{phase:02}-part/{phase:02}-{number:02}"
        head = f"---\nphase: {phase:02}-part\nplan: {number:02}\ndepends_on: []\n---\n\n"
        files[f"{stem}-PLAN.md"] = f"{head}<tasks>\n{''.join(tasks[first : first + 5])}</tasks>\n"
        if first < TASKS // 2:
            files[f"{stem}-SUMMARY.md"] = "Done.\n"
    return files


def _cpu_seconds(folder: str, name: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "forge_supervisor", "tasks", "--plan", name]
    # An installed package has its bytecode, so the first round writes that.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/.bytecode"}
    listed = subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if listed.count(b"handler") < TASKS:
        raise RuntimeError(f"Not every task of {name} was listed.")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure() -> list[tuple[str, str, str]]:
    """Half of each plan is done."""
    files = _markdown() | _records() | _backlog() | _gsd()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True)
        for name, text in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        for name in dict.fromkeys(Path(name).parts[0] for name in files):
            seconds = min(_cpu_seconds(folder, name) for _ in range(ROUNDS))
            rows.append((f"`tasks` on {TASKS:,} tasks in `{name}`", f"{seconds:.2f} s of CPU", "under 2 s"))
    return rows
