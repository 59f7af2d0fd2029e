"""Machines as network namespaces. One of them, the hub, holds Temporal and a git server."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import eventually, need

HUB = "10.77.0.1"


class Network:
    def __init__(self):
        self._processes, self._machines = [], {}
        self.hub = self._namespace()
        self._ip(self.hub, "link add hub type bridge", f"address add {HUB}/24 dev hub", "link set hub up")

    def _namespace(self):
        """Returns the prefix that runs a command in it."""
        holder = self.start(["unshare", "--net", "sleep", "infinity"])
        eventually(
            lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        )
        prefix = ["nsenter", "--net", "--target", str(holder.pid)]
        self._ip(prefix, "link set lo up")
        return prefix

    def _ip(self, prefix, *commands):
        subprocess.run([*prefix, need("ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def start(self, command, **options):
        self._processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
        return self._processes[-1]

    def machine(self, name):
        if name not in self._machines:
            prefix = self._machines[name] = self._namespace()
            self._ip(
                self.hub,
                f"link add to-{name} type veth peer name eth0 netns {prefix[-1]}",
                f"link set to-{name} master hub up",
            )
            self._ip(prefix, f"address add 10.77.0.{len(self._machines) + 1}/24 dev eth0", "link set eth0 up")
        return [need("nsenter"), *self._machines[name][1:]]

    def cable(self, name, state):
        self._ip(self.hub, f"link set to-{name} {state}")

    def serve_git(self, bare, env):
        """Returns the repository's address."""
        program = subprocess.run(
            ["git", "--exec-path"], env=env, capture_output=True, text=True
        ).stdout.strip()
        options = [
            "--export-all",
            "--enable=receive-pack",
            f"--listen={HUB}",
            f"--base-path={bare.parent}",
            str(bare),
        ]
        self.start([*self.hub, f"{program}/git-daemon", *options], env=env, stderr=subprocess.DEVNULL)
        address = f"git://{HUB}/{bare.name}"
        eventually(
            lambda: (
                subprocess.run(
                    [*self.hub, "git", "ls-remote", address], env=env, capture_output=True
                ).returncode
                == 0
            )
        )
        return address

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()


def network():
    need("ip"), need("nsenter")
    if os.geteuid() or subprocess.run([need("unshare"), "--net", "true"], capture_output=True).returncode:
        pytest.skip("needs network namespaces")
    return contextlib.closing(Network())
