"""Keeping a refreshed login.

The agent works on a copy that is only ever in memory, and may rewrite it or rename over it. New tokens are carried
from the copy to the user's file, and nothing else is, since a login file can name a command. A refresh by another
session, or by the user's own CLI, is carried the other way, since it may have made the copy's tokens worthless.
"""

import contextlib
import json
import math
import re
from typing import Any

from forge_supervisor.agents.needs import Login
from forge_supervisor.agents.window import Window
from forge_supervisor.files import write_atomic

LARGEST = 1 << 20
_TOKEN = re.compile(r"\w[\w.~+/=:;,|#*-]*", re.ASCII)
"""It has none of the signs with which the CLIs mark a command, a variable or a file to insert."""


def _is_token(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_TOKEN.fullmatch(value))
    return type(value) is int or (type(value) is float and math.isfinite(value))


def refreshed(users: Any, given: Any, now: Any, fields: tuple[str, ...]) -> Any:
    """`users`, with the tokens that have changed from `given` to `now`. No key is added or removed."""
    if not all(isinstance(each, dict) for each in (users, given, now)):
        return users
    merged = {}
    for key, value in users.items():
        old, new = given.get(key), now.get(key)
        if key in fields and new != old and _is_token(new) and not isinstance(value, dict | list):
            merged[key] = new
        else:
            merged[key] = refreshed(value, old, new, fields)
    return merged


class LoginCopy:
    def __init__(self, login: Login, window: Window) -> None:
        self._login = login
        self._window = window
        self._users: bytes | None = None
        """The user's file, when the two were last in step."""
        self._copy = b""

    def exchange(self) -> None:
        """Raises OSError only if a refreshed login cannot be saved."""
        path = self._login.path
        try:
            users = path.read_bytes()
        except OSError:
            return
        changed_outside = users != self._users
        if self._users is not None:
            users = self._keep(users)
        if changed_outside:
            with contextlib.suppress(OSError):
                self._window.write(path, users)
                self._copy = users
        self._users = users

    def _keep(self, users: bytes) -> bytes:
        """Returns what the user's file then holds."""
        try:
            copy = self._window.read(self._login.path, LARGEST)
            before = json.loads(users)
            after = refreshed(before, json.loads(self._copy), json.loads(copy), self._login.fields)
        except (OSError, ValueError, RecursionError):
            # It may be half written, and whole at the next look.
            return users
        if after != before:
            users = json.dumps(after, indent=2).encode()
            write_atomic(self._login.path, users)
        self._copy = copy
        return users
