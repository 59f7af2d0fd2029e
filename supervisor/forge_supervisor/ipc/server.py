"""Answering over a Unix socket that only its user can open."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from forge_supervisor.errors import ForgeError
from forge_supervisor.ipc.client import short_address

Handler = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]
LONGEST_REQUEST = 64 << 20


@contextlib.asynccontextmanager
async def serving(path: Path, handler: Handler) -> AsyncIterator[None]:
    """`path` must be in a private folder, which covers the moment before the socket's own mode is set."""
    clients: set[asyncio.Task[None]] = set()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            response = json.dumps({"error": "The supervisor ended before the request was finished."})
            try:
                response = json.dumps(await handler(json.loads(await reader.readline())))
            except ForgeError as error:
                response = json.dumps({"error": str(error), "exit_code": error.exit_code})
            except Exception as error:
                response = json.dumps({"error": f"The request could not be served: {error!r}."})
            finally:
                # A request that is cancelled is answered too.
                writer.write(response.encode() + b"\n")
            await writer.drain()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(answer(reader, writer))
        clients.add(client)
        client.add_done_callback(clients.discard)

    path.unlink(missing_ok=True)
    with short_address(path) as address:
        server = await asyncio.start_unix_server(accept, address, limit=LONGEST_REQUEST)
    path.chmod(0o600)
    try:
        yield
    finally:
        server.close()
        path.unlink(missing_ok=True)
        for client in clients:
            client.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
