"""What we ask of a code host, and what it answers. Times are seconds since the epoch."""

from dataclasses import dataclass
from typing import Literal, Protocol

from forge_supervisor.errors import ForgeError
from forge_supervisor.hosts.address import Address

Need = Literal["pulls", "ci", "issues"]
"""Pushing and keeping a pull request, reading its CI, and reading and answering issues."""


class HostError(ForgeError):
    """The host refused a request. Asking again will not help."""


class AccessError(HostError):
    """The token is missing or bad, or lacks a permission."""


class NotFoundError(HostError):
    """It is gone, or it never was."""


class UnavailableError(HostError):
    """The host is down, slow or limiting us. What was sent may have arrived: look before sending it again."""

    def __init__(self, cause: str, retry_at: float | None = None) -> None:
        super().__init__(cause, "Try again later.")
        self.retry_at = retry_at
        """When a rate limit ends. Until then every call fails at once, and sends nothing."""


@dataclass(frozen=True)
class Identity:
    login: str
    default_branch: str


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    author: str
    open: bool
    labels: tuple[str, ...]
    url: str

    def has(self, label: str) -> bool:
        return label.casefold() in (name.casefold() for name in self.labels)


@dataclass(frozen=True)
class Labelling:
    """The last time that a label was put on an issue."""

    by: str
    at: float
    editors: tuple[str, ...]
    """Who else has changed the title or the text since. An empty name is someone whom the host won't name."""


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    at: float
    url: str


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    """Without the prefix by which Gitea marks a draft."""
    body: str
    state: Literal["open", "closed", "merged"]
    draft: bool
    branch: str
    commit: str
    base: str
    author: str
    url: str


@dataclass(frozen=True)
class Failure:
    """A failed status or check run."""

    key: str
    """The same at every poll, and new if the job is run again."""
    name: str
    summary: str
    url: str
    job: int | None = None
    """The host's own CI job, if it is one."""
    commit: str = ""


@dataclass(frozen=True)
class Checks:
    """The latest result under each name. A commit that no CI has seen has nothing in any field."""

    failed: tuple[Failure, ...]
    pending: int
    passed: int


@dataclass(frozen=True)
class Remark:
    """A submitted review's comment on some lines (`line`), or what the review says as a whole (`review`)."""

    kind: Literal["line", "review"]
    id: int
    author: str
    body: str
    at: float
    url: str
    requests_changes: bool = False
    settled: bool = False
    """Its thread is resolved, or its review approves, was dismissed, or was followed by an approval."""
    path: str = ""
    line: int | None = None
    hunk: str = ""
    """The diff down to that line."""
    thread: int | None = None
    """The first comment of its thread."""

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.id}"


class Host(Protocol):
    """Text is posted as it is given: pass what others wrote through `safe` first. Lists are oldest first."""

    address: Address

    async def identity(self) -> Identity: ...

    async def require(self, *needs: Need) -> Identity:
        """Raises AccessError, naming the scope, unless the token may do all this. It changes nothing."""

    async def can_write(self, user: str) -> bool: ...

    def git_environment(self) -> dict[str, str]:
        """Variables with which git sends the token to this host alone, and runs no hook. None for ssh."""

    async def issues(self, label: str) -> list[Issue]:
        """The open ones with this label, and never a pull request."""

    async def issue(self, number: int) -> Issue | None:
        """None if it was deleted or moved, or is a pull request."""

    async def labelling(self, number: int, label: str) -> Labelling | None:
        """Ask after reading the issue's text, so that no edit can slip in between."""

    async def comments(self, number: int) -> list[Comment]:
        """The conversation of an issue or a pull request."""

    async def comment(self, number: int, body: str) -> Comment: ...

    async def find_pull(self, branch: str) -> Pull | None:
        """The open pull request from this repository's branch, or else the latest closed one."""

    async def pull(self, number: int) -> Pull: ...

    async def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        """Opens a draft. If the branch has an open pull request already, gives that."""

    async def update_pull(self, pull: Pull, title: str, body: str) -> Pull:
        """A draft stays a draft."""

    async def set_draft(self, pull: Pull, draft: bool) -> Pull: ...

    async def checks(self, commit: str) -> Checks: ...

    async def log_end(self, failure: Failure) -> str:
        """The end of its log, or nothing if this host does not have it."""

    async def remarks(self, number: int) -> list[Remark]:
        """Everybody's, with our own replies."""

    async def reply(self, number: int, remark: Remark, body: str) -> None:
        """In its thread where the host allows that, and else in the conversation."""
