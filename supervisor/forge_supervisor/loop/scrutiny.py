"""Gathering the evidence for drift, and acting on what is found."""

import asyncio
import os
from collections.abc import Sequence

from forge_supervisor import events, git
from forge_supervisor.checks.claims import mentions_a_path
from forge_supervisor.checks.drift import find_drift
from forge_supervisor.checks.evidence import Case, FileChange, Finding
from forge_supervisor.context.coverage import may_write
from forge_supervisor.context.degradation import came_back, circles
from forge_supervisor.context.transcript import Message, read_transcript
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan
from forge_supervisor.text import some

MOST_FILES = 2000
EARLIER_TASKS, EARLIER_A_FILE = 50, 3
MOST_DECISIONS = 200


def act_on(run: Run, chain: Chain, findings: Sequence[Finding], *, may_fail: bool = True) -> str | None:
    """Signal each finding. Returns the evidence of those that fail the attempt."""
    settings, failing = run.settings.drift, []
    for finding in findings:
        action = getattr(settings, finding.rule) if settings.enabled else "off"
        action = "flag" if action == "fail" and not may_fail else action
        evidence = run.host.redact(finding.evidence)
        if action == "fail":
            failing.append(evidence)
        elif action == "off" or not chain.first_sight(finding):
            continue
        run.ledger.add_signal(run.plan.key, chain.task.id, chain.session, finding.sign, action, evidence)
        run.emit(
            events.DriftSignal(
                task=chain.task.id, session=chain.session, type=finding.sign, action=action, evidence=evidence
            )
        )
        message = f"Task {chain.task.id} shows a sign of drift: {finding.sign}."
        run.emit(
            events.Alert(
                task=chain.task.id,
                session=chain.session,
                alert="HallucinationDetected",
                severity="warning",
                message=message,
            )
        )
    return " ".join(failing) or None


def after_session(run: Run, chain: Chain, messages: Sequence[Message], before: Plan, after: Plan) -> None:
    """What only this moment can show: edits to the plan's checks, and circles in unfinished work."""
    if after.raw != before.raw and not chain.worktree:
        then, now = _checks_by_task(before), _checks_by_task(after)
        bent = {name: checks for name, checks in then.items() if set(checks) - set(now.get(name, checks))}
        if may_write(
            messages, {before.path.name, after.path.name, *(source.name for source in before.sources)}
        ):
            chain.bent = bent | chain.bent
        elif not chain.sees_tools:
            # It may have been a person, so these can only be reported.
            found = [
                Finding("tampering", f"The checks of {name} were edited during a session.") for name in bent
            ]
            act_on(run, chain, found, may_fail=False)
            if ticked := [
                t.id
                for t in before.tasks
                if t.state == "open" and (new := after.find(t)) and new.state == "done"
            ]:
                run.caution(
                    f"Ticked during a session, and not checked: {some(ticked)}. If that was not you, clear the box."
                )
    if not chain.promised:
        act_on(run, chain, [Finding("recursive_errors", text) for text in circles(messages)], may_fail=False)


def after_failure(run: Run, chain: Chain) -> None:
    """A failure or a tree that goes A, B, A along the chain."""
    found = []
    if back := came_back(chain.failures or [[]]):
        found.append(
            f"Across sessions, {some(back, 3)} failed, gave way to another failure, and failed again."
        )
    if len(chain.trees) > 2 and chain.trees[-1] != chain.trees[-2] and chain.trees[-1] in chain.trees[:-2]:
        found.append("Across sessions, the files were changed and then changed back.")
    act_on(run, chain, [Finding("recursive_errors", text) for text in found], may_fail=False)


def _checks_by_task(plan: Plan) -> dict[str, list[str]]:
    own = {f"task {task.id}": [check.command for check in task.checks] for task in plan.tasks}
    return own | {"the plan": [check.command for check in plan.checks]}


async def before_landing(workspace: Workspace, chain: Chain) -> str | None:
    """Returns why the attempt fails, if it does."""
    run = workspace.run
    if not run.settings.drift.enabled:
        return None
    findings = await asyncio.to_thread(find_drift, await _gather(workspace, chain))
    if chain.bent:
        now = _checks_by_task(await run.plan.read())
        findings += [
            Finding(
                "tampering",
                f"The agent edited the checks of {name}. Put back: `{'`, `'.join(sorted(lost))}`.",
            )
            for name, checks in chain.bent.items()
            if (lost := set(checks) - set(now.get(name, checks)))
        ]
    return act_on(run, chain, findings)


async def _gather(workspace: Workspace, chain: Chain) -> Case:
    run, repo, task = workspace.run, workspace.repo, chain.task
    folder = os.path.relpath(workspace.cwd, repo.top)

    def local(path: str) -> str:
        return path if folder == "." else os.path.relpath(path, folder)

    changes = (await workspace.own_changes(chain))[:MOST_FILES]
    modified = [change.path for change in changes if change.old]
    pairs = [
        (*work, path)
        for path, works in run.ledger.who_changed(run.plan.key, modified, EARLIER_TASKS).items()
        for work in works[:EARLIER_A_FILE]
    ]
    names = [entry.split()[1] for change in changes for entry in (change.old, change.new) if entry]
    texts = await git.read_texts(
        repo, names + [f"{commit}{side}:{path}" for _, commit, path in pairs for side in ("^", "")]
    )
    files = [
        FileChange(local(c.path), *(entry and texts.get(entry.split()[1], "") for entry in (c.old, c.new)))
        for c in changes
    ]
    messages = await asyncio.to_thread(read_transcript, run.state.transcript(chain.session or 0))
    cites_files = any(message.role == "say" and mentions_a_path(message.text) for message in messages)
    listed = await repo.git("ls-tree", "-r", "-z", "--name-only", chain.tree) if cites_files else ""
    return Case(
        task="\n".join([*task.parents, task.block, task.section]),
        changes=files,
        messages=messages or [Message("prompt", "")],
        files=listed.split("\0"),
        targets=task.targets,
        checks=[check.command for check in run.checks(chain)],
        constraints=run.settings.constraints,
        decisions=[text for _, text in run.ledger.remarks(run.plan.key, "decision", MOST_DECISIONS)],
        earlier=[
            (name, FileChange(local(path), texts.get(f"{commit}^:{path}"), texts.get(f"{commit}:{path}")))
            for name, commit, path in pairs
        ],
        sees_tools=chain.sees_tools,
    )
