"""A model provider on loopback that follows a script and counts every request itself."""

import contextlib
import itertools
import json
import math
import socketserver
import threading
from collections.abc import Callable
from functools import lru_cache
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

from forge_supervisor.rehearsal.anthropic import Anthropic
from forge_supervisor.rehearsal.chat import Chat
from forge_supervisor.rehearsal.gemini import Gemini
from forge_supervisor.rehearsal.responses import Responses
from forge_supervisor.rehearsal.script import Refusal, Request, Script
from forge_supervisor.rehearsal.wire import Answer, Conversation, Json, Wire, compact

WIRES: tuple[Wire, ...] = (Anthropic(), Responses(), Gemini(), Chat())
FRAMING_TOKENS = 4
PROMPT_SIGN = "# Task"
"""How the supervisor's prompt is told from the text that an agent puts around it."""


class ModelServer:
    """Use as a context manager. `requests` holds every model call that it was sent."""

    def __init__(self, script: Script, count: Callable[[str], int], density: float = 1.3) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._count = lru_cache(maxsize=4096)(lambda text: math.ceil(count(text) * density))
        self._overheads: dict[str, int] = {}
        self._serials = itertools.count(1)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, conversation: Conversation) -> Answer | Refusal:
        with self._lock:
            request = self._measure(conversation)
            self.requests.append(request)
            reply = self.script(request)
        if isinstance(reply, Refusal):
            return reply
        self._closing.wait(reply.delay)
        thinking = self._count(reply.thinking) + self._count(reply.hidden_thinking)
        said = [reply.text, *(c.tool + compact(dict(c.arguments)) for c in reply.calls)]
        usage = (request.context, thinking + sum(map(self._count, said)), thinking)
        if not reply.report_usage:
            usage = (0, 0, 0)
        return Answer(reply, conversation, next(self._serials), *usage)

    def _measure(self, conversation: Conversation) -> Request:
        parts = conversation.parts
        spoken = [index for index, (role, _) in enumerate(parts) if role == "assistant"]
        opening = [text for role, text in parts[: spoken[0] if spoken else None] if role == "user"] or [""]
        prompt = next((text for text in reversed(opening) if PROMPT_SIGN in text), opening[-1]).strip()
        context = self._count(conversation.preamble) + sum(self._count(t) + FRAMING_TOKENS for _, t in parts)
        if not spoken:
            self._overheads[prompt] = context - self._count(prompt)
        return Request(
            prompt=prompt,
            turn=sum(1 for index in spoken if index - 1 not in spoken),
            latest="\n".join(text for _, text in parts[spoken[-1] + 1 if spoken else 0 :]),
            whole="\n".join([conversation.preamble, *(text for _, text in parts)]),
            tools=conversation.tools,
            model=conversation.model,
            context=context,
            task_tokens=context - self._overheads.get(prompt, 0),
            effort=conversation.effort,
            stream=conversation.stream,
        )


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128
    model: ModelServer


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Agents are killed in mid-request as a matter of course.
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self._send_json(404, {"error": {"type": "not_found_error", "message": "Not scripted."}})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
        path = self.path.partition("?")[0]
        wire = next((wire for wire in WIRES if wire.serves(path)), None)
        if wire is None:
            self.do_GET()
            return
        conversation = wire.read(path, body)
        answer = self.server.model.answer(conversation)
        if isinstance(answer, Refusal):
            self._send_json(answer.status, wire.error(answer), **answer.headers)
            return
        refusal, headers = answer.reply.breaks_off, answer.reply.headers
        if refusal and conversation.stream:
            self._send(200, "text/event-stream", "".join(wire.broken(answer, refusal)), **headers)
        elif refusal:
            self._send_json(refusal.status, wire.error(refusal), **headers)
        elif conversation.stream:
            self._send(200, "text/event-stream", "".join(wire.events(answer)), **headers)
        else:
            self._send_json(200, wire.whole(answer), **headers)

    def _send_json(self, status: int, body: Json, /, **headers: str) -> None:
        self._send(status, "application/json", compact(body), **headers)

    def _send(self, status: int, content_type: str, body: str, /, **headers: str) -> None:
        data = body.encode(errors="replace")
        self.send_response(status)
        for name, value in {"content-type": content_type, "content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
