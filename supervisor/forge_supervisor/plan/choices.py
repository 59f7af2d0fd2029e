"""What a person may choose about how a plan is read."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["leaf", "parent", "auto"]


@dataclass(frozen=True)
class Choices:
    optional: bool = False
    """Optional tasks count as open."""
    unit: Unit = "leaf"
    """What one session gets."""
    read_as: str | None = None
    """Where the tasks are, in a file that could be read in two ways: a form of markdown, or a key."""


USUAL = Choices()
