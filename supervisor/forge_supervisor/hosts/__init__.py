"""Code hosts (GitHub, Gitea and Forgejo) behind one Protocol. httpx is imported when one is opened."""

from forge_supervisor.hosts.address import Address
from forge_supervisor.hosts.model import (
    AccessError,
    Checks,
    Comment,
    Failure,
    Host,
    HostError,
    Identity,
    Issue,
    Labelling,
    Need,
    NotFoundError,
    Pull,
    Remark,
    UnavailableError,
)
from forge_supervisor.hosts.opening import open_host
from forge_supervisor.hosts.posting import (
    comment_once,
    is_ours,
    keys_in,
    marked,
    reply_once,
    safe,
    without_secrets,
)
from forge_supervisor.hosts.tokens import in_use, without_tokens, work_environment

__all__ = [
    "AccessError",
    "Address",
    "Checks",
    "Comment",
    "Failure",
    "Host",
    "HostError",
    "Identity",
    "Issue",
    "Labelling",
    "Need",
    "NotFoundError",
    "Pull",
    "Remark",
    "UnavailableError",
    "comment_once",
    "in_use",
    "is_ours",
    "keys_in",
    "marked",
    "open_host",
    "reply_once",
    "safe",
    "without_secrets",
    "without_tokens",
    "work_environment",
]
