"""The sessions that are running, and the way to them."""

from dataclasses import dataclass, field

from forge_supervisor import events
from forge_supervisor.agents.runner import Control, Order
from forge_supervisor.agents.session import inbox


@dataclass
class LiveSession:
    task: str
    control: Control = field(default_factory=Control)
    outlook: events.Outlook | None = None
    listens: bool = False
    """Its agent can be given a note while it runs."""

    def tell(self, text: str) -> bool:
        """Returns whether the words are on their way."""
        if not (self.listens and inbox.can_travel([text])):
            return False
        self.control.send(Order.TELL, text)
        return True


class LiveSessions(dict[int, LiveSession]):
    """By their numbers."""

    def hear(self, event: events.Event) -> None:
        """A listener for the bus."""
        session = self.get(event.session or 0)
        if session and isinstance(event, events.Outlook):
            session.outlook = event

    def order(self, order: Order, reason: str, *, task: str | None = None) -> None:
        for session in list(self.values()):
            if task in (None, session.task):
                session.control.send(order, reason)
