"""The sessions that are running, and the way to them."""

from dataclasses import dataclass, field

from forge_supervisor import events
from forge_supervisor.agents.runner import Control, Order


@dataclass
class LiveSession:
    task: str
    control: Control = field(default_factory=Control)
    doing: str = ""
    outlook: events.Outlook | None = None


class LiveSessions(dict[int, LiveSession]):
    """By their numbers."""

    def hear(self, event: events.Event) -> None:
        """A listener for the bus."""
        session = self.get(event.session or 0)
        if session and isinstance(event, events.Activity):
            session.doing = event.doing
        elif session and isinstance(event, events.Outlook):
            session.outlook = event

    def order(self, order: Order, reason: str, *, task: str | None = None) -> None:
        for session in list(self.values()):
            if task in (None, session.task):
                session.control.send(order, reason)
