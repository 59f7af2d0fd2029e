"""GitHub and GitHub Enterprise."""

from dataclasses import replace

from forge_supervisor.hosts import replies
from forge_supervisor.hosts.address import Address
from forge_supervisor.hosts.client import Json, limit_of
from forge_supervisor.hosts.common import NO_ISSUE, CommonHost
from forge_supervisor.hosts.model import (
    AccessError,
    Checks,
    Failure,
    HostError,
    Identity,
    Labelling,
    Need,
    Pull,
    Remark,
)

_FAILED = ("failure", "timed_out", "startup_failure")
_VIEWER = "query { viewer { login } }"
_READY = (
    "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
)
_DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"
_EDITS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { item: issue(number: $number) {
    list: userContentEdits(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor } nodes { editedAt editor { login } } } } } }"""
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { item: pullRequest(number: $number) {
    list: reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor } nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } } } } }"""


def api_of(address: Address) -> str:
    return f"https://api.{address.name}" if address.is_github_cloud else f"{address.url}/api/v3"


class GitHub(CommonHost):
    async def require(self, *needs: Need) -> Identity:
        me, client, repo = await self.identity(), self._client, self._repo
        reply = await client.send("GET", repo)
        repository = client.parse(reply)
        # Only a classic token states its scopes.
        if (stated := reply.headers.get("x-oauth-scopes")) is not None:
            enough = {"repo"} if repository["private"] else {"repo", "public_repo"}
            if not enough & set(stated.replace(",", " ").split()):
                raise AccessError(f"The token from {client.token.origin} lacks the scope `repo`.", "Add it.")
        # An app's token has no role in the repository, only permissions.
        if not me.login.endswith("[bot]"):
            self._require_writer(repository, me.login)
        base = me.default_branch
        if "pulls" in needs:
            no_commit = client.post(f"{repo}/git/refs", ref=f"refs/heads/{base}", sha="0" * 40)
            await self._probe("`Contents: write`", no_commit)
            await self._probe(
                "`Pull requests: write`", client.post(f"{repo}/pulls", head=base, base=base, title="-")
            )
        if "ci" in needs:
            await self._probe("`Commit statuses: read`", client.get(f"{repo}/commits/HEAD/status"))
            await self._probe("`Checks: read`", client.get(f"{repo}/commits/HEAD/check-runs"))
            await self._probe("`Actions: read`", client.get(f"{repo}/actions/jobs/0/logs"))
        if "issues" in needs:
            await self._probe("`Issues: write`", client.get(f"{repo}/issues", per_page=1))
            await self._probe("`Issues: write`", self.comment(NO_ISSUE, "-"))
        return me

    async def can_write(self, user: str) -> bool:
        return bool(user) and await self._permission(user) in ("admin", "write")

    async def labelling(self, number: int, label: str) -> Labelling | None:
        events = await self._list(f"issues/{number}/events")
        puts = [
            n
            for n, each in enumerate(events)
            if each["event"] == "labeled" and each["label"]["name"].casefold() == label.casefold()
        ]
        if not puts:
            return None
        put, later = events[puts[-1]], events[puts[-1] + 1 :]
        by, at = replies.login(put["actor"]), replies.moment(put["created_at"])
        editors = {replies.login(each["actor"]) for each in later if each["event"] == "renamed"}
        # The oldest entry is the text as it was first written.
        edits = sorted(await self._nodes(_EDITS, number), key=lambda each: each["editedAt"])
        editors |= {
            replies.login(each["editor"])
            for each in edits[1:] or edits
            if replies.moment(each["editedAt"]) >= at
        }
        return Labelling(by, at, tuple(sorted(editors - {by})))

    async def find_pull(self, branch: str) -> Pull | None:
        listed = await self._list("pulls", state="all", head=f"{self.address.repo.split('/')[0]}:{branch}")
        found = [replies.pull(each) for each in listed if replies.is_from_base_repository(each)]
        ours = [each for each in found if each.branch == branch]
        return max(ours, key=lambda each: (each.state == "open", each.number), default=None)

    async def pull(self, number: int) -> Pull:
        return replies.pull(await self._client.get(f"{self._repo}/pulls/{number}"))

    async def update_pull(self, pull: Pull, title: str, body: str) -> Pull:
        return replies.pull(
            await self._client.patch(f"{self._repo}/pulls/{pull.number}", title=title, body=body)
        )

    async def set_draft(self, pull: Pull, draft: bool) -> Pull:
        said = await self._client.get(f"{self._repo}/pulls/{pull.number}")
        if said["draft"] != draft:
            await self._graphql(_DRAFT if draft else _READY, id=said["node_id"])
        return replace(replies.pull(said), draft=draft)

    async def checks(self, commit: str) -> Checks:
        statuses = replies.checks(
            commit, await self._list(f"commits/{commit}/status", under="statuses"), "state"
        )
        runs = await self._list(f"commits/{commit}/check-runs", under="check_runs", filter="latest")
        return Checks(
            statuses.failed + tuple(_failure(each) for each in runs if each["conclusion"] in _FAILED),
            statuses.pending + sum(each["status"] != "completed" for each in runs),
            statuses.passed + sum(each["conclusion"] == "success" for each in runs),
        )

    async def log_end(self, failure: Failure) -> str:
        if failure.job is None:
            return ""
        return replies.log_end(await self._client.download(f"{self._repo}/actions/jobs/{failure.job}/logs"))

    async def remarks(self, number: int) -> list[Remark]:
        reviews = await self._list(f"pulls/{number}/reviews")
        unsent = {each["id"] for each in reviews if each["state"] == "PENDING"}
        comments = await self._list(f"pulls/{number}/comments")
        threads = await self._nodes(_THREADS, number) if comments else []
        resolved = {
            int(first["fullDatabaseId"])
            for each in threads
            if each["isResolved"]
            for first in each["comments"]["nodes"]
        }
        found = replies.verdicts([each for each in reviews if each["id"] not in unsent], "CHANGES_REQUESTED")
        found += [
            _on_lines(each, resolved) for each in comments if each["pull_request_review_id"] not in unsent
        ]
        return sorted(found, key=lambda each: each.at)

    async def reply(self, number: int, remark: Remark, body: str) -> None:
        if remark.thread is None:
            await self.comment(number, body)
        else:
            await self._client.post(
                f"{self._repo}/pulls/{number}/comments/{remark.thread}/replies", body=body
            )

    async def _login(self) -> str:
        """REST's `/user` refuses an app's token, such as the one that Actions gives a job."""
        return replies.login((await self._graphql(_VIEWER))["viewer"])

    async def _list(self, path: str, *, under: str = "", **query: str | int) -> list[Json]:
        return await self._client.pages(
            f"{self._repo}/{path}", under=under, linked=True, per_page=100, **query
        )

    async def _open_draft(self, branch: str, base: str, title: str, body: str) -> Pull:
        path = f"{self._repo}/pulls"
        return replies.pull(
            await self._client.post(path, head=branch, base=base, title=title, body=body, draft=True)
        )

    async def _has_moved(self, issue: Json) -> bool:
        """A renamed repository and a transferred issue both redirect."""
        home = issue["repository_url"].casefold()
        return (
            not home.endswith(f"/{self._repo}".casefold())
            and home != (await self._repository())["url"].casefold()
        )

    async def _nodes(self, query: str, number: int) -> list[Json]:
        owner, name = self.address.repo.split("/")
        nodes, after = [], None
        while True:
            said = await self._graphql(query, owner=owner, name=name, number=number, after=after)
            page = said["repository"]["item"]["list"]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]

    async def _graphql(self, query: str, **variables: object) -> Json:
        """Each of ours does the same when it is sent twice."""
        path = "graphql" if self.address.is_github_cloud else "../graphql"
        reply = await self._client.send(
            "POST", path, body={"query": query, "variables": variables}, repeatable=True
        )
        said = self._client.parse(reply)
        for error in said.get("errors") or []:
            if error.get("type") in ("RATE_LIMITED", "RATE_LIMIT"):
                raise self._client.limited(limit_of(reply) or 60)
            kind = AccessError if error.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES") else HostError
            raise kind(f"{self.address.name} refused a request: {self._client.quote(error['message'])}")
        return said["data"]


def _failure(run: Json) -> Failure:
    output = run["output"]
    return Failure(
        key=f"run-{run['id']}",
        name=run["name"],
        summary="\n".join(filter(None, (output["title"], output["summary"], output["text"]))),
        url=run["html_url"] or "",
        job=run["id"] if (run["app"] or {}).get("slug") == "github-actions" else None,
        commit=run["head_sha"],
    )


def _on_lines(said: Json, resolved: set[int]) -> Remark:
    thread = said.get("in_reply_to_id") or said["id"]
    return Remark(
        kind="line",
        id=said["id"],
        author=replies.login(said["user"]),
        body=said["body"],
        at=replies.moment(said["created_at"]),
        url=said["html_url"],
        settled=thread in resolved,
        path=said["path"],
        line=said.get("line") or said.get("original_line"),
        hunk=said["diff_hunk"],
        thread=thread,
    )
