"""The routes, behind the entry checks, on uvicorn."""

import logging
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from forge_supervisor.api import Supervisor
from forge_supervisor.errors import ForgeError
from forge_supervisor.views import pages
from forge_supervisor.web import failures
from forge_supervisor.web.actions import ACTIONS, Actions
from forge_supervisor.web.changes import Changes
from forge_supervisor.web.door import Door
from forge_supervisor.web.entry import Entry
from forge_supervisor.web.reading import Reading

MOST_CONNECTIONS = 200
CLOSING_SECONDS = 2


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, actions: Actions) -> None:
        super().__init__(config)
        self._actions = actions

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._actions.seen()
        await super().shutdown(sockets)


def serve(project: Supervisor, door: Door, ready: Callable[[], None] = lambda: None) -> None:
    """Until SIGINT or SIGTERM, which are safe to send once `ready` is called."""
    reading = Reading(project)
    changes = Changes(project)
    actions = Actions(project, reading, changes)
    site = Starlette(
        routes=[
            Route("/", reading.now),
            Route("/needs", reading.needs),
            Route("/review", reading.review),
            Route("/tasks", reading.tasks),
            Route("/events", changes.stream),
            *(Route(f"/{name}", actions.take, methods=["POST"]) for name in ACTIONS),
            Mount("/static", StaticFiles(directory=pages.STATIC)),
        ],
        exception_handlers=dict.fromkeys((ForgeError, HTTPException, OSError, Exception), failures.handle),
    )
    # An access log would hold the token, and any other would be written over the live view.
    logging.getLogger("uvicorn").addHandler(logging.NullHandler())
    logging.getLogger("uvicorn").propagate = False
    config = uvicorn.Config(
        Entry(site, door),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    server = _Server(config, actions)
    # Uvicorn passes a signal on to the handler that it found, and here a signal is the ordinary end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    ready()
    server.run([door.listener])
