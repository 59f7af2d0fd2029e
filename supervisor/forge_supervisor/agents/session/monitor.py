"""One live session, as every adapter reports to it. It passes each report to the parts beside this file."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from forge_supervisor import events
from forge_supervisor.agents.faults import Fault, Kind, classify, unrecognised
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.alarms import Alarms
from forge_supervisor.agents.session.clock import Clock
from forge_supervisor.agents.session.closing import Closing
from forge_supervisor.agents.session.edits import Edits
from forge_supervisor.agents.session.helper import Helper
from forge_supervisor.agents.session.inbox import Inbox, quoted
from forge_supervisor.agents.session.notices import Notices
from forge_supervisor.agents.session.pivoting import Pivoting
from forge_supervisor.agents.session.results import Results
from forge_supervisor.agents.session.tally import Tally
from forge_supervisor.agents.session.tool_calls import ToolCalls
from forge_supervisor.agents.session.trims import Trims
from forge_supervisor.agents.session.turns import Turns
from forge_supervisor.agents.spec import Denial, Ending, Outcome, SessionSpec
from forge_supervisor.context.pipeline import Means
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Call, Message, Transcript
from forge_supervisor.guard import Action, Guard, Meter, Zone
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.process import Child, Excerpt, Tail
from forge_supervisor.text import Redactor, one_line, printable

MOST_MESSAGES = 5000


@dataclass(frozen=True)
class Verdict:
    """The answer to "may the next model call go?"."""

    halt: bool = False
    note: str = ""
    """Text that the model should get with that call."""


class Monitor:
    """Our adapters use its methods. Its parts, such as `meter`, stay public for other packages' adapters."""

    def __init__(
        self,
        spec: SessionSpec,
        emit: events.Emit,
        count: Counter,
        redact: Redactor,
        *,
        price_each_call: bool,
        means: Means | None = None,
        until_weighed: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0),
    ) -> None:
        self.spec = spec
        self.count = count
        self.until_weighed = until_weighed
        """Awaited before `gate`. See `Control.until_weighed`."""
        self.meter = Meter(count(spec.prompt), exact=count.exact)
        self.guard = Guard(spec.limits, self.meter)
        self.clock = Clock(spec.settings.timeouts)
        self.results = Results(spec, count, redact, means or Means())
        self.tally = Tally(self.emit, spec.agent.settings.model or "", price_each_call=price_each_call)
        self.transcript = Transcript(spec.folder / "transcript.jsonl", redact)
        self.chatter = Excerpt(4000)
        """Standard error, and whatever else the agent prints outside its protocol."""
        self.child: Child | None = None
        self.window: int | None = None
        self.halted_at: int | None = None
        """The tokens that it had reached. No call need have carried them."""
        self.denials: list[Denial] = []
        self._emit = emit
        self._redact = redact
        self._turns = Turns(self.emit)
        self._trims = Trims(self.emit, trusted=spec.agent.trims_take)
        self._edits = Edits(self.results, [*spec.targets, *(shown.path for shown in spec.shown)])
        self._tools = ToolCalls(
            self.guard,
            self.results,
            self._trims,
            Helper(spec.folder),
            self.transcript,
            self._record,
            self.measure,
            redact,
        )
        self._notices = Notices(spec, self.guard, self._edits, self.measure)
        self._inbox = Inbox()
        self._alarms = Alarms(self.guard, self.emit)
        self._pivoting = Pivoting(spec, self.guard, self.emit)
        self._closing = Closing(redact)
        self._figure: bool | None = None
        """Whether the call in flight has the provider's figure. None once its reply has ended."""
        self._charged = False
        self._early = 0
        """The tokens of tool calls that came before their reply's usage."""
        self.transcript.add(Message("prompt", spec.prompt))

    def emit(self, event: events.Event) -> None:
        event.task, event.session = self.spec.task, self.spec.session
        self._emit(event)

    # What an adapter may ask

    @property
    def calls(self) -> int:
        return self.tally.calls

    @property
    def next_action(self) -> Action:
        """What the guard would do if the next model call were to leave now."""
        return self.guard.decide()

    def allowance(self) -> int:
        """How many tokens the next tool result may take."""
        return self.guard.allowance()

    def measure(self, text: str) -> int:
        return self.count.up_to(text, self.spec.limits.ceiling)

    def relative(self, path: str) -> str:
        return self.results.relative(path)

    def withheld(self, why: str) -> str:
        return self.results.withheld(why)

    def fault_in(self, message: str, status: int | None = None, hint: Kind | None = None) -> Fault | None:
        """The provider's fault, if an error that the agent reports is one."""
        return classify(message, status=status, hint=hint, patterns=self.spec.settings.limit_patterns)

    def call_fault(self, message: str, status: int | None = None, hint: Kind | None = None) -> Fault:
        """As `fault_in`, for the error of a model call, which is the provider's even if we do not know it."""
        return self.fault_in(message, status, hint) or unrecognised(message, status)

    # What the agent does

    def starting(self) -> None:
        """Until `hooked` or `gate` shows that the agent waits for us, its tools could run unseen."""
        self._turns.begin("")

    def hooked(self) -> None:
        """A hook has reached us, and the next model call is waiting for its answer."""
        if not self.clock.tools_running:
            self._turns.end()

    def alive(self) -> None:
        self.clock.touch()

    def silent_for(self, seconds: float) -> None:
        self.clock.excuse(seconds)

    def expect_exit(self) -> None:
        """It is ended if it does not exit soon."""
        self.clock.start_grace()

    def expect_more(self) -> None:
        self.clock.cancel_grace()

    def uses(self, *, model: str | None = None, window: int | None = None) -> None:
        self.tally.model = model or self.tally.model
        self.window = window or self.window

    def billed(self, dollars: float) -> None:
        """The agent's own figure for the session so far."""
        self.tally.reported_cost = dollars

    def extra_usage(self, limit: Fault, account: str) -> None:
        """A subscription's limit is spent, and the provider goes on at a charge to `account`."""
        if self._charged:
            return
        self._charged = True
        allowed = self.spec.settings.budgets.extra_usage
        message = f"{limit.message} Calls are now billed to {account}"
        if allowed:
            message += ". These costs are real, and count against the caps."
        else:
            message += ", so work waits for the reset. Set budgets.extra_usage to go on."
            self._closing.spent_limit = replace(limit, message=message)
        self.emit(events.ExtraUsage(message=message, account=account, allowed=allowed))

    def printed(self, text: str) -> None:
        """Output of an agent whose model calls we cannot see."""
        self.meter.add_reply(self.measure(text))

    def follow_output(self) -> Tail:
        """For such an agent, whose latest line stands for its latest words."""
        return Tail(self._redact, lambda lines: self._show("".join(lines[-1:])))

    def _show(self, words: str) -> None:
        if words := one_line(self._redact(printable(words)), 300):
            self.emit(events.AgentSaid(text=words))

    def count_as_one_call(self) -> None:
        """For such an agent, at its end. The estimate is no figure to raise a breach on."""
        context = self.meter.projected
        self.tally.open(CallUsage(context), tokens=context, overhead=0, estimated=True)

    # What the model does

    def call_started(self, usage: CallUsage) -> None:
        """A model call has left. A context of zero means that the provider gave no figure, or none yet."""
        self._close_figure()
        context = self.meter.called(usage.context)
        self._trims.sent()
        for text in self._inbox.call_left():
            self.emit(events.Notice(message=f"The session was told: {one_line(text)}"))
        self.meter.add_reply(self._early)
        self._early = 0
        self.tally.open(
            replace(usage, context=context),
            tokens=self.guard.counted(context),
            overhead=self.meter.overhead or 0,
            estimated=not usage.context,
        )
        self._figure = usage.context > 0
        self._weigh(context)

    def call_measured(self, usage: CallUsage) -> None:
        """Figures for the call in flight that replace those it started with. A gateway knows them only late."""
        self.meter.measured(usage.context)
        tokens = self.guard.counted(usage.context)
        self.tally.amend(usage, tokens=tokens, overhead=self.meter.overhead or 0, estimated=False)
        self._figure = True
        self._weigh(usage.context)

    def _close_figure(self) -> None:
        """The last call will get no other figure."""
        if self._figure:
            self._trims.check(self.meter.growth)
        elif self._figure is not None:
            self._trims.check(None)
        self._figure = None

    def _weigh(self, context: int) -> None:
        self._alarms.called(context)
        if not self.spec.limits.enforce:
            return
        zone = self.guard.zone(context)
        if self._figure and zone is not Zone.PEAK and self.tally.calls == 1:
            self.kill(self._alarms.no_room(context), Ending.NO_ROOM)
        elif zone is Zone.BREACH or (self._closing.decided and zone is Zone.CRITICAL):
            self.kill(f"A model call carried {self.guard.counted(context):,} tokens.")

    def reply_sized(self, output_tokens: int) -> None:
        """Meters the reply ahead of `call_finished`, for a decision that cannot wait for that one's event."""
        self.meter.replied(output_tokens)

    def call_finished(self, output_tokens: int, thinking_tokens: int = 0) -> None:
        """`thinking_tokens` is the part of the output that was thinking, if the provider says."""
        if self._figure is False:
            self._alarms.degrade("The provider gave no usage figure for a call")
        self._close_figure()
        self.meter.replied(output_tokens, thinking_tokens)
        self.tally.close(output_tokens)

    def said(self, text: str, *, thinking: bool = False) -> None:
        """Empty thinking says that the model thought, and that the text is withheld."""
        self.meter.add_reply(self.measure(text), thinking=thinking)
        if text.strip():
            self._record(Message("think" if thinking else "say", text))
        if not thinking:
            self._show(text)

    def tool_started(self, call: Call, *, early: bool = False) -> str | None:
        """Returns the reason, if the call must be refused. An `early` one precedes its `call_started`."""
        if call.on_file:
            call = replace(call, target=self.relative(call.target))
        is_new = call.id not in self._tools
        if is_new:
            tokens = self.measure(call.target + call.before + call.after)
            if early:
                self._early += tokens
            else:
                self.meter.add_reply(tokens)
            self.wait_for_tool(call.id)
            self._edits.before(call)
            self._tools.begin(call)
        if is_new or not self._turns.open:
            self._turns.begin(one_line(self._redact(f"{call.tool} {call.target}"), 120))
        return self.results.refusal(call)

    def wait_for_tool(self, call_id: str) -> None:
        """Silence is no fault until this call has its result."""
        self.clock.tools_running.add(call_id)

    def stop_waiting_for_tool(self, call_id: str) -> None:
        """The call will have no result of its own."""
        self.clock.tools_running.discard(call_id)

    def command_started(self, command_id: str) -> None:
        """A command that may run on in the background. Until `command_ended`, all time is the agent's."""
        self._turns.background.add(command_id)

    def command_ended(self, command_id: str) -> None:
        self._turns.background.discard(command_id)

    def denied(self, call: Call) -> None:
        """The agent's permissions did not allow the call."""
        if call.on_file:
            denial = Denial(call.tool, self.relative(call.target), is_path=True, writes=call.kind != "read")
        else:
            denial = Denial(call.tool, call.target, is_path=False)
        self.denials.append(denial)

    def result_for(self, call_id: str) -> Message:
        """The call's message so far, for an adapter to fill in and pass to `shape`."""
        return self._tools.message(call_id)

    async def shape(self, result: Message) -> Message:
        """The result as the model should see it."""
        assert result.call is not None
        shaped, failures = await self._tools.shape(result)
        self.stop_waiting_for_tool(result.call.id)
        for failure in failures:
            self._alarms.caution(failure)
        return shaped

    def tool_finished(
        self, call_id: str, text: str, *, failed: bool = False, tokens: int | None = None
    ) -> None:
        """What really goes into the context for a call, whether or not it was shaped."""
        if tokens is None:
            tokens = self.measure(text + self.result_for(call_id).note)
        untrimmed = self._tools.went_in(call_id, tokens)
        if untrimmed and self.next_action is Action.HALT:
            # An agent that ignores one answer of ours may ignore the halt too.
            self.kill(f"A result of about {tokens:,} tokens went in untrimmed.")
        self.stop_waiting_for_tool(call_id)
        self._tools.finish(call_id, text, failed=failed)

    def added(self, text: str) -> None:
        """Other text that enters the context, such as the output of a project's own hook."""
        self._notices.meter(text)

    # The guard's decisions

    def gate(self, *, gauge: bool = True, last: bool = True) -> Verdict:
        """Asked after a reply's tool results, before the next model call.

        The first answer for a reply holds the gauge, and what a person has said. An adapter that asks while
        results are still to come, or where it cannot pass a note on, says `gauge=False`. One that is not sure
        that the reply's tools have all ended, or that the next call is waiting, says `last=False`.
        """
        if last:
            self.hooked()
        notes = [self._told()] if gauge else []
        gauge = gauge and self._notices.reserve_gauge(self.tally.calls)
        notes.append(self._notices.warning(self.transcript.messages, asked_for=bool(self._closing.wrap_up)))
        if gauge:
            notes.append(self.guard.gauge())
        self._alarms.projected(self.meter.projected)
        if self._closing.spent_limit and self.tally.calls:
            self.halt(self._closing.spent_limit.message, Ending.PROVIDER)
        if self.guard.decide() is Action.HALT:
            tokens = self.guard.counted(self.meter.projected)
            self.halt(f"The next call would have carried about {tokens:,} tokens.")
        if self.tally.calls and (due := self._pivoting.due(self.transcript.messages)):
            self.pivot(*due)
        if not self.halted:
            return Verdict(note="\n".join(filter(None, notes)))
        self.clock.start_grace()
        return Verdict(halt=True)

    def tell(self, text: str) -> None:
        """A person's words, for the next model call that has room for them."""
        self._inbox.put(text)

    def _told(self) -> str:
        texts = [] if self._closing.decided else self._inbox.take(self._notices.has_room_for)
        if not texts:
            return ""
        for text in texts:
            self._record(Message("told", text))
        self.added(quoted(texts))
        return quoted(texts)

    def pivot(self, strategy: Strategy, reason: str) -> None:
        self._pivoting.begin(strategy, reason)
        if strategy in (Strategy.SPAWN, Strategy.CHUNK):
            self.halt(reason)

    def backstop(self) -> None:
        """For a call that no hook can stop: kill the agent if the call would be past the critical line."""
        if self.gate(gauge=False, last=False).halt:
            self.kill("")

    def unhooked(self) -> None:
        """A tool result went in without passing the agent's hook."""
        self._turns.unhooked = True
        self._alarms.degrade("The agent's hooks are not reaching the guard, so results are not trimmed")
        self.backstop()

    # How the session ends

    @property
    def halted(self) -> bool:
        return self._closing.cause is not None

    def wrap_up(self, reason: str) -> None:
        self._closing.wrap_up = reason

    def halt(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        """Let no further model call go."""
        if not self._closing.decided:
            self._closing.cause = ending, reason
            if ending is Ending.HALTED:
                self.halted_at = max(self.tally.peak, self.guard.counted(self.meter.projected))

    def end(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        self.halt(reason, ending)
        self.dismiss()

    def dismiss(self) -> None:
        """End the process tree, without that counting against the session."""
        if self.child is not None and self.child.status is None:
            self._closing.ended_by_us = True
            self.child.end()

    def kill(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        self.end(reason, ending)
        if self.child is not None:
            self.child.kill()

    def finished(self, last_message: str) -> None:
        """The agent has ended its turn. If it does not exit soon, it is ended and its work still counts."""
        if self._closing.last_message is None:
            self._closing.last_message = last_message
        self.clock.start_grace()

    def failed(self, message: str, fault: Fault | None) -> None:
        """The agent reported an error that ends its turn."""
        self._closing.fail(message, fault)
        self.clock.start_grace()

    def outcome(self, status: int) -> Outcome:
        self._tools.take_requests()
        self._tools.helper.close()
        self._close_figure()
        self._trims.close()
        return replace(
            self._closing.outcome(status, self.chatter.text(), self.fault_in),
            denials=tuple(replace(d, target=one_line(self._redact(d.target))) for d in self.denials),
            messages=self.transcript.messages,
            tokens=self.tally.peak,
            window=self.window,
            heard=tuple(self._inbox.heard),
            pivots=tuple(self._pivoting.made),
        )

    def _record(self, message: Message) -> None:
        if len(self.transcript.messages) < MOST_MESSAGES:
            self.transcript.add(replace(message, note=self._redact(message.note)))
        else:
            self.kill(f"The session passed {MOST_MESSAGES:,} messages.")
