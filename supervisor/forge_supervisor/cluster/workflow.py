"""One order's workflow, which the supervisor hosts.

Temporal queues the order and watches its worker's heartbeat. Signals carry news one way and commands the other.
Both sides read them from the workflow's history, so they outlast a restart of either, or of the server.
"""

from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import ActivityError, TimeoutType
from temporalio.exceptions import TimeoutError as TimedOut

from forge_supervisor.cluster.messages import Closing, Command, News, Ticket

TAKE, REJOIN = "take", "rejoin"
NEWS, COMMAND = "news", "command"
SILENCE = timedelta(seconds=5)
"""With the time to rejoin, this is how long a dead worker keeps its order."""
TIME_TO_REJOIN = timedelta(seconds=4)
LONGEST_LIFE = timedelta(days=7)


def rejoin_queue(ticket: Ticket, silences: int) -> str:
    """Only the worker that has the order listens there."""
    return f"{ticket.id}-rejoin-{silences}"


@workflow.defn(name="forge-order", sandboxed=False)
class OrderWorkflow:
    @workflow.signal(name=NEWS)
    def news(self, news: News) -> None:
        """It is enough that it is in the history."""

    @workflow.signal(name=COMMAND)
    def command(self, command: Command) -> None:
        """It is enough that it is in the history."""

    @workflow.run
    async def run(self, ticket: Ticket) -> Closing:
        priority = Priority(priority_key=1 if ticket.urgent else 3)
        step, silences = _activity(TAKE, ticket, task_queue=ticket.queue, priority=priority), 0
        while True:
            try:
                return await step
            except ActivityError as error:
                if not (isinstance(error.cause, TimedOut) and error.cause.type is TimeoutType.HEARTBEAT):
                    return Closing()
            # It may be the server that was away. A worker that is still at work then keeps its session.
            silences += 1
            queue = rejoin_queue(ticket, silences)
            step = _activity(REJOIN, ticket, task_queue=queue, schedule_to_start_timeout=TIME_TO_REJOIN)


async def _activity(name: str, ticket: Ticket, **options: Any) -> Closing:
    """Temporal does not retry it, since a second session needs a new brief."""
    closing: Closing = await workflow.execute_activity(
        name,
        ticket,
        result_type=Closing,
        start_to_close_timeout=LONGEST_LIFE,
        heartbeat_timeout=SILENCE,
        retry_policy=RetryPolicy(maximum_attempts=1),
        **options,
    )
    return closing
