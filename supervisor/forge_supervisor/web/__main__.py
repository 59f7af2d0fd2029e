"""The process that `in_passing` starts. Its orders come on standard input, and it ends when that closes."""

import json
import os
import signal
import socket
import sys
import threading

from forge_supervisor.api import Supervisor
from forge_supervisor.web.door import LOOPBACK, Door
from forge_supervisor.web.server import serve


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__" and (line := sys.stdin.readline()):
    orders = json.loads(line)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    door = Door(socket.socket(fileno=orders["descriptor"]), LOOPBACK, orders["token"])
    serve(Supervisor(orders["root"], **orders["flags"]), door)
