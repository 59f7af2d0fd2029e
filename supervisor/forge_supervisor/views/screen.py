"""The live view on a terminal. A thread of its own draws it and reads keys, so neither can hold up the loop."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.segment import SegmentLines

from forge_supervisor.store import StateFolder
from forge_supervisor.terminal import in_background, keyboard
from forge_supervisor.text import Redactor
from forge_supervisor.views.dialogue import Dialogue, Steered
from forge_supervisor.views.keys import MARK_PASTES, STOP_MARKING_PASTES, KeyDecoder
from forge_supervisor.views.live import WIDEST, Picture
from forge_supervisor.views.tracker import Tracker

KEY_SECONDS = 0.1
FRAME_SECONDS = 0.2
SHOW_CURSOR = "\x1b[?25h"
FATAL = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Screen:
    def __init__(
        self, console: Console, picture: Callable[[], Picture], dialogue: Dialogue | None, *, transient: bool
    ) -> None:
        self._console = console
        self._descriptor = console.file.fileno()
        self._picture = picture
        self._dialogue = dialogue
        self._transient = transient
        self._has_keys = False
        self._closing = False
        self._suspending = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """On a short terminal the picture gives way, and the keys' lines stay."""
        picture, foot = self._picture(), []
        if self._dialogue and self._has_keys:
            lines = self._dialogue.lines(min(WIDEST, options.max_width), paused=picture.now["paused"])
            foot = console.render_lines(Group("", *lines), options, pad=False)
        height = max(1, options.size.height - 1)
        room = max(0, height - len(foot))
        body = console.render_lines(picture, options, pad=False)
        if len(body) > room:
            body = console.render_lines(Picture(picture.now, compact=True), options, pad=False)
        yield SegmentLines((body[:room] + foot)[-height:], new_lines=True)

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        thread = threading.Thread(target=self._work, name="live view", daemon=True)
        with self._handling_signals():
            if self._dialogue:
                keyboard.open()
            thread.start()
            try:
                yield
            finally:
                self._closing = True
                keyboard.close()
                thread.join()

    def _work(self) -> None:
        # A terminal that has gone must not end the night's work.
        with contextlib.suppress(OSError):
            while not self._closing:
                if self._suspending:
                    self._suspending = False
                    signal.raise_signal(signal.SIGTSTP)
                elif in_background(self._descriptor):
                    time.sleep(FRAME_SECONDS)
                else:
                    self._draw_and_listen()

    def _draw_and_listen(self) -> None:
        """For as long as the terminal is ours."""
        decoder, next_frame = KeyDecoder(), 0.0
        with Live(self, console=self._console, auto_refresh=False, transient=self._transient) as live:
            try:
                while not (self._closing or self._suspending or in_background(self._descriptor)):
                    self._offer_keys(keyboard.take())
                    if time.monotonic() >= next_frame:
                        live.refresh()
                        next_frame = time.monotonic() + FRAME_SECONDS
                    if not (self._dialogue and self._has_keys):
                        time.sleep(KEY_SECONDS)
                        continue
                    for key in decoder.feed(keyboard.read(KEY_SECONDS)):
                        self._dialogue.press(key)
                        next_frame = 0.0
            finally:
                keyboard.give_back()
                self._offer_keys(False)

    def _offer_keys(self, has_keys: bool) -> None:
        if has_keys != self._has_keys:
            self._has_keys = has_keys
            os.write(self._descriptor, (MARK_PASTES if has_keys else STOP_MARKING_PASTES).encode())

    @contextlib.contextmanager
    def _handling_signals(self) -> Iterator[None]:
        """Those that would stop or end the process with the terminal in our modes."""
        handlers = {signal.SIGTSTP: self._suspend} | dict.fromkeys(FATAL, self._die)
        ours = {
            number: each for number, each in handlers.items() if signal.getsignal(number) is signal.SIG_DFL
        }
        if signal.SIGTSTP in ours:
            ours[signal.SIGCONT] = self._carry_on
        found = {number: signal.signal(number, handler) for number, handler in ours.items()}
        try:
            yield
        finally:
            for number, handler in found.items():
                signal.signal(number, handler)

    def _suspend(self, *_: object) -> None:
        """The thread tidies the terminal, and then raises the signal again."""
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        self._suspending = True

    def _carry_on(self, *_: object) -> None:
        self._suspending = False
        signal.signal(signal.SIGTSTP, self._suspend)

    def _die(self, number: int, _: object) -> None:
        keyboard.close()
        if not in_background(self._descriptor):
            with contextlib.suppress(OSError):
                os.write(self._descriptor, f"{STOP_MARKING_PASTES}{SHOW_CURSOR}\n".encode())
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


@contextlib.contextmanager
def following(
    supervisor: Steered | None, redact: Redactor, state: StateFolder | None = None
) -> Iterator[Tracker]:
    """Draws a run of this process on standard error. Whatever else is printed goes above the picture."""
    tracker = Tracker(redact, state)
    console = Console(stderr=True, highlight=False, markup=False)
    with ThreadPoolExecutor(1) as commands:
        dialogue = Dialogue(supervisor, commands.submit) if supervisor else None
        with Screen(console, tracker.picture, dialogue, transient=True).showing():
            yield tracker


def watch(supervisor: Steered, redact: Redactor, seconds: float) -> None:
    """Draws the status on standard output, until the person closes it."""
    left = threading.Event()
    picture = Picture(redact.scrub(supervisor.status()))
    with ThreadPoolExecutor(1) as commands:
        dialogue = Dialogue(supervisor, commands.submit, left.set)
        with Screen(Console(), lambda: picture, dialogue, transient=False).showing():
            while not left.wait(seconds):
                picture = Picture(redact.scrub(supervisor.status()))
