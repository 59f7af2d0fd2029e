"""What to say of a session's thinking."""

from dataclasses import replace

from forge_supervisor.agents.spec import Ending, Outcome

LARGE_SHARE, LEAST_WORTH_ADVICE = 0.25, 1000


def advice_on(thinking: int, reached: int, setting: str, agent: str) -> str | None:
    """`setting` is the adapter's `less_thinking`. Nothing is advised unless thinking took much of the room."""
    if thinking < max(LEAST_WORTH_ADVICE, reached * LARGE_SHARE):
        return None
    return f"To have {agent} think less, {setting.replace('NAME', agent)}."


def explained(outcome: Outcome, thinking: int, advice: str | None) -> Outcome:
    """A halt's reason names the thinking that led to it."""
    if outcome.ending is not Ending.HALTED or not thinking:
        return outcome
    sentences = (outcome.detail, f"Thinking took about {thinking:,} tokens.", advice)
    return replace(outcome, detail=" ".join(filter(None, sentences)))
