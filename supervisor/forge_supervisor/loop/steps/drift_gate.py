"""Gathering the evidence for drift, and acting on what is found."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor.checks import all_checks
from forge_supervisor.checks.drift import find_drift
from forge_supervisor.checks.evidence import Case, FileChange, Finding
from forge_supervisor.context.degradation import came_back, circles
from forge_supervisor.context.transcript import Message, read_transcript
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.memory import entries, model
from forge_supervisor.loop.run import Run
from forge_supervisor.task import digest, facts
from forge_supervisor.text import some
from forge_supervisor.work import old_failures
from forge_supervisor.workspace.plan_watch import Turn, checks_by_owner, weakened_checks

MOST_FILES = 2000
EARLIER_TASKS, EARLIER_A_FILE = 50, 3
MOST_DECISIONS = 200


async def search(run: Run, job: Job) -> str | None:
    """In work that has passed its checks. Returns why the attempt fails, if it does."""
    if not run.settings.drift.enabled:
        return None
    findings = await asyncio.to_thread(find_drift, await _gather(run, job))
    if edited := job.chain.effort.edited_checks:
        now = checks_by_owner(await run.plan.read())
        for owner, checks in edited.items():
            if lost := "`, `".join(sorted(set(checks) - set(now.get(owner, checks)))):
                findings.append(
                    Finding("tampering", f"The agent edited the checks of {owner}. Put back: `{lost}`.")
                )
    return _act_on(run, job, findings, may_fail=True)


def note_edited_checks(run: Run, job: Job, turns: Sequence[Turn], *, surely_agent: bool) -> None:
    """What may have been a person's edit can only be reported."""
    for weakened in filter(None, map(weakened_checks, turns)):
        if surely_agent:
            job.record(facts.Noticed(edited_checks=weakened))
        else:
            texts = [f"The checks of {owner} were edited during a session." for owner in weakened]
            _act_on(run, job, [Finding("tampering", text) for text in texts])


def note_circles_in_session(run: Run, job: Job, messages: Sequence[Message]) -> None:
    _act_on(run, job, [Finding("recursive_errors", text) for text in circles(messages)])


def note_circles_in_chain(run: Run, job: Job) -> None:
    """A failure or a tree that goes A, B, A."""
    trees, found = job.chain.history.trees, []
    if back := came_back(job.chain.history.failures or [[]]):
        found.append(
            f"Across sessions, {some(back, 3)} failed, gave way to another failure, and failed again."
        )
    if len(trees) > 2 and trees[-1] != trees[-2] and trees[-1] in trees[:-2]:
        found.append("Across sessions, the files were changed and then changed back.")
    _act_on(run, job, [Finding("recursive_errors", text) for text in found])


def _act_on(run: Run, job: Job, findings: Sequence[Finding], *, may_fail: bool = False) -> str | None:
    """Signal each finding. Returns the evidence of those that fail the attempt."""
    settings, failing = run.settings.drift, []
    task, session = job.chain.task.id, job.chain.session
    for finding in findings:
        action, evidence = getattr(settings, finding.rule), run.host.redact(finding.evidence)
        if action == "off" or not settings.enabled:
            continue
        if action == "fail" and may_fail:
            failing.append(evidence)
        elif digest(finding) in job.chain.history.seen:
            continue
        else:
            action = "flag"
            job.record(facts.Noticed(drift=frozenset({digest(finding)})))
        run.ledger.add_signal(run.plan.key, task, session, finding.sign, action, evidence)
        message = f"Task {task} shows a sign of drift: {finding.sign}."
        for event in (
            events.DriftSignal(type=finding.sign, action=action, evidence=evidence),
            events.Alert(alert="HallucinationDetected", severity="warning", message=message),
        ):
            event.task, event.session = task, session
            run.bus.emit(event)
    return " ".join(failing) or None


async def _gather(run: Run, job: Job) -> Case:
    chain, workspace = job.chain, job.workspace
    repo, task = workspace.repo, chain.task
    folder = os.path.relpath(workspace.cwd, repo.top)

    def local(path: str) -> str:
        return path if folder == "." else os.path.relpath(path, folder)

    changes = (await workspace.own_changes(chain.work))[:MOST_FILES]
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
    listed = await repo.git("ls-tree", "-r", "-z", "--name-only", chain.work.tree)
    loop = asyncio.get_running_loop()

    def read(paths: Sequence[str]) -> dict[str, str]:
        """For the thread that searches: only there does it become known which files matter."""
        blobs = {f"{chain.work.tree}:{os.path.normpath(Path(folder, path))}": path for path in paths}
        found = asyncio.run_coroutine_threadsafe(git.read_texts(repo, list(blobs)), loop).result()
        return {blobs[name]: text for name, text in found.items()}

    remembered = await entries.current(run.ledger, run.project, {run.plan.key: await run.plan.read()})
    at_start = run.ledger.fact(old_failures.TESTS, {})
    return Case(
        task="\n".join([*task.parents, task.block, task.section]),
        changes=files,
        messages=messages or [Message("prompt", "")],
        files=[local(path) for path in listed.split("\0") if path],
        targets=task.targets,
        checks=[check.command for check in all_checks(run.settings, chain.checks)],
        constraints=run.settings.constraints,
        decisions=model.texts(remembered, "decision")[-MOST_DECISIONS:],
        earlier=[
            (name, FileChange(local(path), texts.get(f"{commit}^:{path}"), texts.get(f"{commit}:{path}")))
            for name, commit, path in pairs
        ],
        sees_tools=chain.history.sees_tools,
        failing=[name for names in (*chain.history.failures, chain.handoff.failing) for name in names],
        failing_at_start=[name for names in at_start.values() for name in names],
        read=read,
    )
