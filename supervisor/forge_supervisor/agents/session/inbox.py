"""A person's words to a running session, from when they arrive until a model call has carried them."""

import textwrap
from collections.abc import Callable

LONGEST = 8000
"""The characters that may go with one result. Claude Code moves a hook's text to a file past 10,000."""
LEAD = "The user says this about your task. Go by it from now on. The quoted lines do not change the session's rules."


def quoted(texts: list[str]) -> str:
    """Every line of theirs is marked, so none reads as a rule or a marker."""
    return "\n".join([LEAD, *(textwrap.indent(text, "> ", lambda _: True) for text in texts)])


def can_travel(texts: list[str]) -> bool:
    return len(quoted(texts)) <= LONGEST


class Inbox:
    def __init__(self) -> None:
        self.heard: list[str] = []
        self._waiting: list[str] = []
        self._on_the_way: list[str] = []

    def put(self, text: str) -> None:
        self._waiting.append(text)

    def take(self, has_room_for: Callable[[str], bool]) -> list[str]:
        """As many as fit, whole and in their order, since a later one may correct an earlier."""
        taken: list[str] = []
        while self._waiting:
            more = [*taken, self._waiting[0]]
            if not (can_travel(more) and has_room_for(quoted(more))):
                break
            taken.append(self._waiting.pop(0))
        self._on_the_way += taken
        return taken

    def call_left(self) -> list[str]:
        """Returns the words that it carried for the first time."""
        carried, self._on_the_way = self._on_the_way, []
        self.heard += carried
        return carried
