"""The local socket that commands and hook shims use: one line of JSON each way.

`ipc.server` is imported by name, so that a client never pays for asyncio.
"""

from forge_supervisor.ipc.client import CONTROL_SOCKET, ask

__all__ = ["CONTROL_SOCKET", "ask"]
