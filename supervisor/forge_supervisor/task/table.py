"""Every change of a task's state. `TABLE`, at the end, says which fact may happen at which stage."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from forge_supervisor.task import facts
from forge_supervisor.task.chain import Chain, Effort, Rules, Stage, Step, Vetting, digest
from forge_supervisor.text import one_line, some

MOST_RECHECKS = 10
MOST_REFUSALS = 3
MOST_LOSSES = 8
NEEDS_ROOM = (
    "It needs more room. Split the task, or let it climb to a higher ceiling with the `escalate` setting."
)
KEEPS_REFUSING = f"The provider failed {MOST_REFUSALS} sessions in a row. It said:"
KEEPS_CHANGING = (
    f"Its files changed {MOST_RECHECKS} times between their checks and their commit. "
    "Look for a hook, a check or a program that keeps changing or committing them."
)
KEEPS_LOSING = f"It was lost on a worker {MOST_LOSSES} times in a row, so it may be the cause. The last time:"
CUT_OFF = "The last session was cut off, through no fault of its work."
UNHEARD = "The user has said more than the last session got to hear. Bring its work in line with their words."


class IllegalFactError(Exception):
    """A fault of ours, never of the user's."""


def advance(chain: Chain, fact: facts.Fact) -> Chain:
    for stages, kind, rule in TABLE:
        if chain.stage in stages and isinstance(fact, kind):
            return rule(chain, fact)
    raise IllegalFactError(f"{type(fact).__name__} cannot happen to a task that is {chain.stage}.")


def _hand_off(chain: Chain, why: str, *, attempts: int = 0, sessions: int = 0) -> Chain:
    effort = chain.effort
    effort = replace(effort, attempts=effort.attempts + attempts, sessions=effort.sessions + sessions)
    if sessions:
        effort = replace(effort, refusals=0, losses=0)
    handoff = replace(chain.handoff, why=why)
    return replace(chain, stage=Stage.HANDING_OFF, effort=effort, handoff=handoff, vetting=Vetting())


def _go_on_as_told(chain: Chain, sessions: int = 0) -> Chain:
    """The next brief holds the words, so they buy only this one session."""
    return replace(_hand_off(chain, UNHEARD, sessions=sessions), unheard=())


def _block(chain: Chain, why: str, question: str = "") -> Chain:
    return replace(chain, stage=Stage.BLOCKED, reason=why, question=question, vetting=Vetting())


def _climb_or_block(chain: Chain, why: str, rules: Rules) -> Chain:
    if chain.effort.rung >= rules.rungs:
        return _block(chain, why)
    effort = replace(chain.effort, rung=chain.effort.rung + 1, attempts=0, sessions=0, stalls=0)
    return replace(chain, stage=Stage.OPEN, effort=effort)


def _begin_session(chain: Chain, fact: facts.SessionBegun) -> Chain:
    sessions = (*chain.history.sessions, fact.session)
    history = replace(chain.history, sessions=sessions, sees_tools=fact.sees_tools)
    effort = replace(chain.effort, old_failure=None)
    return replace(
        chain, stage=Stage.WORKING, history=history, effort=effort, busy_since=fact.at, before_guess=None
    )


def _take_in_session(chain: Chain, fact: facts.SessionEnded) -> Chain:
    history = chain.history
    changed_nothing = fact.changes in history.seen or fact.changes == digest([])
    stalls = chain.effort.stalls + 1 if fact.out_of_room and changed_nothing else 0
    history = replace(
        history,
        ran_commands=history.ran_commands or fact.ran_commands,
        seen=history.seen | fact.readings | {fact.changes},
        trees=(*history.trees, fact.changes),
    )
    effort = replace(chain.effort, stalls=stalls)
    return replace(chain, work=fact.work, handoff=fact.handoff, history=history, effort=effort)


