"""The `escalate` ladder: the agent, the model and the ceiling on each rung."""

from dataclasses import dataclass, replace

from forge_supervisor.config import Settings


@dataclass(frozen=True)
class Choice:
    """What is None is as the settings have it."""

    agent: str | None = None
    model: str | None = None
    ceiling: int | str | None = None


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
