"""Gitea, and Forgejo, which has its API."""

import contextlib
import re
from dataclasses import replace
from urllib.parse import urlsplit

from forge_supervisor.hosts import replies
from forge_supervisor.hosts.client import Json
from forge_supervisor.hosts.common import NO_ISSUE, CommonHost
from forge_supervisor.hosts.model import (
    AccessError,
    Checks,
    Failure,
    HostError,
    Identity,
    Labelling,
    Need,
    NotFoundError,
    Pull,
    Remark,
    UnavailableError,
)

PAGE = 50
_DRAFT = re.compile(r"^(?:(?:WIP:|\[WIP\])\s*)+", re.IGNORECASE)
_SUBMITTED = ("APPROVED", "REQUEST_CHANGES", "COMMENT")


class Gitea(CommonHost):
    async def require(self, *needs: Need) -> Identity:
        me = await self.identity()
        repository = await self._repository()
        self._require_writer(repository, me.login)
        if "pulls" in needs:
            self._require_unit(repository["has_pull_requests"], "Pull requests")
            await self._probe("the scope `write:repository`", self._client.post(f"{self._repo}/pulls"))
        if "issues" in needs:
            self._require_unit(repository["has_issues"], "Issues")
        await self._probe(
            "the scope `write:issue`", self._client.post(f"{self._repo}/issues/{NO_ISSUE}/comments")
        )
        if ("ci" in needs or "issues" in needs) and not repository["permissions"]["admin"]:
            await self._writers()
        return me

    async def can_write(self, user: str) -> bool:
        try:
            return bool(user) and await self._permission(user) in ("owner", "admin", "write")
        except AccessError:
            # Only a repository's admins may ask about other people.
            return user.casefold() in await self._writers()

    async def labelling(self, number: int, label: str) -> Labelling | None:
        events = await self._client.get(f"{self._repo}/issues/{number}/timeline") or []
        puts = [
            n
            for n, each in enumerate(events)
            if each["type"] == "label"
            and each["body"] == "1"
            and (each["label"] or {}).get("name", "").casefold() == label.casefold()
        ]
        if not puts:
            return None
        put, later = events[puts[-1]], events[puts[-1] + 1 :]
        by, at = replies.login(put["user"]), replies.moment(put["created_at"])
        editors = {replies.login(each["user"]) for each in later if each["type"] == "change_title"}
        if await self._stranger_may_have_edited(number, at):
            editors.add("")
        return Labelling(by, at, tuple(sorted(editors - {by})))

    async def find_pull(self, branch: str) -> Pull | None:
        """Gitea cannot list by branch. Of the closed ones, the latest page is looked at."""
        try:
            listed = await self._list("pulls", state="open")
            listed += await self._client.get(
                f"{self._repo}/pulls", state="closed", sort="recentupdate", limit=PAGE
            )
        except NotFoundError:
            # So answers a repository with no commit yet.
            return None
        found = [_pull(each) for each in listed if replies.is_from_base_repository(each)]
        ours = [each for each in found if each.branch == branch]
        latest = max(ours, key=lambda each: (each.state == "open", each.number), default=None)
        if latest is None or latest.state == "open":
            return latest
        # The head that Gitea gives goes on following the branch. This ref stays where it was at the end.
        kept = await self._client.get(f"{self._repo}/git/refs/pull/{latest.number}/head")
        return replace(latest, commit=kept[0]["object"]["sha"])

    async def pull(self, number: int) -> Pull:
        return _pull(await self._client.get(f"{self._repo}/pulls/{number}"))

    async def update_pull(self, pull: Pull, title: str, body: str) -> Pull:
        now = await self.pull(pull.number)
        path = f"{self._repo}/pulls/{pull.number}"
        return _pull(await self._client.patch(path, title=_titled(title, now.draft), body=body))

    async def set_draft(self, pull: Pull, draft: bool) -> Pull:
        now = await self.pull(pull.number)
        return _pull(
            await self._client.patch(f"{self._repo}/pulls/{pull.number}", title=_titled(now.title, draft))
        )

    async def checks(self, commit: str) -> Checks:
        return replies.checks(
            commit, await self._list(f"commits/{commit}/status", under="statuses"), "status"
        )

    async def log_end(self, failure: Failure) -> str:
        """A status of Gitea's own CI links to the job's page, whose numbers are not the API's."""
        page = urlsplit(failure.url).path
        if "/actions/runs/" not in page:
            return ""
        with contextlib.suppress(NotFoundError, AccessError):
            for run in await self._list("actions/runs", under="workflow_runs", head_sha=failure.commit):
                for job in await self._list(f"actions/runs/{run['id']}/jobs", under="jobs"):
                    if urlsplit(job["html_url"]).path == page:
                        log = await self._client.download(f"{self._repo}/actions/jobs/{job['id']}/logs")
                        return replies.log_end(log)
        return ""

    async def remarks(self, number: int) -> list[Remark]:
        reviews = [
            each for each in await self._list(f"pulls/{number}/reviews") if each["state"] in _SUBMITTED
        ]
        comments = []
        for review in reviews:
            if review["comments_count"]:
                comments += await self._client.get(
                    f"{self._repo}/pulls/{number}/reviews/{review['id']}/comments"
                )
        # A thread is the comments on one line, and only its first says that it is resolved.
        firsts: dict[tuple[object, ...], Json] = {}
        found = replies.verdicts(reviews, "REQUEST_CHANGES")
        for each in sorted(comments, key=lambda each: each["id"]):
            place = each["path"], each["position"], each["original_position"]
            first = firsts.setdefault((each["pull_request_review_id"], *place), each)
            found.append(_on_lines(each, first))
        return sorted(found, key=lambda each: each.at)

    async def reply(self, number: int, remark: Remark, body: str) -> None:
        await self.comment(number, f"{body}\n\nIn reply to [this review]({remark.url}).")

    async def _login(self) -> str:
        return replies.login(await self._client.get("user"))

    async def _list(self, path: str, *, under: str = "", **query: str | int) -> list[Json]:
        """Not every list links to its next page, and some are not paged at all."""
        return await self._client.pages(
            f"{self._repo}/{path}", under=under, linked=False, limit=PAGE, **query
        )

    async def _open_draft(self, branch: str, base: str, title: str, body: str) -> Pull:
        path = f"{self._repo}/pulls"
        return _pull(
            await self._client.post(path, head=branch, base=base, title=_titled(title, True), body=body)
        )

    def _require_unit(self, present: bool, name: str) -> None:
        if not present:
            raise AccessError(
                f"{name} are turned off in {self.address.repo}.", "Turn them on in its settings."
            )

    async def _writers(self) -> set[str]:
        """Those who can be assigned are the writers, unless a team that cannot write has the repository."""
        try:
            teams = await self._client.get(f"{self._repo}/teams")
        except (UnavailableError, AccessError):
            raise
        except HostError:
            # Only an organisation's repository has teams.
            teams = []
        if any(
            (team["units_map"] or {}).get("repo.code") not in ("write", "admin", "owner") for team in teams
        ):
            raise AccessError(
                f"{self.address.name} tells only the admins of {self.address.repo} who can write to it.",
                "Make the token's account an admin of the repository.",
            )
        return {replies.login(each).casefold() for each in await self._client.get(f"{self._repo}/assignees")}

    async def _stranger_may_have_edited(self, number: int, since: float) -> bool:
        """Only writers and its author can edit an issue's text, and the API does not tell of edits."""
        issue = await self._client.get(f"{self._repo}/issues/{number}")
        if await self.can_write(replies.login(issue["user"])):
            return False
        try:
            history = await self._client.get(
                f"../../{self.address.repo}/issues/{number}/content-history/list"
            )
            times = re.findall(
                r'datetime="([^"]+)"', " ".join(each["name"] for each in history["results"] or [])
            )
        except HostError:
            # That list is for browsers, so a private repository's is closed to tokens.
            return replies.moment(issue["updated_at"]) > since
        # The oldest entry is the text as it was first written.
        return any(moment >= since for moment in sorted(map(replies.moment, times))[1:])


def _titled(title: str, draft: bool) -> str:
    plain = _DRAFT.sub("", title)
    return f"WIP: {plain}" if draft else plain


def _pull(said: Json) -> Pull:
    """Once its branch is deleted, only the head's label still names it."""
    title = said["title"]
    return replace(
        replies.pull(said),
        title=_titled(title, False),
        draft=bool(_DRAFT.match(title)),
        branch=said["head"]["label"],
    )


def _on_lines(said: Json, first: Json) -> Remark:
    return Remark(
        kind="line",
        id=said["id"],
        author=replies.login(said["user"]),
        body=said["body"],
        at=replies.moment(said["created_at"]),
        url=said["html_url"],
        settled=bool(first["resolver"]),
        path=said["path"],
        line=said["position"] or said["original_position"] or None,
        hunk=said["diff_hunk"],
        thread=first["id"],
    )