def _take_promise(chain: Chain, fact: facts.Promised) -> Chain:
    if chain.unheard:
        return _go_on_as_told(chain)
    effort, handoff = chain.effort, chain.handoff
    summary = fact.summary or chain.summary
    if effort.steps:
        summary = f"{chain.summary}\n\n{fact.summary}".strip()
        handoff = replace(handoff, progress=[*handoff.progress, f"Done: {effort.step.text}"], next_steps=[])
    effort = replace(effort, steps=effort.steps[1:], sessions=effort.sessions + 1, refusals=0, losses=0)
    chain = replace(chain, effort=effort, handoff=replace(handoff, why=""), summary=summary)
    # Only the last step's promise is the task's.
    if effort.steps:
        return _hand_off(chain, "The last session finished its step.")
    return replace(chain, stage=Stage.CHECKING, vetting=Vetting())


def _give_up(chain: Chain, fact: facts.Stuck) -> Chain:
    """Words that the agent did not get may be the answer to its question."""
    if fact.question and chain.unheard:
        return _go_on_as_told(chain)
    return _block(chain, fact.why, fact.question)


def _take_refusal(chain: Chain, fact: facts.Refused) -> Chain:
    chain = replace(chain, effort=replace(chain.effort, refusals=chain.effort.refusals + 1))
    if chain.effort.refusals >= MOST_REFUSALS:
        return _block(chain, f"{KEEPS_REFUSING} {fact.why}")
    return _hand_off(chain, f"The provider ended the last session: {fact.why}")


def _take_loss(chain: Chain, fact: facts.Lost) -> Chain:
    chain = replace(chain, effort=replace(chain.effort, losses=chain.effort.losses + 1))
    if chain.effort.losses >= MOST_LOSSES:
        return _block(chain, f"{KEEPS_LOSING} {fact.why}")
    return _hand_off(chain, CUT_OFF)


def _fail_vetting(chain: Chain, fact: facts.Failed) -> Chain:
    if newer := chain.vetting.overtaken_by:
        # Other work got there first, which is no failure of this task's.
        why = f"The work passed its checks alone, but not merged with: {some(list(newer))}. {fact.why}"
        return _hand_off(chain, why)
    chain = replace(chain, effort=replace(chain.effort, old_failure=fact.old_failure))
    return _hand_off(chain, fact.why, attempts=1)


def _split(chain: Chain, fact: facts.Split) -> Chain:
    effort = chain.effort
    depth = effort.step.depth + 1
    steps = (*(Step(text, depth) for text in fact.steps), *effort.steps[1:])
    effort = replace(effort, steps=steps, depth=max(effort.depth, depth), attempts=0, stalls=0)
    return replace(chain, effort=effort)


def _weigh(chain: Chain, fact: facts.Weighed) -> Chain:
    why = chain.exhaustion(fact.rules)
    if why is None:
        return replace(chain, stage=Stage.OPEN)
    if chain.effort.stalls or chain.effort.attempts < fact.rules.attempts:
        why = f"{why} {NEEDS_ROOM}"
    return _climb_or_block(chain, why, fact.rules)


def _summarise(chain: Chain, fact: facts.Summarised) -> Chain:
    return replace(chain, handoff=replace(chain.handoff, summary=fact.summary))


def _settle(chain: Chain, fact: facts.Settled) -> Chain:
    return replace(chain, checkpoint=fact.checkpoint, busy_since=None)


def _pass_checks(chain: Chain, fact: facts.ChecksPassed) -> Chain:
    handoff = chain.handoff.with_checks_passed(fact.commands) if fact.commands else chain.handoff
    vetting = replace(chain.vetting, passed=fact.work.tree, left_failing=tuple(fact.left_failing.items()))
    return replace(chain, work=fact.work, handoff=handoff, vetting=vetting)


def _fail_check(chain: Chain, fact: facts.CheckFailed) -> Chain:
    handoff = chain.handoff.with_tests(fact.command, False, fact.output, conclusive=True)
    failures = (*chain.history.failures, handoff.failing or [one_line(fact.command)])
    history = replace(chain.history, failures=failures)
    vetting = replace(chain.vetting, passed=None)
    return replace(chain, work=fact.work, handoff=handoff, history=history, vetting=vetting)


def _clear(chain: Chain, fact: facts.Cleared) -> Chain:
    if chain.checked_tree() is None:
        raise IllegalFactError("Only a tree that passed the checks can be cleared.")
    if chain.unheard:
        return _take_back_promise(chain)
    vetting = replace(chain.vetting, overtaken_by=())
    if fact.needs_review and not vetting.approved:
        return replace(chain, stage=Stage.REVIEWING, vetting=vetting)
    return replace(chain, stage=Stage.LANDING, vetting=replace(vetting, approved=True))


