"""What the two kinds of test repository share. Its users are `bot`, whose token we hold, `writer` and `stranger`."""

import subprocess

from forge_supervisor import hosts
from forge_supervisor.config.model import HostSettings
from forge_supervisor.text import Redactor


class Site:
    remote: str
    token: str
    variable: str
    """The one that holds the token."""
    settings: dict
    """The `host.*` settings that the remote does not tell."""
    own_remote: str
    """The remote as a test pushes to it, with no help from the product."""

    def attach(self, box):
        """Makes this the sandbox's `origin`, with its main branch pushed."""
        box.git("remote", "add", "origin", self.remote)
        self.push(box, "main")
        box.git("update-ref", "refs/remotes/origin/main", "main")
        box.env |= {self.variable: self.token} | {
            f"FORGE_HOST_{key.upper()}": value for key, value in self.settings.items()
        }
        return box

    def push(self, box, branch):
        box.git("push", "-q", self.own_remote, branch)

    def head(self, branch):
        listed = subprocess.run(
            ["git", "ls-remote", self.own_remote, f"refs/heads/{branch}"],
            capture_output=True,
            text=True,
            check=True,
        )
        return listed.stdout[:40]

    def open(self, token=None, **settings):
        return hosts.open_host(
            HostSettings(**self.settings | settings),
            self.remote,
            {self.variable: token or self.token},
            Redactor(),
        )
