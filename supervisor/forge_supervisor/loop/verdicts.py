"""What the end of a session means for its task. Pure decisions."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.context.markers import prose
from forge_supervisor.text import one_line, some

BLAMELESS = (Ending.PROVIDER, Ending.INTERRUPTED, Ending.NO_ROOM)
"""Endings that count against neither `attempts` nor `max_sessions`."""


class Next(Enum):
    CHECK = auto()
    CARRY_ON = auto()
    """A fresh session, at no cost."""
    RETRY = auto()
    """A fresh session, at the cost of an attempt."""
    BLOCK = auto()


@dataclass(frozen=True)
class Verdict:
    next: Next
    why: str = ""


@dataclass(frozen=True)
class Evidence:
    changed: Collection[str]
    """Files other than the plan that differ from before the task's first session."""
    fruitful: bool
    """The session left a tree, or read something, that the chain had not."""
    ran_commands: bool
    has_checks: bool


def all_denied(outcome: Outcome) -> bool:
    """Every tool was refused, which is the agent's set-up and not this task."""
    worked = any(message.call and not message.failed for message in outcome.messages)
    return not worked and len(outcome.denials) > 1 and not all(denial.is_path for denial in outcome.denials)


def judge(outcome: Outcome, evidence: Evidence) -> Verdict:
    if outcome.ending in BLAMELESS:
        return Verdict(Next.CARRY_ON, "The last session was interrupted, through no fault of its work.")
    earned = bool(evidence.changed) or (evidence.ran_commands and evidence.has_checks)
    done = outcome.promise == "complete" and earned
    if denied := _standing_denials(outcome, evidence, done):
        return Verdict(
            Next.BLOCK, f"The agent was denied {some(denied)}. Allow that, or do that part by hand."
        )
    if outcome.promise == "blocked":
        return Verdict(
            Next.BLOCK, one_line(prose(outcome.last_message)[-600:], 600) or "The agent gave no reason."
        )
    if done:
        return Verdict(Next.CHECK)
    if outcome.promise == "complete":
        lack = "ran no command" if evidence.has_checks else "there is no check to show that none was needed"
        return Verdict(Next.RETRY, f"The agent promised completion, but changed no file and {lack}.")
    if outcome.ending in (Ending.FAILED, Ending.TIMED_OUT):
        return Verdict(Next.RETRY, outcome.detail)
    if outcome.ending is Ending.HALTED:
        why = f"The last session was halted. {outcome.detail}"
    else:
        why = "The last session ended without promising completion."
    # A pivot that ends a session early is our choice, or a person's, and no failure of the agent's.
    if evidence.fruitful or any(
        pivot.strategy in ("spawn", "chunk") and pivot.share < 0.9 for pivot in outcome.pivots
    ):
        return Verdict(Next.CARRY_ON, why)
    said = one_line(prose(outcome.last_message)[-300:], 300)
    return Verdict(
        Next.RETRY, f"{why} It changed and read nothing new." + (f" It said: {said}" if said else "")
    )


def _standing_denials(outcome: Outcome, evidence: Evidence, done: bool) -> list[str]:
    """The denials that the agent found no way around."""
    stuck = (
        outcome.ending is Ending.FINISHED
        and not done
        and (outcome.promise is not None or not evidence.fruitful)
    )
    return list(
        dict.fromkeys(
            f"{denial.tool} on `{denial.target}`"
            for denial in outcome.denials
            if stuck
            or (denial.writes and not denial.target.startswith("/") and denial.target not in evidence.changed)
        )
    )
