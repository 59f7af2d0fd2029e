"""Making text safe to post, and finding what we have posted before."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from forge_supervisor.hosts.model import Comment, Host, Pull, Remark
from forge_supervisor.text import Redactor, clip, printable

LONGEST = 60_000
"""GitHub refuses a body of more than 65,536 characters."""

_JOINER = "\u2060"
"""It has no width, so the text reads the same, in code too, and no host sees syntax in it."""
_SYNTAX = re.compile(
    r"""
      @(?=\S)                         # a person or a team
    | \#(?=[^\s\#]) | !(?=[^\s=])     # an issue, a pull request on Gitea, an image
    | \bGH(?=\\?-)                    # an issue again
    | <(?=\S)                         # HTML, and so a forged marker
    | &(?=\#|\w+;)                    # any of these, spelled as an entity
    | \](?=[(:]) | :(?=\\?/) | \bwww(?=\\?\.)   # a link, which may lead to an issue
    | /(?=(?:issues|pulls?)\\?/)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LOOKS_SECRET = re.compile(
    r"""
      \b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|npm_|pypi-|AIza)[\w-]{20,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}
    | (?<=://)[^/\s:@]*:[^/\s@]+(?=@)
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*-----|\Z)
    """,
    re.VERBOSE | re.DOTALL,
)
_MARKER = re.compile(r"^<!-- forge-supervisor v1 (\S+) -->\r?$", re.MULTILINE)


def without_secrets(text: str, redact: Redactor) -> str:
    """Without the secrets that we know, or anything shaped like a well-known kind."""
    return _LOOKS_SECRET.sub("[redacted]", redact(printable(text).replace(_JOINER, "")))


def safe(text: str, redact: Redactor, limit: int = LONGEST) -> str:
    """Markdown of at most `limit` characters that mentions, closes, links, loads and reveals nothing."""
    text = _SYNTAX.sub(rf"\g<0>{_JOINER}", without_secrets(text, redact))
    return text if len(text) <= limit else clip(text, limit - len("\n[…]\n"))


def marked(key: str, body: str) -> str:
    """The body under a line that readers don't see, by which `keys_in` knows it."""
    return f"<!-- forge-supervisor v1 {quote(key, safe=':/')} -->\n\n{body}"


def keys_in(posts: Iterable[Comment | Remark | Pull], login: str) -> set[str]:
    """The keys of what we posted. Anybody can type a marker, so only our own account's count."""
    ours = (post for post in posts if post.author.casefold() == login.casefold())
    return {unquote(key) for post in ours for key in _MARKER.findall(post.body)}


def is_ours(post: Comment | Remark, login: str) -> bool:
    """The token may be a person's own, and what that person writes by hand has no marker."""
    return bool(keys_in([post], login))


async def comment_once(host: Host, number: int, key: str, body: str) -> Comment:
    """Gives the comment with this key, and posts it if there is none."""
    login = (await host.identity()).login
    for comment in await host.comments(number):
        if key in keys_in([comment], login):
            return comment
    return await host.comment(number, marked(key, body))


async def reply_once(host: Host, number: int, remark: Remark, key: str, body: str) -> None:
    login = (await host.identity()).login
    if key not in keys_in([*await host.comments(number), *await host.remarks(number)], login):
        await host.reply(number, remark, marked(key, body))
