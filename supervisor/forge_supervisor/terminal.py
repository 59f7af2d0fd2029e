"""The modes of the terminal on standard input: taken in order to read single keys, and always given back."""

import contextlib
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Iterator
from typing import Any

STDIN = 0


def in_background(descriptor: int) -> bool:
    """Whether the terminal is ours, and its shell has given it to another job."""
    try:
        return os.tcgetpgrp(descriptor) != os.getpgrp()
    except OSError:
        return False


@contextlib.contextmanager
def _never_stopped() -> Iterator[None]:
    """The shell can take the terminal at any moment. Touching it then must not stop the night's work."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTIN, signal.SIGTTOU})
    try:
        with contextlib.suppress(OSError, termios.error):
            yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Keyboard:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._found: list[Any] = []
        self._ours: list[Any] = []
        self._open = False

    def open(self) -> None:
        self._open = os.isatty(STDIN)

    def close(self) -> None:
        """Safe in a signal handler: no other thread takes the keyboard afterwards."""
        self._open = False
        self.give_back()

    def take(self) -> bool:
        """Whether keys can be read. Ask often, since a shell resets the modes of a job that it suspends."""
        with self._lock, _never_stopped():
            if not self._open or in_background(STDIN):
                return False
            if termios.tcgetattr(STDIN) != self._ours:
                self._found = termios.tcgetattr(STDIN)
                tty.setcbreak(STDIN, termios.TCSANOW)
                self._ours = termios.tcgetattr(STDIN)
                # What was typed ahead was meant for the shell.
                termios.tcflush(STDIN, termios.TCIFLUSH)
            return True
        return False

    def give_back(self) -> None:
        with self._lock, _never_stopped():
            # Modes that a shell has set since are the shell's business.
            if self._ours and termios.tcgetattr(STDIN) == self._ours:
                termios.tcsetattr(STDIN, termios.TCSANOW, self._found)
            self._ours = []

    def read(self, seconds: float) -> bytes:
        """What is typed within that time."""
        with _never_stopped():
            if select.select([STDIN], [], [], seconds)[0]:
                return os.read(STDIN, 4096)
        return b""


keyboard = Keyboard()
"""A process has only the one. Whatever ends the process abruptly closes it first."""
