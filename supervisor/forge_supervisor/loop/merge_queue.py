"""The order in which finished tasks land, and the commit that each should be checked on meanwhile.

With A, B and C waiting, A is checked on the head, B on the head with A, and C on the head with both. These bases
are guesses. What lands is compared with the real head, so a wrong guess costs a check and nothing else.
"""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from forge_supervisor.racing import race

T = TypeVar("T")


class MergeQueue:
    def __init__(self) -> None:
        self.spots: list[Spot] = []
        self.changed = asyncio.Event()
        """Set, and replaced, whenever a spot's base or its turn may have changed."""
        self._floor = ""
        """A commit with the code that has landed so far."""

    @contextlib.contextmanager
    def joined(self, title: str, head: str) -> Iterator["Spot"]:
        if not self.spots:
            self._floor = head
        spot = Spot(self, title)
        self.spots.append(spot)
        self.line_up()
        try:
            yield spot
        finally:
            self.spots.remove(spot)
            if spot.landed:
                # Those behind are built on its result, which lacks only the tick.
                self._floor = spot.result or spot.landed
            self.line_up()

    def start_again_from(self, head: str) -> None:
        """Somebody else has committed."""
        self._floor = head
        self.line_up()

    def line_up(self) -> None:
        base: str | None = self._floor
        for spot in self.spots:
            spot.base = base
            base = None if spot.is_outdated else spot.result or base
        self.changed.set()
        self.changed = asyncio.Event()


@dataclass(eq=False)
class Spot:
    """One task's place in the queue."""

    queue: MergeQueue
    title: str
    base: str | None = None
    """What it should be checked on. None until those ahead have said what they make of their own."""
    built_on: str | None = None
    result: str | None = None
    """The commit that it makes of `built_on`. None if it fails or conflicts there, so others build past it."""
    landed: str | None = None

    @property
    def is_first(self) -> bool:
        return self.queue.spots[0] is self

    @property
    def is_outdated(self) -> bool:
        return self.base is None or self.base != self.built_on

    @property
    def titles_ahead(self) -> list[str]:
        """Of those in its base, the nearest first."""
        ahead = self.queue.spots[: self.queue.spots.index(self)]
        return [spot.title for spot in reversed(ahead) if spot.result]

    def offer(self, built_on: str | None, result: str | None) -> None:
        self.built_on, self.result = built_on, result
        self.queue.line_up()

    async def unless_outdated(self, checking: Coroutine[Any, Any, T]) -> T | None:
        """None if its base changed first. The checks have then been ended."""
        checks = await race(checking, self._until_outdated())
        return None if checks.cancelled() else checks.result()

    async def _until_outdated(self) -> None:
        while not self.is_outdated:
            await self.queue.changed.wait()

    async def stand_aside(self) -> bool:
        """Let those behind build past it. True once all ahead have landed as expected, False if one has not."""
        self.offer(self.built_on, None)
        while not (self.is_outdated or self.is_first):
            await self.queue.changed.wait()
        return not self.is_outdated
