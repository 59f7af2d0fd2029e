"""Putting a question to the agent while no task is under way: one read-only session, and its answer."""

import contextlib
import threading
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor import events, hosts
from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.context.transcript import Message, read_transcript
from forge_supervisor.context.trim import fit
from forge_supervisor.daemon.lifetime import Lifetime, restoring_signals
from forge_supervisor.errors import AgentUnusableError, Exit, ForgeError
from forge_supervisor.guard import Limits
from forge_supervisor.loop.opening import open_run
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import briefing, holding
from forge_supervisor.text import one_line
from forge_supervisor.work import SessionOrder
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.scratch_copy import scratch_copy

LEAST_FINDING = 60
"""Tokens. A result that is cut shorter says nothing."""


class Interrupted(ForgeError):
    """By Ctrl+C or a signal."""

    def __init__(self, exit_code: Exit) -> None:
        super().__init__("Stopped.")
        self.exit_code = exit_code


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the promise marker. Empty if the session gave no answer."""
    why_none: str = ""


class Consultant:
    def __init__(self, lifetime: Lifetime, workspace: Workspace) -> None:
        self.run: Run = lifetime.run
        self._lifetime = lifetime
        self._workspace = workspace

    @property
    def agent(self) -> Choice:
        return briefing.with_window(self.run.settings, self.run.ledger, Choice())

    @property
    def limits(self) -> Limits:
        return ladder.limits_of(self.run.settings, self.agent)

    async def ask(self, kind: str, subject: str, prompt: str, *, tools: bool = True) -> Reply:
        """`kind` and `subject` are the session's kind and task in the ledger and the log.

        If the session runs out of room, a second one answers from what the first had found.
        Raises a ForgeError for a spent cap, a provider's fault, an unusable agent or a stop.
        """
        order = SessionOrder(kind, self.agent, prompt, "read" if tools else "none")
        number, outcome = await self._hold(subject, order)
        if outcome.ending is Ending.HALTED and tools:
            prompt = self._with_findings(prompt, number)
            _, outcome = await self._hold(subject, replace(order, prompt=prompt, access="none"))
        if text := holding.answer_of(outcome):
            return Reply(text)
        return Reply("", outcome.detail or "The agent said nothing.")

    async def _hold(self, subject: str, order: SessionOrder) -> tuple[int, Outcome]:
        run = self.run
        self._require_going()
        numbered = holding.numbered(run, subject, None, order)
        outcome, _ = await holding.hold(run, self._workspace, numbered)
        agent = ladder.profile_of(run.settings, order.agent)
        if fault := holding.fatal_fault(agent, outcome):
            raise fault
        if outcome.ending is Ending.PROVIDER:
            cause = f"The agent {agent.name} cannot answer now: {outcome.detail}"
            raise AgentUnusableError(cause, "Try again later, or use another --agent.")
        if outcome.ending is Ending.INTERRUPTED and self._had_answered(numbered.session, outcome):
            outcome = replace(outcome, ending=Ending.FINISHED)
        if outcome.ending is not Ending.FINISHED:
            self._require_going()
        return numbered.session, outcome

    def _had_answered(self, session: int, outcome: Outcome) -> bool:
        """The call that spends a cap may be the one that answers, and it is paid for."""
        if self.run.gate.closed or not outcome.last_message:
            return False
        return read_transcript(self.run.state.transcript(session))[-1].role == "say"

    def _require_going(self) -> None:
        if self.run.gate.closed:
            raise Interrupted(self._lifetime.stop_code)
        self.run.budgets.require_caps()

    def _with_findings(self, prompt: str, session: int) -> str:
        """They take half of the room that is left, and the answer has the other half."""
        count = self.run.host.count
        room = (self.limits.warning - count(prompt)) // 2
        messages = read_transcript(self.run.state.transcript(session))
        found = [text for message in messages if (text := _finding(message))]
        found = found[-max(1, room // LEAST_FINDING) :]
        findings = "\n\n".join(fit(text, max(LEAST_FINDING, room // len(found)), count) for text in found)
        return self.run.prompts.render("out_of_room", question=prompt, findings=findings)


def _finding(message: Message) -> str:
    if message.role == "say":
        return f"It said: {message.text}"
    if message.call and message.text and not message.failed:
        return f"{message.call.tool} `{one_line(message.call.target)}` gave:\n{message.text}"
    return ""


@contextlib.asynccontextmanager
async def consulting(
    request: Request, settings: Settings, listeners: Sequence[events.Emit] = (), plan: Path | None = None
) -> AsyncIterator[Consultant]:
    """Holds the project's lock, and takes over Ctrl+C. So ask the person outside it.

    The spend counts against `plan`, which need not exist, or else against the first plan of the settings.
    """
    agent, ours = registry.profile(settings), hosts.work_environment(settings.host)
    containment_for(settings, request.project, ours)
    registry.find_program(agent, registry.environment_for(agent, settings, ours), request.project.users.root)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(request.state.lock())
        run = await stack.enter_async_context(open_run(request, settings, None, plan))
        lifetime = Lifetime(request, run)
        if threading.current_thread() is threading.main_thread():
            stack.enter_context(restoring_signals())
            lifetime.listen_for_signals()
        for listener in listeners:
            run.bus.listen(listener)
        workspace = run.checkout
        if not registry.adapter_class(agent.adapter).capabilities.usage:
            # An arbitrary program cannot be denied its tools.
            workspace = replace(
                workspace, cwd=await stack.enter_async_context(scratch_copy(workspace.repo, workspace.cwd))
            )
        yield Consultant(lifetime, workspace)
