"""The server of a GitHub Enterprise with one repository. Every exchange is held to the published schemas."""

import functools
import itertools
import re
import subprocess
import threading
import time
import traceback
from collections import defaultdict
from urllib.parse import unquote

import graphql

from tests.hosts import schemas

REPO = "acme/app"
TOKEN = "fake-github-token-of-the-bot"
ROUTES = {}
NOT_FOUND = 404, {"message": "Not Found"}


def route(name):
    """`~` is the repository's path. scripts/cut_github_schemas.py reads these names."""

    def add(handler):
        ROUTES[name.replace("~", "/repos/{owner}/{repo}")] = handler
        return handler

    return add


@functools.cache
def graphql_schema():
    return graphql.build_schema((schemas.FOLDER / "schema.graphql").read_text())


def invalid(message):
    return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}


class FakeGitHub:
    def __init__(self, bare):
        self.bare = bare
        self.url = self.storage_url = ""
        self.page_size = 100
        self.scopes = "repo"
        """None for a fine-grained token."""
        self.roles = {"bot": "write", "writer": "write", "stranger": "read"}
        self.items, self.logs = {}, {}
        self.conversations, self.events, self.edits = defaultdict(list), defaultdict(list), defaultdict(list)
        self.reviews, self.line_comments, self.resolved = defaultdict(list), defaultdict(list), set()
        self.statuses, self.runs = defaultdict(dict), defaultdict(dict)
        self.requests, self.storage_requests, self.faults, self.violations = [], [], [], []
        self.ids = itertools.count(1000)
        self.lock = threading.RLock()
        self._clock = 0

    def now(self):
        """No two things happen in one second."""
        self._clock = max(self._clock + 1, int(time.time()))
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._clock))

    def head(self, branch):
        command = ["git", "--git-dir", self.bare, "rev-parse", "--quiet", "--verify", f"refs/heads/{branch}"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def written(self, by, body, **more):
        made = next(self.ids)
        return {
            "id": made,
            "user": {"login": by},
            "body": body,
            "html_url": f"{self.url}/{REPO}#{made}",
            **more,
        }

    def add_item(self, by, title, body, **more):
        number = len(self.items) + 1
        item = self.written(
            by, body, number=number, title=title, state="open", labels=[], created_at=self.now(), **more
        )
        self.items[number] = item | {"html_url": f"{self.url}/{REPO}/{'pull' if more else 'issues'}/{number}"}
        return number

    def as_pull(self, number):
        item = self.items[number]
        if item["state"] == "open":
            item["head"]["sha"] = self.head(item["head"]["ref"]) or item["head"].get("sha", "")
        return item

    def as_issue(self, number):
        item = self.items[number]
        shown = {key: value for key, value in item.items() if key not in ("head", "base", "merged_at")}
        return (
            {"repository_url": f"{self.url}/api/v3/repos/{REPO}"}
            | shown
            | ({"pull_request": {}} if "head" in item else {})
        )

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            fault = next(
                (f for f in self.faults if f["method"] == request.method and f["part"] in request.path), None
            )
            try:
                if fault is None or fault["after"]:
                    status, body, headers = self._serve(request)
            except Exception:
                self.violations.append(traceback.format_exc())
                return 400, {"message": self.violations[-1]}, {}
            if fault:
                self.faults.remove(fault)
                status, body, headers = fault["status"], {"message": "Scripted fault"}, fault["headers"]
            stated = {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
            return status, body, {"X-GitHub-Enterprise-Version": "3.17.0", **stated, **headers}

    def answer_storage(self, request):
        """Logs are kept on another server."""
        self.storage_requests.append(request)
        return 200, self.logs[int(request.path[1:])], {}

    def _serve(self, request):
        if request.headers.get("authorization") not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            return 401, {"message": "Bad credentials"}, {}
        if (request.method, request.path) == ("POST", "/api/graphql"):
            return 200, self._graphql(request.body), {}
        if not f"{request.path}/".startswith(f"/api/v3/repos/{REPO}/"):
            return *NOT_FOUND, {}
        for name, handler in ROUTES.items():
            pattern = re.sub(r"\{\w+\}", "([^/]+)", name.replace(" ", " /api/v3"))
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                schemas.check_request(name, request.query, request.body)
                values = [unquote(value) for value in found.groups()[2:]]
                if "_number}" in name:
                    values[0] = int(values[0])
                gone = "_number}" in name and values[0] not in self.items
                status, body, *headers = NOT_FOUND if gone else handler(self, request, *values)
                return status, schemas.checked_reply(name, status, body), dict(*headers)
        raise AssertionError(f"No route for {request.method} {request.path}")

    def _page(self, request, items, under=None, **more):
        size, page = (
            min(int(request.query.get("per_page", 30)), self.page_size),
            int(request.query.get("page", 1)),
        )
        shown = items[(page - 1) * size : page * size]
        link = (
            {"Link": f'<{self.url}{request.path}?page={page + 1}>; rel="next"'}
            if page * size < len(items)
            else {}
        )
        return 200, {under: shown, "total_count": len(items), **more} if under else shown, link

    def _graphql(self, body):
        def connection(nodes):
            def resolve(info, first, after=None):
                start = int(after or 0)
                end = start + min(first, self.page_size)
                return {
                    "nodes": nodes[start:end],
                    "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)},
                }

            return resolve

        def threads(number):
            firsts = [each["id"] for each in self.line_comments[number] if "in_reply_to_id" not in each]
            return [
                {"isResolved": each in self.resolved, "comments": connection([{"fullDatabaseId": str(each)}])}
                for each in firsts
            ]

        def set_draft(draft):
            def resolve(info, input):
                self.items[int(input["pullRequestId"].removeprefix("PR_"))]["draft"] = draft
                return {}

            return resolve

        repository = {
            "issue": lambda info, number: {"userContentEdits": connection(self.edits[number][::-1])},
            "pullRequest": lambda info, number: {"reviewThreads": connection(threads(number))},
        }
        root = {
            "viewer": {"login": "bot"},
            "repository": lambda info, owner, name, **_: repository if f"{owner}/{name}" == REPO else None,
            "markPullRequestReadyForReview": set_draft(False),
            "convertPullRequestToDraft": set_draft(True),
        }
        result = graphql.graphql_sync(
            graphql_schema(), body["query"], root, variable_values=body["variables"]
        )
        assert not result.errors, result.errors
        return result.formatted

    @route("GET ~")
    def _repository(self, request):
        permissions = {"admin": False, "push": self.roles["bot"] == "write", "pull": True}
        return 200, {
            "id": 1,
            "url": f"{self.url}/api/v3/repos/{REPO}",
            "private": True,
            "default_branch": "main",
            "permissions": permissions,
        }

    @route("GET ~/collaborators/{username}/permission")
    def _permission(self, request, user):
        return (200, {"permission": self.roles[user]}) if user in self.roles else NOT_FOUND

    @route("POST ~/git/refs")
    def _make_ref(self, request):
        assert set(request.body["sha"]) == {"0"}, "Only git itself makes branches"
        return invalid("Object does not exist")

    @route("GET ~/issues")
    def _issues(self, request):
        wanted = set(filter(None, request.query.get("labels", "").casefold().split(",")))
        found = [
            self.as_issue(n)
            for n, item in self.items.items()
            if item["state"] == request.query.get("state", "open")
        ]
        return self._page(
            request,
            [
                each
                for each in found[::-1]
                if wanted <= {label["name"].casefold() for label in each["labels"]}
            ],
        )

    @route("GET ~/issues/{issue_number}")
    def _issue(self, request, number):
        return 200, self.as_issue(number)

    @route("GET ~/issues/{issue_number}/events")
    def _events(self, request, number):
        return self._page(request, self.events[number])

    @route("GET ~/issues/{issue_number}/comments")
    def _comments(self, request, number):
        return self._page(request, self.conversations[number])

    @route("POST ~/issues/{issue_number}/comments")
    def _comment(self, request, number):
        if len(request.body["body"]) > 65_536:
            return invalid("Body is too long")
        self.conversations[number].append(self.written("bot", request.body["body"], created_at=self.now()))
        return 201, self.conversations[number][-1]

    @route("GET ~/pulls")
    def _pulls(self, request):
        found = [self.as_pull(n) for n, item in self.items.items() if "head" in item]
        found = [each for each in found[::-1] if request.query.get("state", "open") in ("all", each["state"])]
        return self._page(
            request, [each for each in found if request.query.get("head") in (None, each["head"]["label"])]
        )

    @route("POST ~/pulls")
    def _open_pull(self, request):
        asked = request.body
        head, base = (
            {"ref": asked[end], "label": f"acme:{asked[end]}", "repo": {"id": 1}} for end in ("head", "base")
        )
        tips = self.head(asked["head"]), self.head(asked["base"])
        if not all(tips) or tips[0] == tips[1]:
            return invalid(f"No commits between {asked['base']} and {asked['head']}")
        if any(
            item["state"] == "open" and item.get("base") == base and item["head"]["ref"] == asked["head"]
            for item in self.items.values()
        ):
            return invalid("A pull request already exists")
        more = {
            "head": head,
            "base": base,
            "draft": asked.get("draft", False),
            "merged_at": None,
            "node_id": f"PR_{len(self.items) + 1}",
        }
        return 201, self.as_pull(self.add_item("bot", asked["title"], asked.get("body"), **more))

    @route("GET ~/pulls/{pull_number}")
    def _pull(self, request, number):
        return 200, self.as_pull(number)

    @route("PATCH ~/pulls/{pull_number}")
    def _update_pull(self, request, number):
        self.items[number] |= request.body
        return 200, self.as_pull(number)

    @route("GET ~/pulls/{pull_number}/reviews")
    def _reviews(self, request, number):
        return self._page(request, self.reviews[number])

    @route("GET ~/pulls/{pull_number}/comments")
    def _line_comments(self, request, number):
        return self._page(request, self.line_comments[number])

    @route("POST ~/pulls/{pull_number}/comments/{comment_id}/replies")
    def _reply(self, request, number, comment):
        for first in self.line_comments[number]:
            if first["id"] == int(comment) and "in_reply_to_id" not in first:
                made = first | self.written(
                    "bot", request.body["body"], in_reply_to_id=first["id"], created_at=self.now()
                )
                self.line_comments[number].append(made)
                return 201, made
        return NOT_FOUND

    @route("GET ~/commits/{ref}/status")
    def _statuses(self, request, commit):
        return self._page(request, list(self.statuses[commit].values()), "statuses", sha=commit)

    @route("GET ~/commits/{ref}/check-runs")
    def _check_runs(self, request, commit):
        return self._page(request, list(self.runs[commit].values()), "check_runs")

    @route("GET ~/actions/jobs/{job_id}/logs")
    def _log(self, request, job):
        return (302, "", {"Location": f"{self.storage_url}/{job}"}) if int(job) in self.logs else NOT_FOUND
