"""A session's control from another machine, whose answer to a model call takes a moment to arrive."""

import asyncio
import contextlib

from forge_supervisor import events
from forge_supervisor.agents.runner import Control, Order
from forge_supervisor.cluster.messages import WEIGHED, Command
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop.budgets import Allowance

PATIENCE = 2
"""How long a model call waits for a supervisor that is away."""
_ORDERS: dict[str, Order | Strategy] = {each: each for each in (*Order, *Strategy)}


class RemoteControl(Control):
    def __init__(self) -> None:
        super().__init__()
        self.allowance = Allowance()
        """What the caps left when the order was sent. It holds even while the supervisor is away."""
        self._obeyed: set[str] = set()
        self._calls = 0
        self._weighed = asyncio.Event()
        self._weighed.set()

    def take(self, command: Command) -> None:
        if command.order == WEIGHED:
            if int(command.reason) >= self._calls:
                self._weighed.set()
        elif command.id not in self._obeyed:
            self._obeyed.add(command.id)
            self.send(_ORDERS[command.order], command.reason)

    def count(self, call: events.Usage) -> None:
        self._calls += 1
        self.allowance = self.allowance.less(call)
        if self.allowance.is_spent:
            self.send(Order.SUSPEND, "A cap on spend is reached.")
        elif self.allowance != Allowance():
            self._weighed.clear()

    async def until_weighed(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._weighed.wait(), PATIENCE)
        self._weighed.set()
