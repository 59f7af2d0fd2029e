"""The pages. Each asks the API, and has `views.pages` draw the answers. Starlette runs them in threads."""

import os
from collections.abc import Callable
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from forge_supervisor.api import Supervisor
from forge_supervisor.text import Redactor, one_line
from forge_supervisor.views import pages
from forge_supervisor.web.entry import cookie_name

LONGEST_NOTICE = 300
"""Characters. However they are escaped, so many fit in a cookie."""


def leave_notice(request: Request, response: Response, text: str) -> None:
    """For the next page that this browser opens."""
    value = quote(one_line(Redactor(os.environ)(text), LONGEST_NOTICE), safe="")
    response.set_cookie(cookie_name(request, "notice"), value, max_age=60, httponly=True, samesite="strict")


class Reading:
    def __init__(self, project: Supervisor) -> None:
        self._project = project
        # What `needs_you`, `review` and `show` return is scrubbed already.
        self._scrub = Redactor(os.environ).scrub

    def now(self, request: Request) -> Response:
        return self._page(request, self._project, pages.now)

    def needs(self, request: Request) -> Response:
        project = self._project.at_a_glance()
        needs = project.needs_you()
        return self._page(request, project, lambda frame: pages.needs(frame, needs, _page_number(request)))

    def tasks(self, request: Request) -> Response:
        project = self._project.at_a_glance()
        listed = self._scrub(project.tasks())
        return self._page(request, project, lambda frame: pages.tasks(frame, listed, _page_number(request)))

    def review(self, request: Request) -> Response:
        return self.task(request, request.query_params.get("task"))

    def task(self, request: Request, name: str | None, refused: pages.Refusal | None = None) -> Response:
        project = self._project.at_a_glance()
        queue = project.review()
        name = name or pages.first_to_review(queue)
        task = project.show(name, diff=True) if name else None
        response = self._page(
            request, project, lambda frame: pages.review(frame, queue, task, refused=refused)
        )
        if refused:
            response.status_code = 409
        return response

    def _page(self, request: Request, project: Supervisor, draw: Callable[[pages.Frame], str]) -> Response:
        cookie = cookie_name(request, "notice")
        # A page that refreshes itself must not take the notice from the one that a person is waiting for.
        left = None if "x-live" in request.headers else request.cookies.get(cookie)
        notice = pages.Notice(unquote(left), ok=True) if left else None
        response = HTMLResponse(draw(pages.Frame(self._scrub(project.status()), notice)))
        if left:
            response.delete_cookie(cookie)
        return response


def _page_number(request: Request) -> int:
    try:
        return max(1, int(request.query_params.get("page", 1)))
    except ValueError:
        return 1