def _approve(chain: Chain, _: facts.Approved) -> Chain:
    if chain.unheard:
        return _take_back_promise(chain)
    return replace(chain, stage=Stage.LANDING, vetting=replace(chain.vetting, approved=True))


def _take_back_promise(chain: Chain) -> Chain:
    """A person has spoken since. The session that promised no longer counts, so that another may follow."""
    return _go_on_as_told(chain, sessions=-1)


def _begin_commit(chain: Chain, fact: facts.CommitBegun) -> Chain:
    if fact.intent.checked != chain.checked_tree():
        raise IllegalFactError("Only the tree that passed the checks can be committed.")
    return replace(chain, stage=Stage.COMMITTING, intent=fact.intent, busy_since=fact.at)


def _move(chain: Chain, fact: facts.FilesMoved) -> Chain:
    handoff = replace(chain.handoff, why=fact.conflict or chain.handoff.why)
    before_guess = chain.real_work if fact.speculative else None
    return replace(chain, work=fact.work, place=fact.place, handoff=handoff, before_guess=before_guess)


def _move_promised_work(chain: Chain, fact: facts.FilesMoved) -> Chain:
    """Any change of the tree leads back to checking. An approval stands: it was of the task's own changes."""
    moved = _move(chain, fact)
    if fact.conflict:
        return _hand_off(moved, fact.conflict)
    if fact.work.tree == chain.work.tree and not fact.by_hook:
        return moved
    if fact.speculative:
        # However often the guess changes, that is no sign that the task's own files keep changing.
        return _check_again(replace(moved, vetting=replace(chain.vetting, rechecks=0)), fact.onto)
    # Only work that had passed can be failed by what it is moved onto.
    overtaken_by = fact.onto if chain.vetting.passed else chain.vetting.overtaken_by
    return _check_again(moved, overtaken_by, fact.hooked_commit)


def _check_again(chain: Chain, overtaken_by: tuple[str, ...] = (), hooked_commit: str | None = None) -> Chain:
    approved, rechecks = chain.vetting.approved, chain.vetting.rechecks
    if rechecks >= MOST_RECHECKS:
        return _block(chain, KEEPS_CHANGING)
    return replace(
        chain,
        stage=Stage.CHECKING,
        vetting=Vetting(None, approved, rechecks + 1, overtaken_by, hooked_commit),
    )


def _finish_writes(chain: Chain, _: facts.FilesWritten) -> Chain:
    return replace(chain, place=replace(chain.place, pending=()))


def _add_aside(chain: Chain, fact: facts.Consulted) -> Chain:
    history = replace(chain.history, asides=(*chain.history.asides, fact.session))
    return replace(chain, history=history, busy_since=chain.busy_since or fact.at)


def _notice(chain: Chain, fact: facts.Noticed) -> Chain:
    history = replace(chain.history, seen=chain.history.seen | fact.drift)
    effort = replace(chain.effort, edited_checks=fact.edited_checks | chain.effort.edited_checks)
    return replace(chain, history=history, effort=effort)


def _hear(chain: Chain, fact: facts.Heard) -> Chain:
    return replace(chain, unheard=tuple(text for text in chain.unheard if text not in fact.texts))


def _reread(chain: Chain, fact: facts.Reread) -> Chain:
    return replace(chain, task=fact.task, checks=fact.checks)


def _reread_promised_task(chain: Chain, fact: facts.Reread) -> Chain:
    if chain.task.title in fact.task.title and fact.checks == chain.checks:
        return _reread(chain, fact)
    return _hand_off(
        _reread(chain, fact), "The task was reworded since the last session began. Read it again."
    )


def _start_afresh(chain: Chain, fact: facts.Reopened) -> Chain:
    return replace(
        chain, task=fact.task, checks=fact.checks, effort=Effort(), vetting=Vetting(), reason="", question=""
    )


def _cut_session(chain: Chain, _: facts.CutOff) -> Chain:
    return replace(_hand_off(chain, CUT_OFF), stage=Stage.OPEN)


