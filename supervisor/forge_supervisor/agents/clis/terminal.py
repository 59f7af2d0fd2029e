"""A relay that gives a program a terminal: our standard input goes to it, and its output to ours.

It is run as a script, inside the agent's process tree.
"""

import contextlib
import os
import select
import sys
from collections import deque

import pexpect

END_OF_INPUT = b"\x04"
PIECE = 500
"""A terminal cuts a line at 1,024 bytes on macOS and 4,096 on Linux. Ctrl+D hands over a part of one."""


def pieces(prompt: bytes) -> deque[bytes]:
    parts = [line[at : at + PIECE] for line in prompt.splitlines(True) for at in range(0, len(line), PIECE)]
    return deque([*(part if part.endswith(b"\n") else part + END_OF_INPUT for part in parts), END_OF_INPUT])


def relay(argv: list[str]) -> int:
    unsent = pieces(sys.stdin.buffer.read())
    # With echo on, the prompt would come back as if the agent had said it.
    child: pexpect.spawn[bytes] = pexpect.spawn(argv[0], argv[1:], echo=False, dimensions=(50, 200))
    os.set_blocking(child.child_fd, False)
    while True:
        readable, writable, _ = select.select([child.child_fd], [child.child_fd] if unsent else [], [], 0.2)
        if readable:
            try:
                sys.stdout.buffer.write(child.read_nonblocking(1 << 16, timeout=0))
                sys.stdout.buffer.flush()
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                break
        elif writable:
            with contextlib.suppress(OSError):
                unsent[0] = unsent[0][os.write(child.child_fd, unsent[0]) :]
            if not unsent[0]:
                unsent.popleft()
        elif not child.isalive():
            break
    if child.isalive():
        child.wait()
    return 128 + child.signalstatus if child.signalstatus else child.exitstatus or 0


if __name__ == "__main__":
    os._exit(relay(sys.argv[1:]))
