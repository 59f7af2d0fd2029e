"""The Temporal server. Each call waits for as long as the server is away, and `trouble` says why."""

import asyncio
import contextlib
import functools
import logging
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from temporalio.api.common.v1 import Payloads, WorkflowExecution
from temporalio.api.enums.v1 import EventType, TaskQueueType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest, GetWorkflowExecutionHistoryRequest
from temporalio.client import Client
from temporalio.common import WorkflowIDReusePolicy
from temporalio.converter import DataConverter
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RetryConfig, RPCError, RPCStatusCode, TLSConfig

from forge_supervisor.cluster import workflow
from forge_supervisor.cluster.messages import Closing, Command, News, Ticket
from forge_supervisor.config.model import ClusterSettings
from forge_supervisor.errors import ConfigError
from forge_supervisor.text import one_line

T = TypeVar("T")

RETRY_SECONDS = 0.5
CALL = timedelta(seconds=5)
LONG_POLL = timedelta(seconds=30)
DOUBT_SECONDS = 3
"""A server that has just started may not know its namespace yet."""
_TURNED_AWAY = re.compile(
    r"(?i)unauthenticated|unauthorized|permission ?denied|namespace .* not found|certificate|KeyMismatch"
)
_NO_NAMESPACE = re.compile(r"(?i)namespace .* not found")


class Gone(Exception):
    """The workflow has ended, or the server has forgotten it."""


class Silence:
    """In a history: the worker's heartbeat was missed."""


@functools.cache
def _quiet_runtime() -> Runtime:
    """The library would write every retry to standard error, between the lines of our log."""
    logging.getLogger("temporalio").addHandler(logging.NullHandler())
    return Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)


def _tls(settings: ClusterSettings, folder: Path) -> TLSConfig | bool:
    def read(key: str) -> bytes | None:
        if (name := getattr(settings, key)) is None:
            return None
        try:
            return (folder / Path(name).expanduser()).read_bytes()
        except OSError as error:
            cause = f"`cluster.{key}` names {name}, which cannot be read: {error.strerror}."
            raise ConfigError(cause, "Give the path of a PEM file.") from None

    if not (settings.ca_file or settings.cert_file):
        return settings.tls or settings.api_key is not None
    return TLSConfig(
        server_root_ca_cert=read("ca_file"),
        client_cert=read("cert_file"),
        client_private_key=read("key_file"),
    )


