"""Running one session: a spec in, events out, a control channel, and an outcome."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from forge_supervisor import events
from forge_supervisor.agents import prices
from forge_supervisor.agents.adapter import Adapter, Launch
from forge_supervisor.agents.contained.cell import Cell
from forge_supervisor.agents.registry import adapter_class, environment_for
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.session.thinking import advice_on, explained
from forge_supervisor.agents.spec import Ending, Outcome, SessionSpec
from forge_supervisor.agents.window import looking_through
from forge_supervisor.contain import Cage
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import AgentUnusableError, ContainmentError
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.process import PULSE, Child, Reaper, drain
from forge_supervisor.text import Redactor


class Order(StrEnum):
    WRAP_UP = "wrap_up"
    SUSPEND = "suspend"
    """Stop before the next model call, for a reason that is not the task's."""
    STOP = "stop"
    """Stop now."""
    TELL = "tell"
    """Its reason is a person's words, for the model."""


class Control:
    """The way to a running session. Orders given before it starts are kept for it."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Order | Strategy, str]] = []
        self._obey: Callable[[Order | Strategy, str], None] | None = None

    def send(self, order: Order | Strategy, reason: str = "") -> None:
        if self._obey is None:
            self._waiting.append((order, reason))
        else:
            self._obey(order, reason)

    def attach(self, obey: Callable[[Order | Strategy, str], None]) -> None:
        self._obey = obey
        while self._waiting:
            obey(*self._waiting.pop(0))

    async def until_weighed(self) -> None:
        """Returns when the calls so far have been weighed against the caps. On one machine they already are."""


@dataclass(frozen=True)
class Host:
    """What the machine that runs a session lends to it."""

    reaper: Reaper
    count: Counter
    redact: Redactor
    environment: Mapping[str, str]
    cage: Cage | None = None
    """For the tree that the session works in. None when containment is off."""


async def run_session(spec: SessionSpec, host: Host, emit: events.Emit, control: Control) -> Outcome:
    if spec.settings.contain.enabled and host.cage is None:
        cause = "Containment is on, but this session was given no cage, so it was not started."
        raise ContainmentError(cause, "Give its `Host` one, from `containment_for`.")
    environment = environment_for(spec.agent, spec.settings, host.environment)
    adapter = adapter_class(spec.agent.adapter)(spec, environment)
    budgets = spec.settings.budgets
    priced = not adapter.capabilities.cost or budgets.max_cost is not None or budgets.daily_cost is not None
    if priced and (spec.agent.settings.model or adapter.capabilities.usage):
        await asyncio.to_thread(prices.rates, spec.agent.settings.model or "unknown")
    means = adapter.means(spec.agent.settings, spec.access)
    monitor = Monitor(
        spec,
        emit,
        host.count,
        host.redact,
        price_each_call=priced,
        means=means,
        until_weighed=control.until_weighed,
    )
    limits = spec.limits.under(spec.agent.overhead or 0)
    with contextlib.closing(monitor.transcript):
        monitor.emit(
            events.SessionStarted(
                kind=spec.kind,
                agent=spec.agent.name,
                prompt_tokens=monitor.meter.projected,
                warning=limits.warning,
                critical=limits.critical,
                ceiling=limits.ceiling,
                rung=spec.rung,
                estimated=adapter.capabilities.usage and limits.count == "task",
            )
        )
        if adapter.capabilities.usage:
            monitor.starting()
        outcome = monitor.outcome(await _run_agent(adapter, monitor, host, control))
    tally = monitor.tally
    tally.close(0)
    thinking = monitor.meter.thinking
    reached = monitor.halted_at or outcome.tokens
    advice = advice_on(thinking, reached, adapter.less_thinking, spec.agent.name)
    outcome = explained(outcome, thinking, advice)
    monitor.emit(
        events.SessionEnded(
            outcome=outcome.promise or outcome.ending,
            tokens=outcome.tokens,
            calls=tally.calls,
            cost=await asyncio.to_thread(tally.cost),
            cost_estimated=not tally.reported_cost,
            detail=outcome.detail or None,
            thinking_tokens=thinking,
            halted_at=monitor.halted_at,
            advice=advice,
        )
    )
    return outcome


async def _run_agent(adapter: Adapter, monitor: Monitor, host: Host, control: Control) -> int:
    spec = monitor.spec
    async with contextlib.AsyncExitStack() as stack:
        cell = None
        if host.cage:
            cell = await asyncio.to_thread(Cell, adapter, host.cage, monitor.emit)
            stack.enter_context(looking_through(cell.window))
        prepared = await stack.enter_async_context(adapter.prepared(monitor))
        launch = adapter.launch()
        identity = {"FORGE_TASK_ID": spec.task, "FORGE_SESSION_ID": str(spec.session)}
        added = {**launch.env, **prepared, **identity}
        if cell:
            starting = cell.start(host.reaper, Launch(launch.argv, added))
        else:
            env = {**adapter.environment, **added}
            starting = host.reaper.start(launch.argv, cwd=spec.cwd, env=env, pulse=spec.folder / PULSE)
        try:
            child = monitor.child = await stack.enter_async_context(starting)
        except OSError as error:
            cause = f"The agent `{launch.argv[0]}` cannot be started: {error.strerror}."
            raise AgentUnusableError(cause, adapter.install) from None
        control.attach(lambda order, reason: _obey(adapter, monitor, order, reason))
        helpers = [
            asyncio.create_task(_keep_time(monitor)),
            asyncio.create_task(_hear_stderr(child, monitor)),
        ]
        try:
            await adapter.drive(child, monitor)
            status = await child.wait()
            await helpers[1]
        finally:
            for helper in helpers:
                helper.cancel()
        return status


def _obey(adapter: Adapter, monitor: Monitor, order: Order | Strategy, reason: str) -> None:
    if order is Order.WRAP_UP:
        monitor.wrap_up(reason)
        return
    if order is Order.TELL:
        monitor.tell(reason)
        return
    if isinstance(order, Strategy):
        monitor.pivot(order, reason)
    else:
        monitor.halt(reason, Ending.INTERRUPTED)
    if order is Order.STOP or (monitor.halted and not adapter.capabilities.halt):
        monitor.dismiss()


async def _keep_time(monitor: Monitor) -> None:
    timeouts = monitor.spec.settings.timeouts
    match await monitor.clock.expiry():
        case "grace":
            monitor.dismiss()
        case "idle":
            monitor.end(f"The agent was silent for {timeouts.idle:g} s (timeouts.idle).", Ending.TIMED_OUT)
        case "session":
            monitor.end(f"The session ran for {timeouts.session:g} s (timeouts.session).", Ending.TIMED_OUT)


async def _hear_stderr(child: Child, monitor: Monitor) -> None:
    def take(chunk: bytes) -> None:
        monitor.alive()
        monitor.chatter.add(chunk)

    await drain(child.pipes.stderr, take)
