"""A real Gitea on loopback, and what people and CI do on it."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx

from tests.hosts.site import Site

PROGRAM = Path(__file__).parents[2] / ".venv/gitea/bin/gitea"
PASSWORD = "password-for-tests"
SCOPES = ("write:repository", "write:issue", "read:user")
CONFIG = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
"""


@contextlib.contextmanager
def running(home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (home / "app.ini").write_text(CONFIG.format(port=port))
    gitea = [PROGRAM, "--work-path", home, "--config", home / "app.ini"]
    env = {"HOME": str(home), "PATH": f"{Path(shutil.which('git')).parent}:{os.defpath}"}
    owner = ["--username", "owner", "--password", PASSWORD, "--email", "owner@example.com", "--admin"]
    for command in (["migrate"], ["admin", "user", "create", *owner, "--must-change-password=false"]):
        subprocess.run([*gitea, *command], env=env, check=True, capture_output=True)
    with (
        (home / "output").open("w") as output,
        subprocess.Popen([*gitea, "web"], env=env, stdout=output, stderr=output) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        try:
            while not answers(http):
                assert process.poll() is None, (home / "output").read_text()
                time.sleep(0.1)
            yield GiteaServer(http)
        finally:
            process.kill()


def answers(http):
    with contextlib.suppress(httpx.TransportError):
        return http.get("/api/v1/version").is_success


class GiteaServer:
    def __init__(self, http):
        self.http = http
        self.url = str(http.base_url).rstrip("/")
        self.numbers = itertools.count(1)
        for name in ("bot", "writer", "stranger"):
            self.call(
                "POST",
                "admin/users",
                username=name,
                password=PASSWORD,
                email=f"{name}@example.com",
                must_change_password=False,
            )

    def call(self, method, path, by="owner", /, **body):
        reply = self.http.request(method, f"/api/v1/{path}", json=body or None, auth=(by, PASSWORD))
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def token(self, user="bot", scopes=SCOPES):
        return self.call(
            "POST", f"users/{user}/tokens", user, name=f"token{next(self.numbers)}", scopes=scopes
        )["sha1"]


class GiteaSite(Site):
    """`bot` can write to it but is not its admin, as is usual."""

    kind, variable, settings = "gitea", "GITEA_TOKEN", {}

    def __init__(self, server, private=False, organisation=None):
        self.server, self.url, self.token = server, server.url, server.token()
        place = f"orgs/{organisation}/repos" if organisation else "user/repos"
        self.repo = server.call(
            "POST", place, name=f"app{next(server.numbers)}", private=private, default_branch="main"
        )["full_name"]
        self.remote = f"{self.url}/{self.repo}.git"
        self.own_remote = self.remote.replace("://", f"://writer:{PASSWORD}@")
        self._labels, self._edited = {}, False
        for user, permission in {"bot": "write", "writer": "write", "stranger": "read"}.items():
            self.call("PUT", f"collaborators/{user}", permission=permission)

    def call(self, method, path, by="owner", /, **body):
        return self.server.call(method, f"repos/{self.repo}/{path}", by, **body)

    def push(self, box, branch):
        """Gitea learns in the background that a repository has its first commit, and has no pull requests until then."""
        super().push(box, branch)
        while self.server.call("GET", f"repos/{self.repo}")["empty"]:
            time.sleep(0.05)

    def open_issue(self, title, body="", by="writer", label="forge"):
        """The label is put on by `writer`."""
        number = self.call("POST", "issues", by, title=title, body=body)["number"]
        if label:
            self.label(number, label)
        return number

    def label(self, number, name, by="writer"):
        """Gitea lets only writers label, so `stranger` is one for a moment."""
        if name not in self._labels:
            self._labels[name] = self.call("POST", "labels", name=name, color="#ffffff")["id"]
        if self._edited:
            next_second()
        if by == "stranger":
            self.call("PUT", "collaborators/stranger", permission="write")
        self.call("POST", f"issues/{number}/labels", by, labels=[self._labels[name]])
        if by == "stranger":
            self.call("PUT", "collaborators/stranger", permission="read")

    def unlabel(self, number, name):
        self.call("DELETE", f"issues/{number}/labels/{self._labels[name]}", "writer")

    def edit(self, number, by="writer", **text):
        next_second()
        self._edited = True
        self.call("PATCH", f"issues/{number}", by, **text)

    def close(self, number):
        self.call("PATCH", f"issues/{number}", "writer", state="closed")

    def reopen(self, number):
        self.call("PATCH", f"issues/{number}", "writer", state="open")

    def comment(self, number, body, by="writer"):
        self.call("POST", f"issues/{number}/comments", by, body=body)

    def comments(self, number):
        return self.call("GET", f"issues/{number}/comments")

    def posted(self, number):
        return [each["body"] for each in self.comments(number) if each["user"]["login"] == "bot"]

    def pulls(self):
        return self.call("GET", "pulls?state=all&sort=oldest")

    def merge(self, number):
        """Gitea refuses until it has tried the merge in the background."""
        path = f"/api/v1/repos/{self.repo}/pulls/{number}/merge"
        while (
            "try again later"
            in (reply := self.server.http.post(path, json={"Do": "merge"}, auth=("writer", PASSWORD))).text
        ):
            time.sleep(0.2)
        assert reply.is_success, reply.text

    def status(self, commit, state, context="ci", description="", url=None):
        self.call(
            "POST",
            f"statuses/{commit}",
            state=state,
            context=context,
            description=description,
            target_url=url,
        )

    def review(
        self, number, body="", by="writer", changes=False, path=None, line=None, comment="", state=None
    ):
        comments = [{"path": path, "new_position": line, "body": comment}] if path else []
        event = state or ("REQUEST_CHANGES" if changes else "COMMENT")
        self.call("POST", f"pulls/{number}/reviews", by, event=event, body=body, comments=comments)

    def approve(self, number, by="writer"):
        self.review(number, by=by, state="APPROVED")


def next_second():
    """Gitea's times are whole seconds, so only this puts an edit and a label in order."""
    time.sleep(1.01 - time.time() % 1)
