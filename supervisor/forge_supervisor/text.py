"""Making other people's text safe to store and to show."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # titles, links, clipboard writes
    r"|\x1b[ -/]*[0-~]"
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|AUTHORIZATION|HEADERS|_PAT$", re.I)
_NOT_SECRET_NAME = re.compile(r"_(FILE|PATH|DIR|SOCK|TOKENS|THRESHOLD)$|KEYMAP|KEYRING|KEYBOARD", re.I)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_SHORTEST_SECRET = 8
_TELLING_START = 3
"""So many characters of a secret are held back until the rest shows whether it is one."""


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text or "\x9b" in text else text


def printable(text: str) -> str:
    """Text that cannot steer a terminal. Tabs and newlines stay."""
    return text if text.isprintable() else _CONTROLS.sub("", without_escapes(text))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """At most about `limit` characters, taken from both ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-(limit // 2) :]}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str], limit: int = 5) -> str:
    """A list for a sentence: the first few names, and how many more there are."""
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest} more" if rest > 0 else "")


def _has_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET_NAME.search(name)


def looks_secret(name: str, value: str) -> bool:
    """Of a variable."""
    return _has_secret_name(name) or _URL_PASSWORD.search(value) is not None


class Redactor:
    """Replaces the secrets of some environments with their variables' names."""

    def __init__(self, *environments: Mapping[str, str]) -> None:
        self._secrets: list[tuple[str, str]] = []
        self.learn(*environments)

    def learn(self, *environments: Mapping[str, str]) -> None:
        found = dict(self._secrets)
        for environment in environments:
            for name, value in environment.items():
                if _has_secret_name(name):
                    found[value.strip()] = name
                found.update(dict.fromkeys(_URL_PASSWORD.findall(value), name))
        longest_first = sorted(found.items(), key=lambda item: -len(item[0]))
        self._secrets = [(value, name) for value, name in longest_first if len(value) >= _SHORTEST_SECRET]

    def __call__(self, text: str) -> str:
        for value, name in self._secrets:
            text = text.replace(value, f"[redacted {name}]")
        return text

    @property
    def longest(self) -> int:
        return max((len(value) for value, _ in self._secrets), default=0)

    def fragment(self, text: str, *, headless: bool) -> str:
        """Redacts a piece of a stream, and drops what may be half a secret at its end, or at a cut start."""
        text = self(text)
        end = len(text)
        for value, _ in self._secrets:
            start = text.find(value[:_TELLING_START], max(0, len(text) - len(value)))
            while start >= 0 and not value.startswith(text[start:]):
                start = text.find(value[:_TELLING_START], start + 1)
            if start >= 0:
                end = min(end, start)
        return text[self.longest if headless else 0 : end]

    def scrub(self, value: Any) -> Any:
        """A JSON-like value with every string in it redacted and printable."""
        if isinstance(value, str):
            return self(printable(value))
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return {key: self.scrub(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub(item) for item in value]
        return value


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
