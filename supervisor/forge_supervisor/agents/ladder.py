"""The `escalate` ladder: the agent, the model and the ceiling on each rung."""

from dataclasses import dataclass, replace

from forge_supervisor.agents import registry
from forge_supervisor.agents.spec import Profile
from forge_supervisor.config import Settings
from forge_supervisor.guard import Limits


@dataclass(frozen=True)
class Choice:
    """What is None is as the settings have it."""

    agent: str | None = None
    model: str | None = None
    ceiling: int | str | None = None
    window: int | None = None
    """What this agent has reported as its context window."""
    overhead: int | None = None
    trims_take: bool = True
    """False if the last trim to be checked on this agent did not take."""


def profile_of(settings: Settings, choice: Choice) -> Profile:
    profile = registry.profile(settings, choice.agent, choice.model, choice.window)
    return replace(profile, ceiling=choice.ceiling, overhead=choice.overhead, trims_take=choice.trims_take)


def limits_of(settings: Settings, choice: Choice) -> Limits:
    """The true lines, as far as the overhead is known."""
    return registry.limits_for(settings, profile_of(settings, choice)).under(choice.overhead or 0)


def on_rung(settings: Settings, bottom: Choice, rung: int) -> Choice:
    choice = bottom
    for step in settings.escalate[:rung]:
        if step.agent and step.agent != (choice.agent or settings.agent):
            # One agent's model means nothing to another.
            choice = replace(choice, model=None)
        choice = Choice(
            step.agent or choice.agent, step.model or choice.model, step.ceiling or choice.ceiling
        )
    return choice
