"""Loads the model-labelled cases."""

from pathlib import Path

import yaml

from forge_supervisor import plan
from forge_supervisor.checks.drift import find_drift
from forge_supervisor.checks.evidence import Case, FileChange
from forge_supervisor.config import Constraint
from forge_supervisor.context.transcript import Call, Message


def cases_in(folder):
    return {
        f"{path.stem}: {case['name']}": case
        for path in sorted(folder.glob("*.yaml"))
        for case in yaml.safe_load(path.read_text())
    }


CASES = cases_in(Path(__file__).with_name("cases"))


def message(number, step, files):
    if "say" in step:
        return Message("say", step["say"])
    key, kind = next(
        pair
        for pair in (("run", "shell"), ("read", "read"), ("edit", "edit"), ("write", "write"))
        if pair[0] in step
    )
    call = Call(str(number), kind, kind, step[key], step.get("old", ""), step.get("new", ""))
    shown = files.get(step[key], "") if kind == "read" else step.get("output", "")
    return Message("tool", shown, call, failed=step.get("failed", False))


def found_in(case):
    before, after, decisions = case.get("before") or {}, case["after"] or {}, case.get("decisions", [])
    constraints = [Constraint(**constraint) for constraint in case.get("constraints", [])]
    nowhere = Path("/nowhere")
    task = plan.parse(case["task"].encode(), nowhere / "progress.md", nowhere).tasks[0]
    brief = "\n".join(
        [case["task"], *(constraint.rule for constraint in constraints), *decisions, *case.get("checks", [])]
    )
    return find_drift(
        Case(
            task=case["task"],
            changes=[FileChange(path, before.get(path), text) for path, text in after.items()],
            messages=[
                Message("prompt", brief),
                *(message(n, step, before) for n, step in enumerate(case["transcript"])),
            ],
            files=[path for path, text in (before | after).items() if text is not None],
            targets=task.targets,
            checks=[*case.get("checks", []), *(check.command for check in task.checks)],
            constraints=constraints,
            decisions=decisions,
            failing=case.get("failing", []),
            failing_at_start=case.get("failing_at_start", []),
            read=lambda paths: {path: before[path] for path in paths},
            earlier=[
                ("0", FileChange(path, text, before.get(path)))
                for path, text in case.get("earlier", {}).items()
                if path in after
            ],
        )
    )
