"""A hook as a program: `relay.py EVENT HALT`. It only relays."""

import os
import socket
import sys


def relay(event: str) -> bytes:
    # A line break in JSON is only ever white space.
    given = sys.stdin.buffer.read().replace(b"\n", b" ")
    link = socket.socket(socket.AF_UNIX)
    link.connect(os.environ["FORGE_HOOK_SOCKET"])
    link.sendall(b'{"hook": "%s", "input": %s}\n' % (event.encode(), given))
    return b"".join(iter(lambda: link.recv(1 << 16), b""))


if __name__ == "__main__":
    try:
        answer = relay(sys.argv[1])
    except (OSError, KeyError):
        answer = b""
    if not answer or answer.startswith(b'{"error"'):
        answer = sys.argv[2].encode()
    sys.stdout.buffer.write(answer)
