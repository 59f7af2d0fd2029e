"""What every request must pass before it reaches a route, and the headers of every answer."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forge_supervisor.web.door import Door
from forge_supervisor.web.failures import error_page

MOST_BYTES = 256 * 1024
POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, a browser sends our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_HOST = re.compile(r"(?P<name>[a-z0-9._-]+|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{1,5}))?")
_LOCAL_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\\]*")


def local_path(wanted: str) -> str:
    """Where a redirect may go: never to another site."""
    return wanted if _LOCAL_PATH.fullmatch(wanted) else "/"


def cookie_name(request: Request, purpose: str) -> str:
    """A host's cookies are shared by all its ports, so the name has the port as the browser knows it."""
    return f"forge-{purpose}-{request.url.port or 80}"


class Entry:
    def __init__(self, site: ASGIApp, door: Door) -> None:
        self._site = site
        self._door = door

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._answer_here(Request(scope)) or self._site
        await answer(scope, receive, send_with_headers)

    def _answer_here(self, request: Request) -> Response | None:
        """None lets the request in."""
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host):
            return error_page(
                403, "This page does not go by that name.", "Open the address that was printed."
            )
        reads = request.method in ("GET", "HEAD")
        origin = request.headers.get("origin")
        # To a cookie, another port of this machine is the same site. Only the origin tells them apart.
        if origin not in (f"http://{host}", f"https://{host}") and (origin or not reads):
            return error_page(403, "That request came from another page.", "Use this page's own buttons.")
        if reads and self._is_token(request.query_params.get("token")):
            return self._admit(request)
        if not self._is_token(request.cookies.get(cookie_name(request, "token"))):
            fix = "Open the address that forge-supervisor printed. Each start makes a new one."
            return error_page(403, "This page needs its token.", fix)
        if "transfer-encoding" in request.headers:
            return error_page(411, "A form must state its length.")
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return error_page(413, f"That is more than {MOST_BYTES // 1024} KB of text.", "Shorten it.")
        return None

    def _is_ours(self, host: str) -> bool:
        """Any port will do, since a tunnel has its own."""
        found = _HOST.fullmatch(host)
        if found is None or int(found["port"] or 0) > 65535:
            return False
        return self._door.answers_to(found["name"].strip("[]"))

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._door.token.encode())

    def _admit(self, request: Request) -> Response:
        """The token moves from the address, which gets copied and shown, to a cookie."""
        rest = request.url.remove_query_params("token")
        response = RedirectResponse(local_path(f"{rest.path}?{rest.query}".removesuffix("?")), 303)
        # `strict` would withhold the cookie from this very redirect, when the address was a link on some site.
        response.set_cookie(cookie_name(request, "token"), self._door.token, httponly=True, samesite="lax")
        return response
