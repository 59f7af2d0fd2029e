"""Any program as the agent: the prompt on standard input, metered by estimate from its output."""

import codecs
import sys
from pathlib import Path

from forge_supervisor.agents.adapter import Adapter, Capabilities, Launch
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.markers import promise_in
from forge_supervisor.process import Child, Excerpt
from forge_supervisor.text import printable

KEPT_BYTES = 30_000
CHUNK = 8192


def _last_words(earlier: str, text: str) -> str:
    """Blank output must not push a promise out of sight."""
    if text.strip():
        return (earlier + text)[-200:]
    return earlier[-190:] + text[-1:]


class CommandAgent(Adapter):
    capabilities = Capabilities(usage=False, trim=False, warn=False, halt=False)

    def launch(self) -> Launch:
        argv = [*self.command, *self.own.args]
        if self.own.pty:
            argv = [sys.executable, "-P", str(Path(__file__).with_name("terminal.py")), *argv]
        if self.own.model:
            return Launch(argv, {"FORGE_AGENT_MODEL": self.own.model})
        return Launch(argv)

    async def drive(self, child: Child, monitor: Monitor) -> None:
        child.pipes.write(self.spec.prompt.encode(errors="replace") + b"\n")
        child.pipes.close_stdin()
        output, ending, halted = Excerpt(KEPT_BYTES), "", False
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        tail = monitor.follow_output()
        try:
            while chunk := await child.pipes.stdout.read(CHUNK):
                if halted:
                    continue
                monitor.alive()
                output.add(chunk)
                tail.add(chunk)
                text = decoder.decode(chunk)
                monitor.printed(text)
                halted = monitor.gate(last=False).halt
                if halted:
                    monitor.end("")
                    continue
                ending = _last_words(ending, text)
                # A promise that nothing follows is the last word of an agent that may never exit.
                if promise_in(printable(ending)):
                    monitor.expect_exit()
                else:
                    monitor.expect_more()
            await child.wait()
        finally:
            tail.close()
            monitor.count_as_one_call()
            monitor.said(output.text())
        monitor.finished(output.text())
