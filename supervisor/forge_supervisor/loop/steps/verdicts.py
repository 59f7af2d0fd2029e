"""What the end of a session means for its task. Pure decisions."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass

from forge_supervisor.agents.faults import Kind
from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.context.markers import first_sentences, last_sentences, prose, sentences
from forge_supervisor.context.story import shortened, words_of
from forge_supervisor.errors import AgentUnusableError
from forge_supervisor.task import facts
from forge_supervisor.text import one_line, some

BLAMELESS = (Ending.PROVIDER, Ending.RETURNED, Ending.LOST, Ending.INTERRUPTED, Ending.NO_ROOM)
"""Endings that count against neither `attempts` nor `max_sessions`."""
_PROTECTED = re.compile(
    r"(^|[\s/'\"=>])\.[A-Za-z]|lefthook\.|bunfig\.toml|pyrightconfig\.json|(gradle|maven)-wrapper\.properties"
)
"""A path that an agent may protect, whatever tools it is allowed: a hidden one, or one that makes a tool run code."""
INTERRUPTED = facts.Interrupted("The last session was interrupted, through no fault of its work.")
NOTHING_TO_RUN = facts.Stuck(
    "The task only asks for a check to be run, and no check is configured, so nothing can show that it is done. "
    "Give it a `Verify:` line, set `verify` or pass --verify, or tick it with `forge-supervisor done`."
)


@dataclass(frozen=True)
class Evidence:
    changed: Collection[str]
    """Files other than the plan that differ from before the task's first session."""
    fruitful: bool
    """The session left a tree, or read something, that the chain had not."""
    ran_commands: bool
    has_checks: bool
    more_steps: bool = False
    """The task was split, and this step is not its last. Such a step need change nothing."""
    only_a_check: bool = False
    """The task asks for nothing but a check to be run."""


def every_tool_denied(agent: str, outcome: Outcome) -> AgentUnusableError | None:
    """That is the agent's set-up, and not this task."""
    worked = any(message.call and not message.failed for message in outcome.messages)
    unexplained = [denial for denial in outcome.denials if not _PROTECTED.search(denial.target)]
    if worked or len(unexplained) < 2 or all(denial.is_path for denial in unexplained):
        return None
    tools = some(sorted({denial.tool for denial in outcome.denials}))
    fix = f"Allow them in the agent's permission settings, or in agents.{agent}.tools."
    return AgentUnusableError(f"Every tool that the agent tried was denied: {tools}.", fix)


def judge(outcome: Outcome, evidence: Evidence) -> facts.Fact:
    if outcome.fault and outcome.fault.kind is Kind.UNKNOWN:
        return facts.Refused(outcome.fault.message)
    if outcome.ending is Ending.LOST:
        return facts.Lost(outcome.detail)
    if outcome.ending in BLAMELESS:
        return INTERRUPTED
    earned = bool(evidence.changed) or (evidence.ran_commands and evidence.has_checks) or evidence.more_steps
    done = outcome.promise == "complete" and earned
    if denied := _standing_denials(outcome, evidence, done):
        return facts.Stuck(f"The agent was denied {some(denied)}. Allow that, or do that part by hand.")
    if outcome.promise == "blocked":
        why = _gist(words_of(outcome.last_message)) or "The agent gave no reason."
        return facts.Stuck(why, question=outcome.last_message.rstrip().rpartition("\n")[0].strip())
    if done:
        return facts.Promised(_closing_words(outcome))
    if outcome.promise == "complete" and evidence.only_a_check and not evidence.has_checks:
        return NOTHING_TO_RUN
    if outcome.promise == "complete":
        lack = "ran no command" if evidence.has_checks else "there is no check to show that none was needed"
        return facts.Failed(f"The agent promised completion, but changed no file and {lack}.")
    if outcome.ending in (Ending.FAILED, Ending.TIMED_OUT):
        return facts.Failed(outcome.detail)
    why = "The last session ended without promising completion."
    if outcome.ending is Ending.HALTED:
        why = f"The last session was halted. {outcome.detail}"
    # A pivot that ends a session early is our choice, or a person's, and no failure of the agent's.
    ended_early = any(pivot.strategy in ("spawn", "chunk") and pivot.share < 0.9 for pivot in outcome.pivots)
    if evidence.fruitful or ended_early:
        return facts.Unfinished(why)
    why += " It changed and read nothing new."
    if said := one_line(prose(outcome.last_message)[-300:], 300):
        why += f" It said: {said}"
    return facts.Failed(why)


def _gist(words: str) -> str:
    """In whole sentences: the end of what a blocked agent said, and the questions that came before that."""
    end = last_sentences(words, 600)
    if end == " ".join(sentences(words)):
        return end
    asked = [each for each in sentences(words) if each.endswith(("?", "？")) and each not in end]
    return f"{first_sentences(' '.join(asked), 400)} […] {end}".lstrip()


def _closing_words(outcome: Outcome) -> str:
    """Some agents give their account in one message, and their promise in the next."""
    since_last_tool = itertools.takewhile(lambda message: not message.call, reversed(outcome.messages))
    said = [outcome.last_message, *(message.text for message in since_last_tool if message.role == "say")]
    return shortened(next(filter(None, map(words_of, said)), ""))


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
