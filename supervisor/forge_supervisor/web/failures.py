"""Whatever goes wrong is a page that says so."""

import os
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from forge_supervisor.errors import ForgeError
from forge_supervisor.text import Redactor
from forge_supervisor.views import pages

_CAUSES = {404: "There is no such page.", 405: "Pages are read by GET, and changes are made by POST."}
_TITLES = {403: "Not allowed", 409: "That did not work", 500: "Something went wrong"}


def error_page(status: int, cause: str, fix: str = "", typed: str = "") -> Response:
    title = _TITLES.get(status) or HTTPStatus(status).phrase
    return HTMLResponse(pages.error(title, *Redactor(os.environ).scrub([cause, fix, typed])), status)


def handle(request: Request, error: Exception) -> Response:
    typed = getattr(request.state, "typed", "")
    match error:
        case ForgeError():
            return error_page(409, error.cause, error.fix, typed)
        case HTTPException():
            response = error_page(error.status_code, _CAUSES.get(error.status_code, error.detail))
            response.headers.update(error.headers or {})
            return response
        case OSError():
            return error_page(409, f"{error}.", "Mend that, then try again.", typed)
    fix = "This is a fault in forge-supervisor. The same command in a terminal will say more."
    return error_page(500, f"{type(error).__name__}: {error}", fix, typed)