def _cut_vetting(chain: Chain, _: facts.CutOff) -> Chain:
    return replace(chain, stage=Stage.CHECKING, vetting=Vetting(approved=chain.vetting.approved))


OPEN, WORKING, HANDING_OFF = {Stage.OPEN}, {Stage.WORKING}, {Stage.HANDING_OFF}
CHECKING, REVIEWING, LANDING = {Stage.CHECKING}, {Stage.REVIEWING}, {Stage.LANDING}
COMMITTING, BLOCKED = {Stage.COMMITTING}, {Stage.BLOCKED}
PROMISED = CHECKING | REVIEWING | LANDING
UNPROMISED = OPEN | HANDING_OFF | BLOCKED
ANY = UNPROMISED | WORKING | PROMISED | COMMITTING

TABLE: tuple[tuple[set[Stage], type[facts.Fact], Callable[[Chain, Any], Chain]], ...] = (
    (OPEN, facts.SessionBegun, _begin_session),
    (OPEN, facts.NoRoom, lambda chain, fact: _climb_or_block(chain, f"{fact.why} {NEEDS_ROOM}", fact.rules)),
    (WORKING, facts.SessionEnded, _take_in_session),
    (WORKING, facts.Promised, _take_promise),
    (WORKING, facts.Interrupted, lambda chain, fact: _hand_off(chain, fact.why)),
    (WORKING, facts.Refused, _take_refusal),
    (WORKING, facts.Lost, _take_loss),
    (WORKING, facts.Unfinished, lambda chain, fact: _hand_off(chain, fact.why, sessions=1)),
    (WORKING, facts.Failed, lambda chain, fact: _hand_off(chain, fact.why, sessions=1, attempts=1)),
    (WORKING, facts.Stuck, _give_up),
    (WORKING, facts.CutOff, _cut_session),
    (HANDING_OFF, facts.Split, _split),
    (HANDING_OFF, facts.Weighed, _weigh),
    (HANDING_OFF | CHECKING, facts.ChecksBegun, lambda chain, fact: replace(chain, busy_since=fact.at)),
    (HANDING_OFF | CHECKING, facts.ChecksPassed, _pass_checks),
    (HANDING_OFF | CHECKING, facts.CheckFailed, _fail_check),
    (CHECKING, facts.ChangedByChecks, lambda chain, _: _check_again(chain)),
    (CHECKING, facts.Cleared, _clear),
    (REVIEWING, facts.Approved, _approve),
    (LANDING, facts.CommitBegun, _begin_commit),
    (COMMITTING, facts.Committed, lambda chain, fact: replace(chain, stage=Stage.DONE, commit=fact.commit)),
    (COMMITTING, facts.TakenBack, lambda chain, _: replace(chain, stage=Stage.LANDING, intent=None)),
    (PROMISED, facts.Failed, _fail_vetting),
    (PROMISED, facts.FilesMoved, _move_promised_work),
    (PROMISED, facts.Reread, _reread_promised_task),
    (PROMISED, facts.CutOff, _cut_vetting),
    (UNPROMISED, facts.FilesMoved, _move),
    (UNPROMISED, facts.Reread, _reread),
    (UNPROMISED, facts.CutOff, lambda chain, _: chain),
    (UNPROMISED, facts.Summarised, _summarise),
    (UNPROMISED | PROMISED, facts.Settled, _settle),
    (
        UNPROMISED | PROMISED,
        facts.Reopened,
        lambda c, fact: replace(_start_afresh(c, fact), stage=Stage.OPEN),
    ),
    (WORKING, facts.Reopened, _start_afresh),
    (COMMITTING, facts.Reopened, lambda chain, _: replace(chain, effort=Effort())),
    (UNPROMISED | PROMISED, facts.Stuck, lambda chain, fact: _block(chain, fact.why, fact.question)),
    (ANY, facts.FilesWritten, _finish_writes),
    (ANY, facts.Consulted, _add_aside),
    (ANY, facts.Noticed, _notice),
    (ANY, facts.Told, lambda chain, fact: replace(chain, unheard=(*chain.unheard, fact.text))),
    (ANY, facts.Heard, _hear),
)
