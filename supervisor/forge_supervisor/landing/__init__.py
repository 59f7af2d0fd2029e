"""Putting a checked tree on a target, with its tick. It never starts an agent."""

from forge_supervisor.context.story import UNCHANGED_NOTE
from forge_supervisor.landing.checkout import CheckoutTarget
from forge_supervisor.landing.message import COMMIT_TEMPLATE, commit_message, recent_subjects
from forge_supervisor.landing.target import Fixes, Landed, Target

__all__ = [
    "COMMIT_TEMPLATE",
    "UNCHANGED_NOTE",
    "CheckoutTarget",
    "Fixes",
    "Landed",
    "Target",
    "commit_message",
    "recent_subjects",
]
