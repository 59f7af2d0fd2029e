"""How long `tasks` takes to list a large plan of records, from the start of its process."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

TASKS = 5_000
ROUNDS = 3


def _plans() -> dict[str, str]:
    """Half of each plan is done."""
    text = "Add the handler, validate its input, and cover the failures with tests. " * 3
    stories, master, beads, ralphy, sprint = [], [], [], [], {}
    for number in range(1, TASKS + 1):
        done = number <= TASKS // 2
        said = {"title": f"Add handler {number}", "description": text}
        usual = {"id": number, **said, "priority": number % 3}
        needs = [number // 2] if number > 1 else []
        links = [{"issue_id": number, "depends_on_id": need, "type": "blocks"} for need in needs]
        stories.append(usual | {"acceptanceCriteria": ["It answers", "It is tested"], "passes": done})
        master.append(
            usual | {"details": text, "dependencies": needs, "status": "done" if done else "pending"}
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


def _cpu_seconds(folder: str, name: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "forge_supervisor", "tasks", "--plan", name]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure() -> list[tuple[str, str, str]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True)
        for name, text in _plans().items():
            (Path(folder) / name).write_text(text)
            seconds = min(_cpu_seconds(folder, name) for _ in range(ROUNDS))
            rows.append((f"`tasks` on a {name} of {TASKS:,}", f"{seconds:.2f} s of CPU", "under 2 s"))
    return rows
