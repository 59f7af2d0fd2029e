"""Any program as the agent: the prompt on standard input, metered by estimate from its output."""

import codecs
import sys
from pathlib import Path

from forge_supervisor.agents.adapter import Adapter, Capabilities, Launch
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.markers import promise_in
from forge_supervisor.process import Child, Excerpt
from forge_supervisor.text import printable

KEPT_BYTES = 30_000
CHUNK = 8192


class CommandAgent(Adapter):
    capabilities = Capabilities(usage=False, trim=False, warn=False, halt=False)

    def launch(self) -> Launch:
        argv = [*self.command, *self.own.args]
        relay = [sys.executable, "-P", str(Path(__file__).with_name("terminal.py"))] if self.own.pty else []
        return Launch([*relay, *argv], {"FORGE_AGENT_MODEL": self.own.model} if self.own.model else {})

    async def drive(self, child: Child, monitor: Monitor) -> None:
        child.pipes.write(self.spec.prompt.encode(errors="replace") + b"\n")
        child.pipes.close_stdin()
        output, ending, halted = Excerpt(KEPT_BYTES), "", False
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        try:
            while chunk := await child.pipes.stdout.read(CHUNK):
                if halted:
                    continue
                monitor.clock.touch()
                output.add(chunk)
                text = decoder.decode(chunk)
                monitor.meter.add_reply(monitor.measure(text))
                if halted := monitor.gate().halt:
                    monitor.end("")
                    continue
                ending = (ending + text)[-200:] if text.strip() else ending[-190:] + text[-1:]
                # A promise that nothing follows is the last word of an agent that may never exit.
                if promise_in(printable(ending)):
                    monitor.clock.start_grace()
                else:
                    monitor.clock.cancel_grace()
            await child.wait()
        finally:
            # The whole session is one call to us, and its estimate is no figure to raise a breach on.
            context = monitor.meter.projected
            monitor.tally.open(CallUsage(context), tokens=context, overhead=0, estimated=True)
            monitor.said(output.text())
        monitor.finished(output.text())