class Server:
    def __init__(self, settings: ClusterSettings, folder: Path, identity: str) -> None:
        """Certificates are looked for from `folder`."""
        self.address = settings.temporal or ""
        self.trouble: str | None = None
        self._settings = settings
        self._identity = identity
        self._tls = _tls(settings, folder)
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    async def _connected(self) -> Client:
        async with self._connecting:
            self._client = self._client or await Client.connect(
                self.address,
                namespace=self._settings.namespace,
                api_key=self._settings.api_key,
                tls=self._tls,
                identity=self._identity,
                retry_config=RetryConfig(max_retries=1),
                runtime=_quiet_runtime(),
            )
        return self._client

    async def _try(self, call: Callable[[Client], Awaitable[T]]) -> T:
        """Raises ConnectionError, if another try may do better."""
        try:
            async with asyncio.timeout(CALL.seconds):
                client = await self._connected()
            answer = await call(client)
        except (RPCError, RuntimeError, TimeoutError) as error:
            status = getattr(error, "status", None)
            if status is RPCStatusCode.NOT_FOUND and not _NO_NAMESPACE.search(str(error)):
                raise Gone from None
            if status is RPCStatusCode.INVALID_ARGUMENT:
                raise ConfigError(f"Temporal at {self.address} refused a request: {error}.") from None
            self.trouble = _in_short(error)
            raise ConnectionError from None
        self.trouble = None
        return answer

    async def _patiently(self, call: Callable[[Client], Awaitable[T]]) -> T:
        while True:
            with contextlib.suppress(ConnectionError):
                return await self._try(call)
            await asyncio.sleep(RETRY_SECONDS)

    async def client(self) -> Client:
        return await self._patiently(lambda _: self._connected())

    async def for_polling(self, queue: str) -> Client:
        """A new client of a server that answers. A poller that has failed keeps its place on the old one."""
        self._client = None
        while not await self.answers(queue):
            await asyncio.sleep(RETRY_SECONDS)
        return await self.client()

    async def answers(self, queue: str) -> bool:
        request = DescribeTaskQueueRequest(
            namespace=self._settings.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        with contextlib.suppress(ConnectionError, Gone):
            await self._try(lambda client: client.workflow_service.describe_task_queue(request, timeout=CALL))
        return self.trouble is None

    async def verify(self, queue: str) -> None:
        """Waits for a server that is away, and raises for one that turns us away."""
        doubt_ends = None
        while not await self.answers(queue):
            if _TURNED_AWAY.search(self.trouble or ""):
                doubt_ends = doubt_ends or time.monotonic() + DOUBT_SECONDS
                if time.monotonic() > doubt_ends:
                    fix = "Check `cluster.namespace`, the API key and the TLS settings."
                    raise ConfigError(f"Temporal at {self.address} cannot be used ({self.trouble}).", fix)
            await asyncio.sleep(RETRY_SECONDS)

    @property
    def absence(self) -> str:
        """For a person, while there is `trouble`."""
        fix = "Start it, or check the address and the TLS settings."
        return f"Temporal at {self.address} does not answer ({self.trouble}). {fix}"

    async def start(self, ticket: Ticket, host_queue: str) -> None:
        """`host_queue` is where the supervisor runs its workflows."""
        with contextlib.suppress(WorkflowAlreadyStartedError):
            await self._patiently(
                lambda client: client.start_workflow(
                    workflow.OrderWorkflow.run,
                    ticket,
                    id=ticket.id,
                    task_queue=host_queue,
                    execution_timeout=workflow.LONGEST_LIFE,
                    task_timeout=timedelta(seconds=3),
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                    rpc_timeout=CALL,
                )
            )

    async def send(self, order: str, message: News | Command) -> None:
        """Nothing comes of it if the order has ended."""
        name = workflow.NEWS if isinstance(message, News) else workflow.COMMAND
        with contextlib.suppress(Gone):
            await self._patiently(
                lambda client: client.get_workflow_handle(order).signal(name, message, rpc_timeout=CALL)
            )

    async def call_off(self, order: str) -> None:
        with contextlib.suppress(Gone):
            await self._patiently(
                lambda client: client.get_workflow_handle(order).terminate(rpc_timeout=CALL)
            )

    async def history(self, order: str) -> AsyncIterator[News | Command | Silence | Closing]:
        """From the beginning, and then as it happens. It ends with the workflow."""
        request = GetWorkflowExecutionHistoryRequest(
            namespace=self._settings.namespace,
            execution=WorkflowExecution(workflow_id=order),
            wait_new_event=True,
        )
        with contextlib.suppress(Gone):
            while True:
                page = await self._patiently(
                    lambda client: client.workflow_service.get_workflow_execution_history(
                        request, timeout=LONG_POLL
                    )
                )
                for message in filter(None, map(_message_in, page.history.events)):
                    yield message
                if not page.next_page_token:
                    return
                request.next_page_token = page.next_page_token


def _message_in(event: HistoryEvent) -> News | Command | Silence | Closing | None:
    match event.event_type:
        case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
            signal = event.workflow_execution_signaled_event_attributes
            return _value(signal.input, News if signal.signal_name == workflow.NEWS else Command)  # type: ignore[no-any-return]
        case EventType.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT:
            return Silence()
        case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
            return _value(event.workflow_execution_completed_event_attributes.result, Closing)  # type: ignore[no-any-return]
    return None


def _value(payloads: Payloads, kind: type) -> Any:
    return DataConverter.default.payload_converter.from_payloads(payloads.payloads, [kind])[0]


def _in_short(error: Exception) -> str:
    """The library nests the causes of a failure to connect, and the innermost says most."""
    if isinstance(error, RPCError):
        return one_line(f"{error.status.name.replace('_', ' ').lower()}: {error}", 200)
    causes = re.findall(r', (?:message|error): "?([^"{}]+?)["} ]*(?:[",}]|$)', str(error))
    return one_line(causes[-1] if causes else str(error).rpartition(": ")[2] or "timed out", 200)
