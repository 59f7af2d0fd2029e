"""The reaper process: runs one child at a time, and ends that child's whole tree.

It is run as a script and imports nothing of ours, so that it starts fast. Its one link to the
supervisor is a socket. When that closes, for whatever reason, the tree ends and so does the keeper.

The supervisor sends RUN with three descriptors and a line of JSON, then perhaps END or KILL.
The keeper answers in lines of JSON: `pid` or `error`, then `status`, then `clear` once no process is left.
For a `brief` request the last line alone is sent, with the status in it.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from typing import Any

RUN, END, KILL = b"r", b"e", b"k"
ORPHANED_GRACE = 1.0
"""Seconds from TERM to KILL once the supervisor is gone."""
UNKILLABLE_AFTER = 3.0
POLL = 0.01
CENSUS = 0.5
PULSE_AHEAD = 3.0
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


class Keeper:
    def __init__(self, link: socket.socket, adopt: bool) -> None:
        self.link = link
        self.orphaned = False
        link.set_inheritable(False)
        self.libc = ctypes.CDLL(None)
        # Linux hands a subreaper every orphan below it. Elsewhere a census and a marker must find them.
        self.adopts = adopt and self.libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        self.wakeups, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            # A service manager signals every process at once. The supervisor decides what follows.
            signal.signal(number, lambda *_: None)

    def serve(self) -> None:
        while not self.orphaned:
            order, descriptors, _, _ = socket.recv_fds(self.link, 1, 3)
            if not order:
                return
            if order == RUN and (request := self._read_request()):
                Tree(self, request).run(descriptors)

    def _read_request(self) -> Any:
        data = b""
        while not data.endswith(b"\n"):
            if not (more := self.link.recv(1 << 16)):
                return None
            data += more
        return json.loads(data)

    def tell(self, **news: object) -> None:
        with contextlib.suppress(OSError):
            self.link.sendall(json.dumps(news).encode() + b"\n")

    def listen(self, timeout: float | None) -> bytes:
        """Wait for a child to exit or for an order."""
        watched = [self.wakeups] if self.orphaned else [self.wakeups, self.link.fileno()]
        ready = select.select(watched, [], [], timeout)[0]
        if self.wakeups in ready:
            os.read(self.wakeups, 4096)
        if self.link.fileno() not in ready:
            return b""
        order = b""
        with contextlib.suppress(OSError):
            order = self.link.recv(1)
        self.orphaned = not order
        return order or END

    def tether(self) -> None:
        """Runs in the child, which then dies even if this keeper is killed outright."""
        self.libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


class Tree:
    def __init__(self, keeper: Keeper, request: dict[str, Any]) -> None:
        self.keeper = keeper
        self.request = request
        self.known: dict[Any, None] = {}
        self.pid = 0
        self.status: int | None = None

    def _start(self, descriptors: list[int]) -> int:
        request, keeper = self.request, self.keeper
        argv, env = request["argv"], request["env"]
        os.chdir(request["cwd"])
        if not request.get("tethered"):
            # Several times cheaper than a fork, which matters for the dozen git commands of each task.
            streams = [
                (os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in enumerate(descriptors)
            ]
            defaults = (signal.SIGPIPE, signal.SIGXFSZ)
            # A Python built for an old C library, as conda's is, cannot start a session this way.
            with contextlib.suppress(NotImplementedError):
                return os.posix_spawn(
                    argv[0], argv, env, file_actions=streams, setsid=True, setsigdef=defaults
                )
        stdin, stdout, stderr = descriptors
        tether = keeper.tether if keeper.adopts and request.get("tethered") else None
        child = subprocess.Popen(
            argv,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            preexec_fn=tether,
        )
        # We reap it ourselves, and Popen must not.
        child.returncode = 0
        return child.pid

    def run(self, descriptors: list[int]) -> None:
        keeper, request = self.keeper, self.request
        try:
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            self.pid = self._start(descriptors)
        except (OSError, ValueError) as error:
            keeper.tell(error=getattr(error, "strerror", str(error)), errno=getattr(error, "errno", 0))
            return
        finally:
            os.chdir("/")
            for descriptor in descriptors:
                os.close(descriptor)
        self._tell_unless_brief(pid=self.pid)
        order = b""
        while not order and self.status is None:
            self._pulse(PULSE_AHEAD)
            order = keeper.listen(CENSUS if request.get("pulse") or not keeper.adopts else None)
            self._reap()
            if not keeper.adopts and self.status is None:
                self._members(by_marker=False)
        self._pulse(request["grace"] + PULSE_AHEAD)
        self._end(0 if order == KILL else request["grace"])
        self._pulse(0)
        keeper.tell(clear=True, status=self.status)

    def _pulse(self, ahead: float) -> None:
        if path := self.request.get("pulse"):
            with contextlib.suppress(OSError):
                os.close(os.open(path, os.O_CREAT, 0o600))
                os.utime(path, (time.time() + ahead,) * 2)

    def _tell_unless_brief(self, **news: object) -> None:
        if not self.request["brief"]:
            self.keeper.tell(**news)

    def _reap(self) -> bool:
        """Collect the children that have exited, and say whether any is left."""
        try:
            while (exited := os.waitpid(-1, os.WNOHANG))[0]:
                if exited[0] == self.pid:
                    self.status = os.waitstatus_to_exitcode(exited[1])
                    self._tell_unless_brief(status=self.status)
        except ChildProcessError:
            return False
        return True

    def _members(self, by_marker: bool) -> list[Any]:
        """Parents come first, so that none sees its child end and takes its next step before its own signal."""
        import psutil

        self.known |= dict.fromkeys(psutil.Process().children(recursive=True))
        if by_marker:
            name, value = self.request["marker"]
            for process in psutil.process_iter():
                with contextlib.suppress(psutil.Error, OSError):
                    if process.environ().get(name) == value:
                        self.known |= dict.fromkeys([process, *process.children(recursive=True)])
        for process in list(self.known):
            # psutil knows a process by its id and its creation time, so a reused id is not ours.
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    continue
            del self.known[process]
        return list(self.known)

    def _end(self, grace: float) -> None:
        """TERM, wait, KILL, reap."""
        keeper = self.keeper
        deadline = time.monotonic() + grace
        asked: set[Any] = set()
        # Bubblewrap would die of TERM, and take all that is inside with it before the grace is over.
        spared = self.pid if self.request.get("caged") else None
        while time.monotonic() < deadline + UNKILLABLE_AFTER:
            has_children = self._reap()
            # Searching every process is too dear for a brief command that ended by itself.
            if not has_children and (
                keeper.adopts or (self.request["brief"] and not asked and not self.known)
            ):
                return
            members = self._members(by_marker=not keeper.adopts)
            if not members and not has_children:
                return
            if keeper.orphaned:
                deadline = min(deadline, time.monotonic() + ORPHANED_GRACE)
            overdue = time.monotonic() >= deadline
            for process in (member for member in members if overdue or member not in asked):
                if process.pid == spared and not overdue:
                    continue
                with contextlib.suppress(Exception):
                    process.send_signal(signal.SIGKILL if overdue else signal.SIGTERM)
            asked.update(members)
            if keeper.listen(POLL) == KILL:
                deadline = min(deadline, time.monotonic())


if __name__ == "__main__":
    sys.path.append(sys.argv[2])
    with contextlib.suppress(ConnectionError):
        Keeper(socket.socket(fileno=int(sys.argv[1])), adopt=sys.argv[3] == "adopt").serve()
