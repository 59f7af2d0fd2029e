"""Prometheus metrics, derived from the events."""

import contextlib
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, start_http_server

from forge_supervisor import events
from forge_supervisor.errors import ConfigError
from forge_supervisor.happening import Happening
from forge_supervisor.text import one_line

_SEVERITIES = {"warning": "warning", "critical": "critical", "breach": "forbidden"}


class WorkerMetrics:
    """Those with a `worker` label. Work on the supervisor's own machine is in none of them."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._happening = Happening()
        self._running = Gauge(
            "forge_worker_running_sessions", "Sessions that are running.", ["worker"], registry=registry
        )
        self._checking = Gauge(
            "forge_worker_running_checks",
            "Checks and set-ups that are running.",
            ["worker"],
            registry=registry,
        )
        self._sessions = Counter(
            "forge_worker_sessions", "Sessions by outcome.", ["worker", "outcome"], registry=registry
        )
        self._cost = Counter(
            "forge_worker_cost_usd", "What ended sessions cost.", ["worker"], registry=registry
        )
        self._lost = Counter(
            "forge_worker_lost", "Orders that a worker fell silent with.", ["worker"], registry=registry
        )
        self._out = Counter(
            "forge_worker_out",
            "Times that a worker stopped taking orders.",
            ["worker", "reason"],
            registry=registry,
        )

    def __call__(self, event: events.Event) -> None:
        was_on = self._happening.workers.get(event.session)
        self._happening(event)
        # The end of a lost worker's session is the supervisor's word, and may not name the worker.
        worker = event.worker or was_on
        if not worker:
            return
        label = one_line(worker)
        self._running.labels(label).set(list(self._happening.workers.values()).count(worker))
        self._checking.labels(label).set(
            sum(each["worker"] == worker for each in self._happening.checks.values())
        )
        # `increase` needs these at zero before their first step.
        cost, lost = self._cost.labels(label), self._lost.labels(label)
        match event:
            case events.SessionEnded():
                self._sessions.labels(label, event.outcome).inc()
                cost.inc(event.cost)
            case events.WorkerLost():
                lost.inc()
            case events.WorkerOut():
                self._out.labels(label, event.reason).inc()


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._session_tokens = Histogram(
            "forge_session_tokens",
            "A session's peak task tokens.",
            buckets=(5000, 8000, 10000, 12000, 14000, 15000, 20000),
            registry=registry,
        )
        self._breaches = Counter(
            "forge_session_limit_breaches",
            "Sessions that passed the warning line, the critical line or the ceiling (forbidden).",
            ["severity"],
            registry=registry,
        )
        self._task_tokens = Histogram(
            "forge_task_tokens",
            "The sum of a finished task's sessions' peaks.",
            ["epic", "task_type"],
            buckets=(2000, 4000, 6000, 8000, 10000, 12000, 15000),
            registry=registry,
        )
        self._signals = Counter("forge_hallucination_signals", "Signs of drift.", ["type"], registry=registry)
        self._budget = Gauge(
            "forge_epic_token_budget", "Tokens left in an epic's budget.", ["epic"], registry=registry
        )
        self._tasks = Gauge("forge_tasks", "Tasks by state.", ["state"], registry=registry)
        self._sessions = Counter("forge_sessions", "Sessions by outcome.", ["outcome"], registry=registry)
        self._cost = Counter("forge_cost_usd", "What ended sessions cost.", registry=registry)
        self._waited = Counter(
            "forge_wait_seconds", "Time spent in waits that have ended.", ["reason"], registry=registry
        )
        self._by_worker = WorkerMetrics(registry)
        # `increase` cannot see a counter's first step unless it was there at zero.
        for severity in _SEVERITIES.values():
            self._breaches.labels(severity)
        for sign in events.SIGNS:
            self._signals.labels(sign)

    def __call__(self, event: events.Event) -> None:
        self._by_worker(event)
        match event:
            case events.SessionEnded():
                self._session_tokens.observe(event.tokens)
                self._sessions.labels(event.outcome).inc()
                self._cost.inc(event.cost)
            case events.ZoneChanged():
                self._breaches.labels(_SEVERITIES[event.zone]).inc()
            case events.TaskDone():
                self._task_tokens.labels(event.epic or "", event.kind).observe(event.tokens)
            case events.DriftSignal():
                self._signals.labels(event.type).inc()
            case events.EpicBudget():
                self._budget.labels(event.epic).set(event.remaining)
            case events.Progress():
                for state, count in event.tasks.items():
                    self._tasks.labels(state).set(count)
            case events.WaitEnded():
                self._waited.labels(event.reason).inc(event.seconds)


def parse_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise ConfigError(
            f"`{text}` is no address for the metrics.", "Write HOST:PORT, or just a port for loopback."
        )
    return host.strip("[]") or "127.0.0.1", int(port)


@contextlib.contextmanager
def serving_metrics(address: str, bus: events.Bus) -> Iterator[None]:
    (host, port), metrics = parse_address(address), Metrics()
    try:
        server, _ = start_http_server(port, host, metrics.registry)
    except OSError as error:
        raise ConfigError(
            f"The metrics cannot be served at {host}:{port}: {error.strerror}.", "Choose another address."
        ) from None
    bus.listen(metrics)
    bus.emit(events.MetricsServed(host=host, port=server.server_port))
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
