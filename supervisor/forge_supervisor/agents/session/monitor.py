"""One live session, as every adapter reports to it: it meters, guards, and decides how the session ended."""

import asyncio
from dataclasses import dataclass, replace

from forge_supervisor import events
from forge_supervisor.agents.faults import Fault, Kind, classify, complaint, last_lines, unrecognised
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.clock import Clock
from forge_supervisor.agents.session.edits import Edits
from forge_supervisor.agents.session.helper import Helper
from forge_supervisor.agents.session.pivoting import Pivoting
from forge_supervisor.agents.session.results import Results
from forge_supervisor.agents.session.tally import Tally
from forge_supervisor.agents.session.trims import Trim, Trims
from forge_supervisor.agents.session.turns import Turns
from forge_supervisor.agents.spec import Denial, Ending, Outcome, SessionSpec
from forge_supervisor.context.markers import promise_in
from forge_supervisor.context.pipeline import Means
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Call, Message, Transcript
from forge_supervisor.context.trim import LINE_NUMBER_TOKENS
from forge_supervisor.guard import Action, Guard, Meter, Zone
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.process import Child, Excerpt
from forge_supervisor.text import Redactor, clip, one_line, printable

MOST_MESSAGES = 5000
_ALERTS = {
    Zone.WARNING: ("SessionTokenWarning", "warning"),
    Zone.CRITICAL: ("SessionTokenCritical", "critical"),
    Zone.BREACH: ("SessionTokenBreach", "page"),
}
_ZONES = list(Zone)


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
    ) -> None:
        self.spec = spec
        self.count = count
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
        self._results: dict[str, Message] = {}
        self._shaping = asyncio.Lock()
        self._zone = Zone.PEAK
        self._turns = Turns(self.emit)
        self._trims = Trims(self.emit, trusted=spec.agent.trims_take)
        self._figure: bool | None = None
        """Whether the call in flight has the provider's figure. None once its reply has ended."""
        self._lines_overhead: int | None = None
        self._charged = False
        self._spent_limit: Fault | None = None
        """Set once calls are charged for, if the user does not want that."""
        self._warned = False
        self._ended_by_us = False
        self._early = 0
        """The tokens of tool calls that came before their reply's usage."""
        self._wrap_up = ""
        self._extras = 0
        self._gauged = 0
        """The number of the last call whose results had the gauge."""
        self._edits = Edits(self.results, [*spec.targets, *(shown.path for shown in spec.shown)])
        self._cautions: set[str] = set()
        self._helper = Helper(spec.folder)
        self._pivoting = Pivoting(spec, self.guard, self.emit)
        self._ending: tuple[Ending, str] | None = None
        self._fault: Fault | None = None
        self._last_message: str | None = None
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
            self._spent_limit = replace(limit, message=message)
        self.emit(events.ExtraUsage(message=message, account=account, allowed=allowed))

    def printed(self, text: str) -> None:
        """Output of an agent whose model calls we cannot see."""
        self.meter.add_reply(self.measure(text))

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
        unwanted = self._ending is not None or self._last_message is not None
        tokens, zone, overhead = self.guard.counted(context), self.guard.zone(context), self.meter.overhead
        if overhead is not None and overhead != self._lines_overhead:
            self._lines_overhead = overhead
            lines = self.spec.limits.under(overhead)
            self.emit(
                events.LinesMeasured(
                    overhead=overhead, warning=lines.warning, critical=lines.critical, ceiling=lines.ceiling
                )
            )
        self._enter(zone, tokens)
        if not self.spec.limits.enforce:
            return
        if self._figure and zone is not Zone.PEAK and self.tally.calls == 1:
            self.kill(self._no_room(context), Ending.NO_ROOM)
        elif zone is Zone.BREACH or (unwanted and zone is Zone.CRITICAL):
            self.kill(f"A model call carried {tokens:,} tokens.")

    def reply_sized(self, output_tokens: int) -> None:
        """Meters the reply ahead of `call_finished`, for a decision that cannot wait for that one's event."""
        self.meter.replied(output_tokens)

    def call_finished(self, output_tokens: int, thinking_tokens: int = 0) -> None:
        """`thinking_tokens` is the part of the output that was thinking, if the provider says."""
        if self._figure is False:
            self._degrade("The provider gave no usage figure for a call")
        self._close_figure()
        self.meter.replied(output_tokens, thinking_tokens)
        self.tally.close(output_tokens)

    def said(self, text: str, *, thinking: bool = False) -> None:
        """Empty thinking says that the model thought, and that the text is withheld."""
        self.meter.add_reply(self.measure(text), thinking=thinking)
        if text.strip():
            self._record(Message("think" if thinking else "say", text))

    def tool_started(self, call: Call, *, early: bool = False) -> str | None:
        """Returns the reason, if the call must be refused. An `early` one precedes its `call_started`."""
        if call.on_file:
            call = replace(call, target=self.relative(call.target))
        is_new = call.id not in self._results
        if is_new:
            tokens = self.measure(call.target + call.before + call.after)
            if early:
                self._early += tokens
            else:
                self.meter.add_reply(tokens)
            self.wait_for_tool(call.id)
            self._edits.before(call)
            self._results[call.id] = Message("tool", "", call)
            self._record(self._results[call.id])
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
        return self._results.get(call_id) or Message("tool", "", Call(call_id, "unknown", "other", ""))

    async def shape(self, result: Message) -> Message:
        """The result as the model should see it."""
        assert result.call is not None
        async with self._shaping:
            self._take_requests(result.call.id)
            history = list(self.transcript.messages)
            shaped, audit = await asyncio.to_thread(
                self.results.shape, result, self.guard.allowance(), history
            )
            tokens = self.measure(shaped.text + shaped.note)
            if not shaped.did("shell"):
                tokens += shaped.line_count * LINE_NUMBER_TOKENS
            claims = [
                events.ResultTrimmed(
                    processor=saving.processor,
                    saved=saving.tokens,
                    what=self._redact(saving.what),
                    output=shaped.saved,
                )
                for saving in audit.savings
            ]
            self._trims.made(result.call.id, Trim(tokens, claims))
            self.meter.add(result.call.id, self._trims.to_meter(result.call.id, tokens))
            self._results[result.call.id] = shaped
            self._record(shaped)
        self.clock.tools_running.discard(result.call.id)
        for failure in audit.failures:
            self._caution(failure)
        return shaped

    def tool_finished(
        self, call_id: str, text: str, *, failed: bool = False, tokens: int | None = None
    ) -> None:
        """What really goes into the context for a call, whether or not it was shaped."""
        known = self.result_for(call_id)
        if tokens is None:
            tokens = self.measure(text + known.note)
        untrimmed = self._trims.refuted_by_result(call_id, tokens)
        self.meter.add(call_id, self._trims.to_meter(call_id, tokens))
        if untrimmed and self.next_action is Action.HALT:
            # An agent that ignores one answer of ours may ignore the halt too.
            self.kill(f"A result of about {tokens:,} tokens went in untrimmed.")
        self.clock.tools_running.discard(call_id)
        self._results[call_id] = replace(known, text=known.text or text, failed=known.failed or failed)
        if self._results[call_id] != known:
            self._record(self._results[call_id])

    def _take_requests(self, during: str | None = None) -> None:
        """Notes and discards that the agent has made from its shell."""
        for verb, argument in self._helper.requests():
            if verb == "note":
                self._record(Message("say", f"Note: {argument}"))
                continue
            earlier = [
                (key, m)
                for key, m in self._results.items()
                if key != during and m.text and argument in ("", m.saved)
            ]
            for key, message in earlier[-1:]:
                self._results[key] = replace(message, discarded=True)
                self._record(self._results[key])

    def added(self, text: str) -> None:
        """Other text that enters the context, such as the output of a project's own hook."""
        if text:
            self._extras += 1
            self.meter.add(f"+{self._extras}", self.measure(text))

    # The guard's decisions

    def gate(self, *, gauge: bool = True, last: bool = True) -> Verdict:
        """Asked after a reply's tool results, before the next model call.

        The first answer for a reply holds the gauge. An adapter that asks while results are still to come,
        or where it cannot pass a note on, says `gauge=False`. One that is not sure that the reply's tools
        have all ended, or that the next call is waiting, says `last=False`.
        """
        if last:
            self.hooked()
        gauge = gauge and self.spec.limits.enforce and self._gauged < self.tally.calls
        if gauge:
            self._gauged = self.tally.calls
            self.added(self.guard.gauge())
        notes = [self._warning()]
        if gauge:
            notes.append(self.guard.gauge())
        projected = self.meter.projected
        tokens = self.guard.counted(projected)
        # The call is stopped, so a projection past the ceiling is no breach.
        self._enter(min(self.guard.zone(projected), Zone.CRITICAL, key=_ZONES.index), tokens)
        if self._spent_limit and self.tally.calls:
            self.halt(self._spent_limit.message, Ending.PROVIDER)
        if self.guard.decide() is Action.HALT:
            self.halt(f"The next call would have carried about {tokens:,} tokens.")
        if self.tally.calls and (due := self._pivoting.due(self.transcript.messages)):
            self.pivot(*due)
        if self._ending is None:
            return Verdict(note="\n".join(filter(None, notes)))
        self.clock.start_grace()
        return Verdict(halt=True)

    def _warning(self) -> str:
        """The wrap-up, the one time that it is due."""
        if self._warned or not (self._wrap_up or self.guard.decide() is Action.WARN):
            return ""
        self._warned = True
        warning = self.spec.wrap_up
        if self.spec.wrap_up_unedited and not self._edits.made(self.transcript.messages):
            warning = self.spec.wrap_up_unedited
        self.added(warning)
        return warning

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
        self._degrade("The agent's hooks are not reaching the guard, so results are not trimmed")
        self.backstop()

    def _degrade(self, what: str) -> None:
        if self.spec.limits.enforce:
            self._caution(f"{what}. The ceiling is now held only by estimate and kill.")

    def _caution(self, message: str) -> None:
        if message not in self._cautions:
            self._cautions.add(message)
            self.emit(events.Caution(message=message))

    def _enter(self, zone: Zone, tokens: int) -> None:
        if _ZONES.index(zone) > _ZONES.index(self._zone):
            self._zone = zone
            self.emit(events.ZoneChanged(zone=zone, tokens=tokens))
            alert, severity = _ALERTS[zone]
            message = (
                f"The session is at {tokens:,} tokens, against a ceiling of {self.guard.line('ceiling'):,}."
            )
            self.emit(events.Alert(alert=alert, severity=severity, message=message))

    def _no_room(self, context: int) -> str:
        limits, overhead = self.spec.limits, self.meter.overhead or 0
        if limits.count == "context" and limits.ceiling <= limits.max_context:
            limit = f"the ceiling of {limits.ceiling:,}, which counts the whole context"
            change = "use `--count task` or a higher --ceiling"
        else:
            limit, change = f"session.max_context ({limits.max_context:,})", "raise session.max_context"
        return (
            f"The first model call took {context:,} tokens, which leaves no room under {limit}. Our prompt is "
            f"about {context - overhead:,} of them. The other {overhead:,} are the agent's overhead: its system "
            f"prompt, its tool definitions and instruction files such as CLAUDE.md or AGENTS.md. "
            f"Shorten those files, give the agent fewer tools, or {change}."
        )

    # How the session ends. The first cause stands.

    @property
    def halted(self) -> bool:
        return self._ending is not None

    def wrap_up(self, reason: str) -> None:
        self._wrap_up = reason

    def halt(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        """Let no further model call go."""
        if self._ending is None and self._last_message is None:
            self._ending = ending, reason
            if ending is Ending.HALTED:
                self.halted_at = max(self.tally.peak, self.guard.counted(self.meter.projected))

    def end(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        self.halt(reason, ending)
        self.dismiss()

    def dismiss(self) -> None:
        """End the process tree, without that counting against the session."""
        if self.child is not None and self.child.status is None:
            self._ended_by_us = True
            self.child.end()

    def kill(self, reason: str, ending: Ending = Ending.HALTED) -> None:
        self.end(reason, ending)
        if self.child is not None:
            self.child.kill()

    def finished(self, last_message: str) -> None:
        """The agent has ended its turn. If it does not exit soon, it is ended and its work still counts."""
        if self._last_message is None:
            self._last_message = last_message
        self.clock.start_grace()

    def failed(self, message: str, fault: Fault | None) -> None:
        """The agent reported an error that ends its turn."""
        if self._ending is None:
            self._fault = fault and replace(fault, message=self._redact(fault.message))
            self._ending = Ending.FAILED, message
            if fault:
                self._ending = Ending.PROVIDER, message
        self.clock.start_grace()

    def outcome(self, status: int) -> Outcome:
        self._take_requests()
        self._helper.close()
        self._close_figure()
        self._trims.close()
        last = self._redact(printable(clip(self._last_message or "", 20_000)))
        if self._ending is None and (self._last_message is None or (status and not self._ended_by_us)):
            self._exited_early(status, last)
        ending, detail = self._ending or (Ending.FINISHED, "")
        promise = None
        if ending is Ending.FINISHED:
            promise = promise_in(last)
        if self._wrap_up and not promise and ending in (Ending.FINISHED, Ending.HALTED):
            ending, detail = Ending.INTERRUPTED, self._wrap_up
        return Outcome(
            ending=ending,
            detail=one_line(self._redact(detail), 800),
            promise=promise,
            last_message=last,
            fault=self._fault or self._spent_limit,
            denials=tuple(replace(d, target=one_line(self._redact(d.target))) for d in self.denials),
            messages=self.transcript.messages,
            tokens=self.tally.peak,
            window=self.window,
            pivots=tuple(self._pivoting.made),
        )

    def _exited_early(self, status: int, last_message: str) -> None:
        # Only the last lines are the agent's own complaint. Those above may quote anything.
        lines = last_message.strip().splitlines()[-1:] + last_lines(self.chatter.text(), 4)
        said = self._redact("\n".join(lines))
        how = f"with status {status}" if status else "without finishing its turn"
        self.failed(f"The agent exited {how}. {said[-500:]}", self.fault_in(complaint(said.splitlines())))

    def _record(self, message: Message) -> None:
        if len(self.transcript.messages) < MOST_MESSAGES:
            self.transcript.add(replace(message, note=self._redact(message.note)))
        else:
            self.kill(f"The session passed {MOST_MESSAGES:,} messages.")
