"""What GitHub and Gitea do alike."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping
from urllib.parse import quote

from forge_supervisor.hosts import replies
from forge_supervisor.hosts.address import Address
from forge_supervisor.hosts.client import Client, Json
from forge_supervisor.hosts.model import (
    AccessError,
    Comment,
    HostError,
    Identity,
    Issue,
    NotFoundError,
    Pull,
    UnavailableError,
)

NO_ISSUE = 0
"""A change to it shows whether the token may make such changes, and makes none."""


class CommonHost(ABC):
    def __init__(self, address: Address, client: Client, for_git: Mapping[str, str]) -> None:
        self.address = address
        self._client = client
        self._repo = f"repos/{address.repo}"
        self._for_git = for_git
        self._identity: Identity | None = None

    @abstractmethod
    async def find_pull(self, branch: str) -> Pull | None: ...

    @abstractmethod
    async def _login(self) -> str: ...

    @abstractmethod
    async def _list(self, path: str, *, under: str = "", **query: str | int) -> list[Json]:
        """Every page of something of the repository's."""

    @abstractmethod
    async def _open_draft(self, branch: str, base: str, title: str, body: str) -> Pull: ...

    def git_environment(self) -> dict[str, str]:
        return dict(self._for_git)

    async def identity(self) -> Identity:
        if self._identity is None:
            self._identity = Identity(await self._login(), (await self._repository())["default_branch"])
        return self._identity

    async def issues(self, label: str) -> list[Issue]:
        # A comma would part two labels. Gitea ignores a label that it does not know, and lists everything.
        listed = await self._list("issues", state="open", **({} if "," in label else {"labels": label}))
        found = [replies.issue(each) for each in listed if not each.get("pull_request")]
        return sorted((each for each in found if each.open and each.has(label)), key=lambda each: each.number)

    async def issue(self, number: int) -> Issue | None:
        try:
            said = await self._client.get(f"{self._repo}/issues/{number}")
        except NotFoundError:
            # A token that has lost the whole repository gets the same answer.
            await self._repository()
            return None
        return None if said.get("pull_request") or await self._has_moved(said) else replies.issue(said)

    async def comments(self, number: int) -> list[Comment]:
        return [replies.comment(each) for each in await self._list(f"issues/{number}/comments")]

    async def comment(self, number: int, body: str) -> Comment:
        return replies.comment(await self._client.post(f"{self._repo}/issues/{number}/comments", body=body))

    async def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        if (found := await self.find_pull(branch)) and found.state == "open":
            return found
        try:
            return await self._open_draft(branch, base, title, body)
        except HostError:
            # It may have been opened all the same: by this request, or by one of a run that was killed.
            if (found := await self.find_pull(branch)) and found.state == "open":
                return found
            raise

    async def _has_moved(self, issue: Json) -> bool:
        return False

    async def _permission(self, user: str) -> str:
        try:
            said = await self._client.get(f"{self._repo}/collaborators/{quote(user, safe='')}/permission")
        except NotFoundError:
            return "none"
        return str(said["permission"])

    async def _repository(self) -> Json:
        try:
            return await self._client.get(self._repo)
        except NotFoundError:
            raise AccessError(
                f"{self.address.name} has no repository {self.address.repo} that the token from "
                f"{self._client.token.origin} can see.",
                "Check the remote or `host.repo`, and give the token that repository "
                "(on GitHub, a classic token needs the scope `repo`).",
            ) from None

    def _require_writer(self, repository: Json, login: str) -> None:
        if not repository["permissions"]["push"]:
            raise AccessError(
                f"{login}, whose token is in {self._client.token.origin}, cannot write to {self.address.repo}.",
                "Give that account write access.",
            )

    async def _probe(self, scope: str, request: Awaitable[object]) -> None:
        """The request changes nothing. Any refusal but one for want of a permission shows that we have it."""
        try:
            await request
        except AccessError as error:
            raise AccessError(
                error.cause, f"The token from {self._client.token.origin} needs {scope}."
            ) from None
        except UnavailableError:
            raise
        except HostError:
            return
