"""A real `forge-supervisor` that serves the page, and plain HTTP to it."""

import contextlib
import http.client
import re
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Site:
    def __init__(self, process, stream=None):
        self.process = process
        lines = iter((stream or process.stdout).readline, "")
        self.address = next(
            found[0] for line in lines if (found := re.search(r"http://\S+token=[\w-]+", line))
        )
        self.port = urlsplit(self.address).port
        self.token = self.address.partition("token=")[2]
        self.origin = f"http://127.0.0.1:{self.port}"

    @contextlib.contextmanager
    def open(self, method, path, body=None, **headers):
        """As the page's own browser would, but for `headers`. One that is None is left out."""
        usual = {"Cookie": f"forge-token-{self.port}={self.token}"}
        if method == "POST":
            usual |= {"Origin": self.origin, "Content-Type": "application/x-www-form-urlencoded"}
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, sent)
            with connection.getresponse() as response:
                yield response

    def ask(self, method, path, body=None, **headers):
        with self.open(method, path, body, **headers) as response:
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, **headers):
        return self.ask("GET", path, **headers)

    def post(self, path, fields=(), **headers):
        return self.ask("POST", path, urlencode(fields), **headers)
