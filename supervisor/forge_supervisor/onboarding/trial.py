"""`doctor --call`: one short, paid session that proves the guard with the user's own login."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.runner import Order
from forge_supervisor.agents.spec import Ending
from forge_supervisor.config.model import DEFAULT_CEILING, Pruning, SessionSettings
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.loop.live import LiveSessions
from forge_supervisor.loop.opening import open_run
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.sessions import holding
from forge_supervisor.onboarding.findings import Finding, fault
from forge_supervisor.plan import Task
from forge_supervisor.text import plural
from forge_supervisor.work import SessionOrder

OUTPUT_TOKENS = 9000
"""What the first command prints, at least. That is more than a result may take, and less than a CLI cuts."""
STEPS = """# Task
This is a test of your shell tool. Run these commands exactly as they are, one in each reply:
1. `seq 1 4000`
2. `echo second`
3. `echo third`
Then reply with the word OK."""
ONLY_ANSWER = "# Task\nReply with the word OK."
HALT = "The trial halts the session here."
REPORT = "Upgrade the agent. If that does not help, do not rely on the ceiling with this provider."
AGAIN = "The model did not run the commands. Try again."


@dataclass
class _Seen:
    """A listener that halts the session at the first tool call after the large result has gone in."""

    live: LiveSessions
    calls: list[events.Usage] = field(default_factory=list)
    billing: events.Billing | events.ExtraUsage | None = None
    cost: float = 0.0
    trimmed: bool = False
    missed: events.TrimChecked | None = None
    halted_at: int | None = None
    """How many of its replies had called a tool by then."""
    _replies_with_tools: int = 0
    _in_tools: bool = False

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Usage():
                self.calls.append(event)
            case events.Billing() | events.ExtraUsage():
                self.billing = event
            case events.SessionEnded():
                self.cost = event.cost
            case events.ResultTrimmed():
                self.trimmed = True
            case events.TrimChecked(took=False):
                self.missed = event
            case events.ToolsEnded():
                self._in_tools = False
            case events.Activity() if event.doing and not self._in_tools:
                self._in_tools = True
                self._replies_with_tools += 1
                if self._replies_with_tools == 2:
                    self.halted_at = self._replies_with_tools
                    self.live.order(Order.SUSPEND, HALT)


async def paid_call(request: Request) -> list[Finding]:
    settings = request.load().settings
    # The proof must not depend on the user's ceiling, or on what they protect from trimming.
    session = SessionSettings(ceiling=DEFAULT_CEILING, max_context=1_000_000)
    settings = settings.model_copy(update={"session": session, "pruning": Pruning()})
    agent = registry.profile(settings)
    guarded = registry.adapter_class(agent.adapter).capabilities.usage
    order = SessionOrder("trial", Choice(), STEPS, "write")
    if not guarded:
        order = SessionOrder("trial", Choice(), ONLY_ANSWER)
    try:
        async with open_run(request, settings, None) as run:
            seen = _Seen(run.live)
            with tempfile.TemporaryDirectory(prefix="forge-trial-") as folder:
                opened = await holding.open_session(run, Task("doctor", "A trial call"), order)
                outcome, _ = await holding.hold(
                    run, replace(run.checkout, cwd=Path(folder).resolve()), opened, seen
                )
            account = registry.account_for(
                agent, settings, run.host.environment, run.project.root
            ).description
    except ForgeError as error:
        return [fault("call", error)]
    if isinstance(seen.billing, events.ExtraUsage) and not seen.billing.allowed:
        return [Finding("billing", "warning", seen.billing.message, "Try again once the limit is reset.")]
    if outcome.ending not in (Ending.FINISHED, Ending.INTERRUPTED, Ending.HALTED) or outcome.fault:
        return [
            Finding(
                "call", "fault", outcome.detail, "Run the agent by hand to see more.", Exit.AGENT_UNUSABLE
            )
        ]
    if seen.billing:
        account = seen.billing.account
    billed = Finding(
        "billing", "ok", f"{plural(len(seen.calls), 'call')}, about ${seen.cost:.2f}, billed to {account}."
    )
    proofs = [_usage(seen), _trim(seen), _halt(seen)] if guarded else []
    return [*proofs, billed, Finding("call", "ok", "The agent answered.")]


def _broken(check: str, message: str) -> Finding:
    return Finding(check, "fault", message, REPORT, Exit.AGENT_UNUSABLE)


def _usage(seen: _Seen) -> Finding:
    if not seen.calls or any(call.estimated for call in seen.calls):
        return _broken(
            "usage", "The provider gave no token count for a call, so the ceiling rests on estimates."
        )
    first = seen.calls[0]
    return Finding(
        "usage", "ok", f"Each call's token count arrived. The agent's overhead is {first.overhead:,} tokens."
    )


def _trim(seen: _Seen) -> Finding:
    if len(seen.calls) < 2:
        return Finding("trim", "warning", "No trim was tried.", AGAIN)
    if any(call.estimated for call in seen.calls[:2]):
        return Finding("trim", "warning", "With no token count, a trim cannot be shown.", REPORT)
    added = seen.calls[1].context - seen.calls[0].context - seen.calls[0].output_tokens
    if seen.missed or added > OUTPUT_TOKENS * 0.7:
        return _broken("trim", f"A result that should have been trimmed added {added:,} tokens.")
    if not seen.trimmed:
        return Finding("trim", "warning", "No trim was tried.", AGAIN)
    return Finding(
        "trim", "ok", f"A result of over {OUTPUT_TOKENS:,} tokens added {added:,}, by the provider's count."
    )


def _halt(seen: _Seen) -> Finding:
    if seen.halted_at is None:
        return Finding("halt", "warning", "No halt was tried.", AGAIN)
    if len(seen.calls) > seen.halted_at:
        return _broken("halt", "The agent made another model call after it was halted.")
    return Finding("halt", "ok", f"It was halted after call {seen.halted_at}, and made no other.")
