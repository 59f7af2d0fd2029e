"""Having a worker hold a session, be it for work or for a question: a summary, a split or a review."""

import time
from collections.abc import Sequence
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.faults import Kind
from forge_supervisor.agents.runner import Order
from forge_supervisor.agents.spec import Ending, Outcome, Profile
from forge_supervisor.config import Settings
from forge_supervisor.context.markers import PROMISES
from forge_supervisor.errors import AgentUnusableError, Blocked, ConfigError, ForgeError
from forge_supervisor.loop.interruptions import StageChanged
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.live import LiveSession
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import resuming
from forge_supervisor.loop.sessions import briefing, room, ticks
from forge_supervisor.plan import Task
from forge_supervisor.task import facts
from forge_supervisor.task.table import KEEPS_LOSING, KEEPS_REFUSING, MOST_LOSSES, MOST_REFUSALS
from forge_supervisor.work import SessionOrder, WorkOrder, WorkReport
from forge_supervisor.work.orders import SESSIONS
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.plan_watch import PlanWatch


def sees_tools(settings: Settings, order: SessionOrder) -> bool:
    return registry.adapter_class(ladder.profile_of(settings, order.agent).adapter).capabilities.usage


async def wait_for_agent(run: Run, job: Job, names: list[str]) -> None:
    """Whatever changed during a wait was a person's doing."""
    stage = job.chain.stage
    if await run.gate.admit(names, job.chain.task.id):
        await resuming.resume(run, job)
    if job.chain.stage is not stage:
        raise StageChanged


def _room(run: Run, agent: Profile) -> room.Room:
    return room.room_for(run.settings, run.ledger, agent, run.project.root, run.host.environment)


def _note_overhead(run: Run, agent: Profile, overhead: int, prompt: str) -> None:
    room.remember(run.ledger, agent, overhead, _room(run, agent), run.host.count(prompt))
    measured = _room(run, agent)
    if measured.limits.lowered_by and measured.limits.enforce:
        caution = events.Caution(message=measured.explanation(run.project.root))
        run.bus.emit_once(f"room of {agent.name} in thousands: {measured.limits.critical // 1000}", caution)


def numbered(run: Run, task: str, epic: str | None, order: SessionOrder) -> WorkOrder:
    """Put a session on record, which gives it its number."""
    agent = ladder.profile_of(run.settings, order.agent)
    expected = _room(run, agent)
    limits = expected.limits
    order = replace(
        order,
        agent=replace(order.agent, overhead=expected.overhead),
        prompt=order.prompt.replace(str(run.state.sessions), SESSIONS),
        wrap_up=run.prompts.render("wrap_up", kind=order.kind, edited=True),
        wrap_up_unedited=run.prompts.render("wrap_up", kind=order.kind, edited=False),
    )
    lines = (limits.warning, limits.critical, limits.ceiling)
    number = run.ledger.open_session(run.plan.key, task, epic, order.kind, agent.name, lines)
    return WorkOrder(task, number, for_agent=order)


async def open_session(run: Run, task: Task, order: SessionOrder) -> WorkOrder:
    """Give it its number, and note the plan as it is."""
    plan = await run.plan.read()
    opened = numbered(run, task.id, task.epic, order)
    PlanWatch(run.plan, run.state.session(opened.session)).begin_session(plan)
    if not sees_tools(run.settings, order):
        ticks.begin_turn(run, opened.session)
    return replace(opened, asked=f"{task.block}\n{task.section}")


