"""Putting a checked tree on a target, with its tick. It never starts an agent."""

from forge_supervisor.landing.checkout import CheckoutTarget
from forge_supervisor.landing.message import COMMIT_TEMPLATE, UNCHANGED_NOTE, commit_message
from forge_supervisor.landing.target import Fixes, Landed, Refusal, Target

__all__ = [
    "COMMIT_TEMPLATE",
    "UNCHANGED_NOTE",
    "CheckoutTarget",
    "Fixes",
    "Landed",
    "Refusal",
    "Target",
    "commit_message",
]
