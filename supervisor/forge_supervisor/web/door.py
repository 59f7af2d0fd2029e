"""Where the page listens, and the token that opens it."""

import importlib.util
import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass, field

from forge_supervisor.errors import ConfigError

LOOPBACK = "127.0.0.1"
EXTRA = ("starlette", "uvicorn", "sse_starlette", "python_multipart")


@dataclass(frozen=True)
class Door:
    listener: socket.socket
    host: str
    token: str = field(repr=False)

    @property
    def _bound(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.listener.getsockname()[0])

    @property
    def exposed(self) -> bool:
        """Whether other machines can reach it."""
        return not self._bound.is_loopback

    @property
    def address(self) -> str:
        host = socket.gethostname() if self._bound.is_unspecified else self.host
        if ":" in host:
            host = f"[{host}]"
        return f"http://{host}:{self.listener.getsockname()[1]}/?token={self.token}"

    def answers_to(self, name: str) -> bool:
        """Anybody can point a name of theirs at this machine, so only our own are taken."""
        try:
            return ipaddress.ip_address(name).is_loopback or self.exposed
        except ValueError:
            ours = ["localhost", self.host.lower()]
            if self.exposed:
                ours.append(socket.gethostname().lower())
            return name in ours


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, EXTRA)):
        fix = 'In a clone, install it with `pip install ".[web]"`.'
        raise ConfigError("The web page needs the `web` extra.", fix)


def open_door(host: str, port: int) -> Door:
    """It listens from now on, so a browser that comes before the server is up only waits. Port 0 is any."""
    require_extra()
    if not host.strip():
        raise ConfigError("--host is empty.", f"Give an address of this machine, such as {LOOPBACK}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        fix = "Choose another address or port. Port 0 takes a free one."
        raise ConfigError(f"The web page cannot listen on {host}, port {port}: {reason}.", fix) from None
    return Door(listener, host, secrets.token_urlsafe(32))