async def hold(
    run: Run,
    workspace: Workspace,
    order: WorkOrder,
    listener: events.Emit | None = None,
    told: Sequence[str] = (),
) -> tuple[Outcome, WorkReport]:
    """Run a session where orders can reach it, and note what it shows about its provider.

    `told` is what a person has said since its brief was begun.
    """
    assert order.for_agent is not None
    agent = ladder.profile_of(run.settings, order.for_agent.agent)
    watch = PlanWatch(run.plan, run.state.session(order.session))
    listens = registry.adapter_class(agent.adapter).capabilities.warn
    live = run.live[order.session] = LiveSession(order.task, listens=listens)
    for text in told:
        live.tell(text)
    watches_tools = sees_tools(run.settings, order.for_agent)
    access, prompt = order.for_agent.access, order.for_agent.prompt

    def emit(event: events.Event) -> None:
        run.bus.emit(event)
        if isinstance(event, events.Activity):
            ticks.begin_turn(run, order.session)
        elif isinstance(event, events.ToolsEnded) and watches_tools:
            watch.end_turn()
        elif isinstance(event, events.Usage) and (spent := run.budgets.spent_cap()):
            run.live.order(Order.SUSPEND, spent)
        elif isinstance(event, events.LinesMeasured) and access == "write":
            # A session with fewer tools has less overhead than those that do the work.
            _note_overhead(run, agent, event.overhead, prompt)
        elif isinstance(event, events.TrimChecked):
            run.ledger.set_fact(briefing.trims_key(agent), event.took)
        if listener:
            listener(event)

    if run.gate.closed:
        live.control.send(Order.STOP)
    try:
        report = await run.worker(workspace).do(order, emit, live.control)
    finally:
        del run.live[order.session]
    outcome = report.outcome
    assert outcome is not None
    if outcome.window and outcome.window != agent.window:
        run.ledger.set_fact(registry.window_key(agent), outcome.window)
    if outcome.fault is None and outcome.ending not in (Ending.INTERRUPTED, Ending.RETURNED, Ending.LOST):
        run.gate.provider_answered(agent.name)
    elif outcome.fault is not None and not outcome.fault.needs_person:
        run.gate.back_off(agent.name, outcome.fault, run.settings.backoff)
    return outcome, report


def fatal_fault(agent: Profile, outcome: Outcome) -> ForgeError | None:
    """Some endings would be the same for every task, and so end the run."""
    if outcome.ending is Ending.NO_ROOM:
        return ConfigError(outcome.detail)
    if outcome.fault is None or not outcome.fault.needs_person:
        return None
    fixes = {
        Kind.LOGIN: registry.adapter_class(agent.adapter).login,
        Kind.CREDIT: "Add credit to the account, or use another.",
        Kind.SETUP: "Check the model's name, the endpoint and the sandbox.",
    }
    return AgentUnusableError(
        f"The agent {agent.name} cannot work: {outcome.fault.message}", fixes[outcome.fault.kind]
    )


async def ask(run: Run, task: Task, question: SessionOrder, job: Job | None = None) -> Outcome:
    """For a job it waits like any session. A person who asks gets an answer, or the fault, at once."""
    agent = ladder.profile_of(run.settings, question.agent)
    workspace = job.workspace if job else run.checkout
    refusals = losses = 0
    while refusals < MOST_REFUSALS:
        if job:
            await wait_for_agent(run, job, [agent.name])
        run.budgets.require_caps()
        began, order = time.time(), await open_session(run, task, question)
        if job:
            order = replace(order, work=job.chain.work)
            job.record(facts.Consulted(order.session, began))
        outcome, _ = await hold(run, workspace, order)
        # An arbitrary program cannot be denied its tools.
        await ticks.take_back(run, task, order.session, began)
        if fault := fatal_fault(agent, outcome):
            raise fault
        run.gate.check()
        losses += outcome.ending is Ending.LOST
        if losses >= MOST_LOSSES:
            raise Blocked(f"Its {question.kind} could not be made. {KEEPS_LOSING} {outcome.detail}")
        if outcome.ending in (Ending.RETURNED, Ending.LOST):
            continue
        if job is None or outcome.ending is not Ending.PROVIDER:
            return outcome
        if outcome.fault and outcome.fault.kind is Kind.UNKNOWN:
            refusals += 1
    raise Blocked(f"Its {question.kind} could not be made. {KEEPS_REFUSING} {outcome.detail}")


def answer_of(outcome: Outcome) -> str:
    if outcome.ending is not Ending.FINISHED:
        return ""
    return "\n".join(
        line for line in outcome.last_message.splitlines() if line.strip() not in PROMISES
    ).strip()
