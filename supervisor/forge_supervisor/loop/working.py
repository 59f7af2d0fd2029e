"""Working: one session on a task, and what it leaves. It never ticks or commits."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from forge_supervisor import events, git
from forge_supervisor.agents.faults import Kind
from forge_supervisor.agents.helper import script_path
from forge_supervisor.agents.registry import adapter_class, limits_for, window_key
from forge_supervisor.agents.session import PULSE, Order, run_session
from forge_supervisor.agents.spec import Ending, Outcome, Profile, SessionSpec
from forge_supervisor.brief import Assignment, Briefer
from forge_supervisor.context.coverage import may_write
from forge_supervisor.context.pipeline import prune
from forge_supervisor.context.processors import processors
from forge_supervisor.context.transcript import Message
from forge_supervisor.errors import AgentUnusableError, ConfigError
from forge_supervisor.loop import memory, ownership
from forge_supervisor.loop.chain import Chain, Phase, digest
from forge_supervisor.loop.run import LiveSession, Run
from forge_supervisor.loop.verdicts import Evidence, all_denied
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan, Task, kind_of
from forge_supervisor.store import storing
from forge_supervisor.text import some

OnPivot = Callable[[Workspace, Chain, events.PivotBegun], Coroutine[Any, Any, None]]
PLAN_BEFORE = "plan.before"


def open_session(
    workspace: Workspace,
    task: Task,
    agent: Profile,
    prompt: str,
    kind: str = "work",
    access: Literal["write", "read", "none"] = "write",
) -> SessionSpec:
    run = workspace.run
    limits = limits_for(run.settings, agent)
    lines = (limits.warning, limits.critical, limits.ceiling)
    number = run.ledger.open_session(run.plan.key, task.id, task.epic, kind, agent.name, lines)
    folder = run.state.session(number)
    with storing("a transcript", folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    wrap_up = run.prompts.render("wrap_up", kind=kind, edited=True)
    spec = SessionSpec(
        number, task.id, kind, prompt, wrap_up, workspace.cwd, folder, agent, limits, run.settings, access
    )
    return replace(spec, wrap_up_unedited=run.prompts.render("wrap_up", kind=kind, edited=False))


async def hold_session(run: Run, spec: SessionSpec, emit: events.Emit | None = None) -> Outcome:
    """Run a session where orders can reach it, and note what it shows about its provider."""
    run.live[spec.session] = LiveSession(spec.task)
    control = run.live[spec.session].control
    if run.gate.closed:
        control.send(Order.STOP)
    host = replace(run.host, environment={**run.host.environment, "GIT_REFLOG_ACTION": git.AGENT_ACTION})
    try:
        with storing("a transcript", spec.folder):
            outcome = await run_session(spec, host, emit or run.emit, control)
    finally:
        del run.live[spec.session]
    agent = spec.agent
    if outcome.window and outcome.window != agent.window:
        run.ledger.set_fact(window_key(agent), outcome.window)
    if outcome.fault is None and outcome.ending is not Ending.INTERRUPTED:
        run.gate.provider_answered(agent.name)
    elif outcome.fault is not None and not outcome.fault.needs_person:
        run.gate.back_off(agent.name, outcome.fault, run.settings.backoff)
    return outcome


async def work(
    workspace: Workspace, chain: Chain, plan: Plan, agent: Profile, on_pivot: OnPivot
) -> tuple[Outcome, Evidence]:
    run, task = workspace.run, chain.task
    recalled = memory.recall(run.ledger, run.state, run.plan.key, plan, task)
    limits = limits_for(run.settings, agent)
    briefer = Briefer(run.settings, limits, run.prompts, run.host.count, run.host.redact)
    helper = script_path(run.state.sessions)
    assignment = Assignment(plan, task, workspace.cwd, helper, run.checks(chain), recalled)
    brief = await asyncio.to_thread(briefer.brief, memory.with_progress(assignment, chain))
    spec = replace(
        open_session(workspace, task, agent, brief.prompt),
        shown=brief.shown,
        task_kind="simple" if chain.steps else kind_of(task),
        targets=task.targets or task.mentions,
        rung=chain.rung,
        may_chunk=chain.may_chunk(run.settings.pivots.depth),
    )
    # The intent first: after a crash these say what the plan and the work tree were.
    with storing("a copy of the plan", spec.folder):
        await asyncio.to_thread((spec.folder / PLAN_BEFORE).write_bytes, plan.raw)
    chain.sessions.append(spec.session)
    chain.sees_tools = adapter_class(agent.adapter).capabilities.usage
    chain.enter(Phase.WORKING)
    run.save(chain)

    pivoting: list[asyncio.Task[None]] = []

    def emit(event: events.Event) -> None:
        run.emit(event)
        if isinstance(event, events.PivotBegun):
            pivoting.append(asyncio.create_task(on_pivot(workspace, chain, event)))

    try:
        outcome = await hold_session(run, spec, emit)
    finally:
        await asyncio.gather(*pivoting)

    await workspace.clear_stale_locks(chain)
    await undo_ticks(run, chain, outcome.messages, plan)
    read_more = await absorb(workspace, chain, outcome.messages)
    changes = await workspace.own_changes(chain)
    new_tree = bool(changes) and chain.first_sight(changes)
    chain.trees.append(digest(changes))
    out_of_room = outcome.ending is Ending.HALTED or (
        outcome.tokens >= limits.warning and not outcome.promise
    )
    chain.stalls = chain.stalls + 1 if out_of_room and not new_tree else 0
    # Ticks in a FORGE epic's task file are bookkeeping, not work.
    books = {os.path.relpath(path, run.project.top) for path in plan.sources}
    changed = [
        os.path.relpath(workspace.repo.top / c.path, workspace.cwd) for c in changes if c.path not in books
    ]
    return outcome, Evidence(changed, new_tree or read_more, chain.ran_commands, bool(run.checks(chain)))


async def absorb(
    workspace: Workspace, chain: Chain, messages: Sequence[Message], *, cut_off: bool = False
) -> bool:
    """Take in what a session left in the work tree and in its transcript. True if it read anything new."""
    pulse = workspace.run.state.session(chain.session or 0) / PULSE
    now = await git.snapshot(workspace.repo)
    chain.tree = await ownership.without_later_edits(workspace, chain.tree, now, pulse) if cut_off else now
    await workspace.undo_agents_git(chain)
    await ownership.after_ignore_rules(workspace, chain)
    if news := await ownership.unsaved_repositories(workspace, chain):
        chain.stranded = news if workspace.isolated else ""
        workspace.run.caution(news, task=chain.task.id)
    run, task = workspace.run, chain.task.id
    pruned, audit = await asyncio.to_thread(
        prune, messages, run.host.count, processors(run.settings.pruning.disable)
    )
    for saving in audit.savings:
        run.emit(
            events.TranscriptPruned(
                task=task,
                session=chain.session,
                processor=saving.processor,
                saved=saving.tokens,
                what=saving.what,
            )
        )
    for failure in audit.failures:
        run.caution(failure, task=task)
    chain.handoff = chain.handoff.after_session(messages, pruned)
    chain.ran_commands |= any(message.did("shell") and not message.failed for message in messages)
    readings = [
        (call.target, message.first_line, message.line_count)
        for message in messages
        if (call := message.did("read", "search", "shell")) and message.text and not message.failed
    ]
    return chain.first_sight(*readings)


def plan_before(run: Run, chain: Chain) -> Path:
    return run.state.session(chain.session or 0) / PLAN_BEFORE


async def undo_ticks(run: Run, chain: Chain, messages: Sequence[Message], before: Plan) -> None:
    if await run.plan.follow(run.repo, before):
        message = f"The plan has moved to {run.project.show(run.plan.path)}."
        run.emit(events.Notice(task=chain.task.id, message=message))
    if chain.worktree:
        # Its own copy of the plan is of no account, and the real one has other jobs' ticks in it.
        messages = [
            message for message in messages if message.call and str(run.plan.path) in message.call.target
        ]
    suspected = may_write(messages, run.plan.names) or not (chain.sees_tools or chain.worktree)
    undone = [chain.task.id] if suspected and await run.plan.undo_odd_marks(before, chain.task) else []
    undone += await run.plan.undo_ticks(before, chain.task, messages, since=chain.since)
    for ticked in dict.fromkeys(undone):
        run.emit(events.TickUndone(task=chain.task.id, session=chain.session, ticked=ticked))


def require_usable(agent: Profile, outcome: Outcome) -> None:
    """Some endings would be the same for every task, and so end the run."""
    if outcome.ending is Ending.NO_ROOM:
        raise ConfigError(outcome.detail)
    if (fault := outcome.fault) and fault.needs_person:
        fixes = {
            Kind.LOGIN: adapter_class(agent.adapter).login,
            Kind.CREDIT: "Add credit to the account, or use another.",
            Kind.SETUP: "Check the model's name, the endpoint and the sandbox.",
        }
        raise AgentUnusableError(f"The agent {agent.name} cannot work: {fault.message}", fixes[fault.kind])
    if all_denied(outcome):
        tools = some(sorted({denial.tool for denial in outcome.denials}))
        fix = f"Allow them in the agent's permission settings, or in agents.{agent.name}.tools."
        raise AgentUnusableError(f"Every tool that the agent tried was denied: {tools}.", fix)
