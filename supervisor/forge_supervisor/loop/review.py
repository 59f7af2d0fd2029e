"""The review gate: a fresh, read-only session judges a task's diff, or an epic's checklist."""

import re

from forge_supervisor import events, git
from forge_supervisor.agents.registry import limits_for
from forge_supervisor.agents.spec import Profile
from forge_supervisor.context.trim import fit
from forge_supervisor.loop import checking, consulting
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import Blocked
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Epic, Task
from forge_supervisor.text import one_line, some

TRIES = 2
DIFF_BYTES = 200_000
_OBJECTION = re.compile(r"^[\s*-]*Objection\**:\**\s*(\S.*)$", re.MULTILINE)


def _reviewer(run: Run) -> Profile:
    return run.agent(run.settings.review.agent, run.settings.review.model)


async def _objections(workspace: Workspace, task: Task, chain: Chain | None, prompt: str) -> list[str] | None:
    """Empty for an approval. None if no session gave a verdict."""
    for _ in range(TRIES):
        outcome = await consulting.consult(
            workspace, task, chain, _reviewer(workspace.run), "review", prompt, "read"
        )
        answer = consulting.answer_of(outcome)
        objections = [one_line(text, 300) for text in _OBJECTION.findall(answer)[:8]]
        if objections or outcome.promise == "blocked":
            return objections or [one_line(answer[-600:], 600) or "No reason was given."]
        if outcome.promise == "complete":
            return []
    return None


async def review_task(workspace: Workspace, chain: Chain) -> str | None:
    """Returns the objections, if there are any."""
    run, task = workspace.run, chain.task
    if not run.settings.review.enabled:
        return None
    paths = [change.path for change in await workspace.own_changes(chain)]
    command = (
        "--literal-pathspecs",
        "diff-tree",
        "-p",
        "-M",
        chain.baseline.tree,
        chain.tree,
        "--",
        *paths[:500],
    )
    diff = (
        (await workspace.repo.attempt(*command, keep=DIFF_BYTES)).stdout.decode(errors="replace")
        if paths
        else ""
    )
    shown = fit(run.host.redact(diff), limits_for(run.settings, _reviewer(run)).warning // 3, run.host.count)
    constraints = [constraint.rule for constraint in run.settings.constraints]
    prompt = run.prompts.render(
        "review", task=task, files=some(paths, 30), diff=shown, constraints=constraints
    )
    objections = await _objections(workspace, task, chain, prompt)
    if objections is None:
        raise Blocked(
            f"Its checks pass, but {TRIES} review sessions gave no verdict. See `logs`, or turn review off."
        )
    run.emit(events.Reviewed(task=task.id, approved=not objections, objections=objections))
    if objections:
        return "The review objected. " + " ".join(objections)
    # What is committed must be what was checked, even if the reviewer could not be kept from writing.
    if (tree := await git.snapshot(workspace.repo)) != chain.tree:
        chain.tree = tree
        return await checking.run_checks(workspace, chain)
    return None


async def review_epic(workspace: Workspace, epic: Epic) -> None:
    """What is not found to be met stays flagged for a person."""
    run, name, open_items = workspace.run, f"epic-{epic.id}", list(epic.checklist)
    judged = False
    try:
        if run.settings.review.enabled:
            files = list(
                dict.fromkeys(
                    path for row in run.ledger.finished(run.plan.key, epic.id) for path in row.files
                )
            )
            prompt = run.prompts.render("epic_review", epic=epic, files=some(files, 60))
            if (
                objections := await _objections(workspace, Task(name, epic.title, epic.id), None, prompt)
            ) is not None:
                open_items, judged = objections, True
    finally:
        for item in open_items:
            run.ledger.add_signal(run.plan.key, name, None, "checklist", "flag", run.host.redact(item))
        run.emit(events.EpicChecklist(epic=epic.id, judged=judged, open_items=open_items))
