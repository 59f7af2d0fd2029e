"""A hook as a program: `relay.py EVENT HALT`. It only relays, and imports little, so that it starts fast."""

import _socket
import os
import sys


def relay(event: str) -> bytes:
    # A line break in JSON is only ever white space.
    given = sys.stdin.buffer.read().replace(b"\n", b" ")
    link = _socket.socket(_socket.AF_UNIX)
    link.connect(os.environ["FORGE_HOOK_SOCKET"])
    link.sendall(b'{"hook": "%s", "input": %s}\n' % (event.encode(), given))
    return b"".join(iter(lambda: link.recv(1 << 16), b""))


if __name__ == "__main__":
    try:
        answer = relay(sys.argv[1])
    except (OSError, KeyError):
        answer = b""
    sys.stdout.buffer.write(answer if answer and not answer.startswith(b'{"error"') else sys.argv[2].encode())
