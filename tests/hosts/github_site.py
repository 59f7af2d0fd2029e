"""What people and CI do on the fake GitHub."""

import contextlib
import subprocess

from tests.hosts.fake_github import REPO, TOKEN, FakeGitHub
from tests.hosts.serving import serving
from tests.hosts.site import Site


@contextlib.contextmanager
def running(folder):
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
    fake = FakeGitHub(folder)
    with serving(fake.answer) as fake.url, serving(fake.answer_storage) as fake.storage_url:
        yield GitHubSite(fake)
    assert not fake.violations, fake.violations[0]


class GitHubSite(Site):
    kind, token, variable, repo = "github", TOKEN, "GH_TOKEN", REPO

    def __init__(self, fake):
        self.fake = fake
        self.url = fake.url
        self.remote = self.own_remote = str(fake.bare)
        self.settings = {"kind": "github", "url": fake.url, "repo": REPO}

    def fail_next(self, method, part, status, after=False, headers=None):
        """With `after`, the request takes effect first. With no status, the connection is dropped."""
        self.fake.faults.append(
            {"method": method, "part": part, "status": status, "after": after, "headers": headers or {}}
        )

    def _event(self, number, event, by, **more):
        fake = self.fake
        fake.events[number].append(
            {"id": next(fake.ids), "event": event, "actor": {"login": by}, "created_at": fake.now(), **more}
        )

    def open_issue(self, title, body="", by="writer", label="forge"):
        """The label is put on by `writer`."""
        with self.fake.lock:
            number = self.fake.add_item(by, title, body or None)
            if label:
                self.label(number, label)
        return number

    def label(self, number, name, by="writer"):
        self._event(number, "labeled", by, label={"name": name})
        self.fake.items[number]["labels"].append({"name": name})

    def unlabel(self, number, name):
        self.fake.items[number]["labels"].remove({"name": name})
        self._event(number, "unlabeled", "writer", label={"name": name})

    def edit(self, number, by="writer", title=None, body=None):
        item, edits = self.fake.items[number], self.fake.edits[number]
        if title is not None:
            self._event(number, "renamed", by, rename={"from": item["title"], "to": title})
            item["title"] = title
        if body is not None:
            if not edits:
                edits.append({"editedAt": item["created_at"], "editor": item["user"]})
            edits.append({"editedAt": self.fake.now(), "editor": {"login": by}})
            item["body"] = body

    def close(self, number):
        self.fake.items[number]["state"] = "closed"

    def reopen(self, number):
        self.fake.items[number]["state"] = "open"

    def comment(self, number, body, by="writer"):
        self.fake.conversations[number].append(self.fake.written(by, body, created_at=self.fake.now()))

    def comments(self, number):
        return list(self.fake.conversations[number])

    def posted(self, number):
        return [
            each["body"]
            for each in self.comments(number) + self.fake.line_comments[number]
            if each["user"]["login"] == "bot"
        ]

    def pulls(self):
        with self.fake.lock:
            return [
                dict(self.fake.as_pull(number)) for number, item in self.fake.items.items() if "head" in item
            ]

    def merge(self, number):
        pull = self.fake.as_pull(number)
        subprocess.run(
            [
                "git",
                "--git-dir",
                self.remote,
                "update-ref",
                f"refs/heads/{pull['base']['ref']}",
                pull["head"]["sha"],
            ],
            check=True,
        )
        pull |= {"state": "closed", "merged_at": self.fake.now()}

    def status(self, commit, state, context="ci", description="", url=None):
        made = {
            "id": next(self.fake.ids),
            "state": state,
            "context": context,
            "description": description or None,
            "target_url": url,
        }
        self.fake.statuses[commit][context] = made

    def job(self, commit, result, name="test", log=""):
        """A job of Actions. `result` may be `pending`."""
        job, done = next(self.fake.ids), result != "pending"
        self.fake.logs[job] = "".join(f"2026-01-01T00:00:00.0000000Z {line}\n" for line in log.splitlines())
        self.fake.runs[commit][name] = {
            "id": job,
            "name": name,
            "head_sha": commit,
            "status": "completed" if done else "in_progress",
            "conclusion": result if done else None,
            "html_url": f"{self.url}/{REPO}/actions/runs/1/job/{job}",
            "app": {"slug": "github-actions"},
        }

    def review(
        self, number, body="", by="writer", changes=False, path=None, line=None, comment="", state=None
    ):
        fake = self.fake
        with fake.lock:
            review = fake.written(
                by,
                body,
                state=state or ("CHANGES_REQUESTED" if changes else "COMMENTED"),
                submitted_at=fake.now(),
            )
            fake.reviews[number].append(review)
            if path:
                show = [
                    "git",
                    "--git-dir",
                    self.remote,
                    "show",
                    f"{fake.as_pull(number)['head']['sha']}:{path}",
                ]
                lines = subprocess.run(show, capture_output=True, text=True, check=True).stdout.splitlines()
                hunk = "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines[:line]])
                place = {
                    "path": path,
                    "line": line,
                    "diff_hunk": hunk,
                    "pull_request_review_id": review["id"],
                }
                fake.line_comments[number].append(fake.written(by, comment, created_at=fake.now(), **place))

    def approve(self, number, by="writer"):
        self.review(number, by=by, state="APPROVED")
