"""The HTTP client of every host: where the token goes, retries, rate limits and paging."""

import asyncio
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from forge_supervisor.hosts.model import AccessError, HostError, NotFoundError, UnavailableError
from forge_supervisor.hosts.tokens import Token
from forge_supervisor.text import Redactor, iso, one_line

Json = Any

SECONDS = 60.0
"""For one whole exchange, however slowly the reply trickles."""
PAUSES = (0.5, 2.0)
"""Before each retry."""
SHORT_LIMIT = 10.0
"""A rate limit that ends this soon is waited out."""
UNSTATED_LIMIT = 60.0
MOST_REDIRECTS = 5
MOST_PAGES = 200
MOST_BYTES = 20_000_000
"""Of a longer reply, which only a log is, the end is kept."""


def connect(url: str) -> httpx.AsyncClient:
    # Over plain http, a proxy from the environment would read the token.
    return httpx.AsyncClient(
        headers={"User-Agent": "forge-supervisor"}, timeout=SECONDS, trust_env=url.startswith("https:")
    )


def limit_of(reply: httpx.Response) -> float | None:
    """For how many seconds this refusal tells us to keep away, if it is a rate limit."""
    headers = reply.headers
    spent = headers.get("x-ratelimit-remaining") == "0"
    if not (reply.status_code == 429 or spent or "retry-after" in headers or "rate limit" in reply.text):
        return None
    try:
        # The host's clock may differ from ours.
        now = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
        if after := headers.get("retry-after"):
            return float(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - now
        return float(headers["x-ratelimit-reset"]) - now + 1 if spent else UNSTATED_LIMIT
    except (KeyError, ValueError):
        return UNSTATED_LIMIT


class Client:
    def __init__(self, http: httpx.AsyncClient, api: str, token: Token, redact: Redactor) -> None:
        """Paths start at `api`, and only its server is sent the token."""
        self.token = token
        self._http = http
        self._api = httpx.URL(f"{api}/")
        self._name = self._api.netloc.decode()
        self._redact = redact
        self._limited_until = 0.0

    async def get(self, path: str, **query: str | int) -> Json:
        return self.parse(await self.send("GET", path, query=query))

    async def post(self, path: str, **body: object) -> Json:
        return self.parse(await self.send("POST", path, body=body))

    async def patch(self, path: str, **body: object) -> Json:
        return self.parse(await self.send("PATCH", path, body=body))

    async def pages(self, path: str, *, under: str = "", linked: bool, **query: str | int) -> list[Json]:
        """Every item. We count pages ourselves: a link only tells that there is another, if `linked`."""
        items: dict[int, Json] = {}
        for page in range(1, MOST_PAGES + 1):
            reply = await self.send("GET", path, query={**query, "page": page})
            listed = (self.parse(reply)[under] if under else self.parse(reply)) or []
            before = len(items)
            items |= {item["id"]: item for item in listed}
            if "next" not in reply.links if linked else len(items) == before:
                return list(items.values())
        raise HostError(f"{self._name} lists more than {MOST_PAGES} pages at {path}.")

    async def download(self, path: str) -> str:
        """Text that may be kept on another server, or nothing if it is refused or gone."""
        try:
            return (await self.send("GET", path, anywhere=True)).text
        except UnavailableError:
            raise
        except HostError:
            return ""

    def parse(self, reply: httpx.Response) -> Json:
        try:
            return reply.json()
        except ValueError:
            raise UnavailableError(
                f"{self._name} answered with something other than JSON. Is `host.url` right?"
            ) from None

    async def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str | int] | None = None,
        body: object = None,
        repeatable: bool = False,
        anywhere: bool = False,
    ) -> httpx.Response:
        """A POST that may have arrived is not sent again, unless it is `repeatable`."""
        url = self._api.join(path).copy_merge_params(query or {})
        repeatable = repeatable or method != "POST"
        for pause in (*PAUSES, None):
            await self._wait_out_limit()
            try:
                async with asyncio.timeout(SECONDS):
                    reply = await self._follow(method, url, body, anywhere)
            except (httpx.HTTPError, TimeoutError) as error:
                trouble = UnavailableError(f"{self._name} did not answer: {str(error) or 'timed out'}.")
                again = repeatable or isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if reply.is_success:
                    return reply
                if reply.status_code in (403, 429) and (seconds := limit_of(reply)) is not None:
                    trouble, again = self.limited(seconds), seconds <= SHORT_LIMIT
                elif reply.is_server_error or reply.status_code == 408:
                    trouble = UnavailableError(f"{self._name} answered {reply.status_code}.")
                    again = repeatable
                else:
                    raise self._refusal(f"{method} {url.path}", reply)
            if pause is None or not again:
                break
            await asyncio.sleep(pause)
        raise trouble

    def limited(self, seconds: float) -> UnavailableError:
        self._limited_until = until = time.time() + seconds
        return UnavailableError(f"{self._name} limits our requests until {iso(until)}.", until)

    def quote(self, said: object) -> str:
        return one_line(self._redact(str(said)), 300)

    async def _wait_out_limit(self) -> None:
        left = self._limited_until - time.time()
        if left > SHORT_LIMIT:
            raise self.limited(left)
        await asyncio.sleep(max(left, 0))

    async def _follow(self, method: str, url: httpx.URL, body: object, anywhere: bool) -> httpx.Response:
        for _ in range(MOST_REDIRECTS):
            reply = await self._exchange(method, url, body)
            # After another redirect, HTTP would have us turn a change into a GET.
            if not reply.has_redirect_location or (method != "GET" and reply.status_code not in (307, 308)):
                break
            url = url.join(reply.headers["location"])
            if not (self._is_ours(url) or (anywhere and url.scheme in ("https", self._api.scheme))):
                break
        return reply

    async def _exchange(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        headers = {"Authorization": f"token {self.token.value}"} if self._is_ours(url) else {}
        async with self._http.stream(method, url, json=body, headers=headers) as reply:
            kept = bytearray()
            async for chunk in reply.aiter_bytes():
                kept += chunk
                del kept[:-MOST_BYTES]
        reply.headers.pop("content-encoding", None)
        return httpx.Response(reply.status_code, headers=reply.headers, content=bytes(kept))

    def _is_ours(self, url: httpx.URL) -> bool:
        api = self._api
        return (url.scheme, url.netloc) == (api.scheme, api.netloc)

    def _refusal(self, asked: str, reply: httpx.Response) -> HostError:
        origin = self.token.origin
        if reply.status_code == 401:
            return AccessError(f"{self._name} does not accept the token from {origin}.", "Make a new one.")
        if reply.is_redirect:
            return HostError(
                f"{self._name} redirects {asked} to {self.quote(reply.headers.get('location'))}.",
                "If the repository has moved, mend the remote, or `host.url` and `host.repo`.",
            )
        cause = f"{self._name} refused {asked} ({reply.status_code}): {self.quote(_reason(reply))}."
        if reply.status_code == 403:
            wanted = reply.headers.get("x-accepted-github-permissions", "that permission")
            return AccessError(cause, f"Give the token from {origin} {self.quote(wanted)}.")
        return NotFoundError(cause) if reply.status_code in (404, 410) else HostError(cause)


def _reason(reply: httpx.Response) -> str:
    try:
        said = reply.json()
        return f"{said['message']} {said.get('errors') or ''}".strip(" .")
    except (ValueError, KeyError, TypeError):
        return reply.reason_phrase
