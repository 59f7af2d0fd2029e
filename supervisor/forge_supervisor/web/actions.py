"""The forms. Each is one call of the API, and then the page that it came from."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from forge_supervisor.api import Supervisor
from forge_supervisor.errors import DependantsError
from forge_supervisor.views import pages
from forge_supervisor.web.changes import Changes
from forge_supervisor.web.entry import local_path
from forge_supervisor.web.reading import Reading, leave_notice

LOOKING_SECONDS = 1.0
"""What a browser is given to load the page that follows a form."""


@dataclass(frozen=True)
class Form:
    task: str
    text: str
    note: str
    with_dependants: str
    next: str


ACTIONS: dict[str, Callable[[Supervisor, Form], str]] = {
    "pause": lambda project, _: project.pause(),
    "resume": lambda project, _: project.resume(),
    "stop": lambda project, _: project.stop(),
    "tell": lambda project, form: project.tell(form.text, form.task or None),
    "answer": lambda project, form: project.answer(form.task, form.text),
    "retry": lambda project, form: project.retry(form.task),
    "skip": lambda project, form: project.skip(form.task),
    "done": lambda project, form: project.done(form.task),
    "clear": lambda project, form: project.clear(form.task),
    "accept": lambda project, form: project.accept(form.task),
    "undo": lambda project, form: project.undo(
        form.task, form.note, with_dependants=form.with_dependants == "1"
    )["message"],
}
URGENT = ("pause", "resume", "stop")
"""These never wait behind the others, one of which may be a long undo."""


class Actions:
    def __init__(self, project: Supervisor, reading: Reading, changes: Changes) -> None:
        self._project = project
        self._reading = reading
        self._changes = changes
        # With no supervisor running, a command takes the project's lock, and a second would be refused.
        self._one_at_a_time = asyncio.Lock()
        self._urgent = asyncio.Lock()
        self._last_ended = -math.inf

    async def take(self, request: Request) -> Response:
        form = await _read(request)
        request.state.typed = form.text or form.note
        name = request.url.path.lstrip("/")
        try:
            async with self._urgent if name in URGENT else self._one_at_a_time:
                message = await run_in_threadpool(ACTIONS[name], self._project, form)
        except DependantsError as error:
            refusal = pages.Refusal(form.note, error.dependants)
            return await run_in_threadpool(self._reading.task, request, form.task, refusal)
        self._last_ended = time.monotonic()
        self._changes.note_action()
        response = RedirectResponse(local_path(form.next), 303)
        leave_notice(request, response, message)
        return response

    async def seen(self) -> None:
        """Wait for the last form's result to be shown. Stop ends the run, and with it this server."""
        async with self._urgent:
            await asyncio.sleep(max(0, self._last_ended + LOOKING_SECONDS - time.monotonic()))


async def _read(request: Request) -> Form:
    async with request.form(max_files=0, max_fields=20) as sent:
        return Form(*(str(sent.get(name, "")).replace("\r\n", "\n") for name in Form.__dataclass_fields__))
