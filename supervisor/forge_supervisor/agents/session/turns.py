"""When the agent's code may be running. From `Activity` to `ToolsEnded`, a change to a file is the agent's."""

from forge_supervisor import events


class Turns:
    def __init__(self, emit: events.Emit) -> None:
        self.open = False
        self.background: set[str] = set()
        """The commands that may outlast the calls that started them."""
        self.unhooked = False
        """A tool has run without waiting for us, so another may at any time."""
        self._emit = emit

    def begin(self, doing: str) -> None:
        self.open = True
        self._emit(events.Activity(doing=doing))

    def end(self) -> None:
        if self.open and not self.background and not self.unhooked:
            self.open = False
            self._emit(events.ToolsEnded())
