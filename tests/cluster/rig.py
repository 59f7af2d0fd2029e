"""A real Temporal server, a bare remote, and workers that share nothing else with the supervisor."""

import base64
import contextlib
import json
import re
import socket
import subprocess
import sys

from forge_supervisor.rehearsal import ModelServer, Scenes, bundled_claude, scratch_environment
from tests.support import NOWHERE, ROOT, eventually, exact_count

PROGRAM = ROOT / ".venv/temporal/bin/temporal"
HOLD = 'echo $$ > "$OUT/agent-on-$WORKER"; until [ -e "$OUT/go" ]; do sleep 0.05; done'
"""For an agent's script: it says where it is, and waits for the test."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def independent(count):
    return "".join(f"- [ ] Task {n}: Make part {n}\n  - Depends: none\n" for n in range(1, count + 1))


def scripted(play):
    return ModelServer(Scenes(play), exact_count(), 1.3)


class Temporal:
    """`prefix` runs it elsewhere, as in a network namespace. It can be killed and started again."""

    def __init__(self, folder, *, host="127.0.0.1", prefix=(), remembers=True):
        self.folder, self.host, self.port, self.prefix = folder, host, free_port(), list(prefix)
        self.address = f"{host}:{self.port}"
        self.remembers = remembers
        self.process = None
        folder.mkdir(parents=True, exist_ok=True)

    def _command(self, *words):
        return {
            "args": [*self.prefix, str(PROGRAM), *words],
            "env": {"HOME": str(self.folder), "PATH": "/usr/bin:/bin:/usr/sbin"},
        }

    def start(self, *, wait=True):
        words = [
            "server",
            "start-dev",
            "--ip",
            "0.0.0.0" if self.prefix else self.host,
            "--port",
            str(self.port),
            "--headless",
        ]
        words += ["--db-filename", str(self.folder / "temporal.db")] if self.remembers else []
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                **self._command(*words), stdout=log, stderr=log, stdin=subprocess.DEVNULL
            )
        if wait:
            eventually(
                lambda: self.ask("operator", "namespace", "describe", "-n", "default").returncode == 0, 90
            )
        return self

    def ask(self, *words):
        return subprocess.run(
            **self._command(*words, "--address", self.address), capture_output=True, text=True
        )

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Worker:
    """It has a home of its own. Its agents and checks see its name in $WORKER, and the test's folder in $OUT."""

    def __init__(self, rig, name, args, env, prefix):
        self.name = name
        self.home = rig.box.outside / f"worker-{name}"
        self.env = (
            scratch_environment(self.home, NOWHERE, {}) | {"OUT": str(rig.box.outside), "WORKER": name} | env
        )
        self._command = [
            *prefix,
            sys.executable,
            "-m",
            "forge_supervisor",
            "worker",
            *rig.flags,
            "--name",
            name,
        ]
        self._command += ["--log-format", "json", *args]
        self._log = self.home / "stderr"
        self.process = None

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.home, env=self.env, stdin=subprocess.DEVNULL, stderr=log
            )
        return self

    @property
    def said(self):
        return self._log.read_text()

    def events(self, name):
        lines = [line for line in self.said.split("\n")[:-1] if line.startswith("{")]
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def use(self, model):
        """The pinned Claude Code, pointed at a scripted model."""
        self.env |= scratch_environment(self.home, model.url, {"claude": bundled_claude()})
        self.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        return self

    def configure(self, **config):
        (self.home / ".forge").mkdir()
        (self.home / ".forge/config.yaml").write_text(json.dumps(config))
        return self

    def ready(self):
        eventually(lambda: self.events("worker_ready") or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.said
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Rig:
    def __init__(self, box, temporal, network=None):
        self.box, self.temporal, self.network = box, temporal, network
        self.bare = box.outside / "remote.git"
        self.remote = str(self.bare)
        self.workers = {}
        box.git("init", "-q", "--bare", self.remote)
        if network:
            self.remote = network.serve_git(self.bare, box.env)

    def _on(self, machine):
        return self.network.machine(machine) if self.network else ()

    @property
    def flags(self):
        return ["--temporal", self.temporal.address, "--remote", self.remote]

    def worker(self, name, *args, env=None, start=True):
        self.workers[name] = worker = Worker(self, name, args, env or {}, self._on(name))
        return worker.start() if start else worker

    def run(self, *args, code=0):
        return self.box.finish(self.start(*args), code)

    def start(self, *args, command="run", **options):
        return self.box.start(command, *self.flags, *args, prefix=self._on("supervisor"), **options)

    def refs(self):
        return self.box.git("--git-dir", str(self.bare), "for-each-ref", "--format=%(refname)").split()

    def pushed(self, path):
        """Whether an order, a checkpoint or a report on the remote holds this file."""
        git = lambda *words: self.box.git("--git-dir", str(self.bare), *words, check=False)  # noqa: E731
        return any(git("ls-tree", f"{ref}^", path) for ref in self.refs())

    def everything_sent(self):
        """Every object on the remote, and every payload in Temporal."""
        command = ["git", "--git-dir", str(self.bare), "cat-file", "--batch-all-objects", "--batch"]
        sent = subprocess.run(command, env=self.box.env, capture_output=True, check=True).stdout
        for listed in json.loads(self.temporal.ask("workflow", "list", "-o", "json").stdout):
            if listed["taskQueue"].endswith(
                self.box.query("SELECT value FROM facts WHERE key = 'cluster_name'")[0][0].strip('"')
            ):
                history = self.temporal.ask(
                    "workflow", "show", "-w", listed["execution"]["workflowId"], "-o", "json"
                ).stdout
                sent += b"".join(map(base64.b64decode, re.findall(r'"data": "(.*?)"', history)))
        return sent.decode(errors="replace")

    def close(self):
        for worker in self.workers.values():
            worker.kill()


@contextlib.contextmanager
def rigged(box, temporal, network=None):
    rig = Rig(box, temporal, network)
    try:
        yield rig
    finally:
        rig.close()
    for worker in rig.workers.values():
        assert worker.process is None or "Traceback" not in worker.said, worker.said
