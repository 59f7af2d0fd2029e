"""No order of facts ticks an unchecked tree, loses work or goes on for ever."""

import contextlib
import itertools
import json
from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from forge_supervisor.context.handoff import Handoff
from forge_supervisor.plan import Task
from forge_supervisor.snapshots import Baseline, Work
from forge_supervisor.store import chains
from forge_supervisor.task import (
    Chain,
    CheckedTree,
    CommitIntent,
    IllegalFactError,
    OldFailure,
    Place,
    Rules,
    Stage,
    advance,
    facts,
)
from forge_supervisor.task.table import MOST_LOSSES, MOST_RECHECKS, MOST_REFUSALS, TABLE

BASELINE = Baseline("main", "c", "start")
TASK = Task("1", "Title")
RULES = Rules(attempts=2, sessions=3, rungs=1)
FRESH = Chain(TASK, (), Work(BASELINE, "start"))
WORKS = [Work(BASELINE, tree) for tree in "ab"]


def intent(work):
    return CommitIntent(CheckedTree(work), ("file",), True, "c", {}, BASELINE)


OURS = [
    facts.SessionBegun(1, 1.0),
    facts.NoRoom("Too long.", RULES),
    facts.Promised(),
    facts.Unfinished("Halted."),
    facts.Refused("Filtered."),
    facts.Lost("Silent."),
    facts.Failed("Wrong."),
    facts.Failed("As before.", OldFailure.TESTS),
    facts.Stuck("Which?"),
    facts.Split(("One", "Two")),
    facts.Weighed(RULES),
    facts.Summarised("Short."),
    facts.Settled("1"),
    facts.ChecksBegun(1.0),
    facts.ChangedByChecks(),
    facts.Cleared(needs_review=True),
    facts.Cleared(needs_review=False),
    facts.Approved(),
    facts.Committed("d"),
    facts.TakenBack(),
    facts.FilesWritten(),
    facts.Consulted(2, 1.0),
    facts.Noticed(),
    facts.Heard(("Hi.",)),
    facts.Reread(TASK, ()),
    facts.Reread(Task("1", "Other"), ()),
    *itertools.chain.from_iterable(
        (
            facts.SessionEnded(work, Handoff(), work.tree),
            facts.ChecksPassed(work),
            facts.CheckFailed(work, "false", ""),
            facts.CommitBegun(intent(work), 1.0),
            facts.FilesMoved(work, Place()),
            facts.FilesMoved(work, Place(), conflict="Again."),
            facts.FilesMoved(work, Place(), onto=("Newer",)),
            facts.FilesMoved(work, Place(), by_hook=True),
        )
        for work in WORKS
    ),
]
FROM_OUTSIDE = [facts.Interrupted("A limit."), facts.CutOff(), facts.Reopened(TASK, ()), facts.Told("Hi.")]
"""A provider's fault, a stop, and a person's retry or words. Only these may give a task more time."""


def legal(chain, candidates):
    for fact in candidates:
        with contextlib.suppress(IllegalFactError):
            yield fact, advance(chain, fact)


class Life(RuleBasedStateMachine):
    """Keeps its own account of the files and the checks, to hold the chain's against."""

    def __init__(self):
        super().__init__()
        self.chain = FRESH
        self.files = "start"
        self.passed = None
        self.sessions = self.checkings = 0

    @rule(pick=st.integers(0, 1000))
    def anything_happens(self, pick):
        self.take(list(legal(self.chain, OURS + FROM_OUTSIDE)), pick)

    @rule(picks=st.lists(st.integers(0, 1000), min_size=5, max_size=5))
    def it_moves_on(self, picks):
        """Chance alone would seldom get a task as far as its commit."""
        for pick in picks:
            moves = [
                (fact, after)
                for fact, after in legal(self.chain, OURS)
                if after.stage not in (self.chain.stage, Stage.BLOCKED)
                or isinstance(fact, facts.ChecksPassed)
            ]
            self.take(moves, pick)

    def take(self, moves, pick):
        if not moves:
            return
        fact, after = moves[pick % len(moves)]
        self.files = getattr(fact, "work", self.chain.work).tree
        if isinstance(fact, facts.ChecksPassed):
            self.passed = self.files
        elif isinstance(fact, facts.CheckFailed | facts.SessionBegun) or self.files != self.passed:
            self.passed = None
        self.sessions += isinstance(fact, facts.SessionBegun)
        self.checkings += after.stage is Stage.CHECKING and self.chain.stage is not Stage.CHECKING
        if isinstance(fact, facts.SessionBegun):
            self.checkings = 0
        if fact in FROM_OUTSIDE:
            self.sessions = self.checkings = 0
        self.chain = after
        self.only_a_checked_tree_is_ticked()

    @invariant()
    def only_a_checked_tree_is_ticked(self):
        if self.chain.stage in (Stage.REVIEWING, Stage.LANDING, Stage.COMMITTING, Stage.DONE):
            assert self.chain.work.tree == self.passed
        if self.chain.stage in (Stage.COMMITTING, Stage.DONE):
            assert self.chain.intent.checked.work.tree == self.passed

    @invariant()
    def no_work_is_lost_even_through_the_ledger(self):
        assert self.chain.work.tree == self.files
        assert chains.load(json.loads(json.dumps(chains.dump(self.chain))), "1") == self.chain

    @invariant()
    def it_comes_to_an_end(self):
        assert self.sessions <= MOST_REFUSALS * (RULES.sessions * (RULES.rungs + 1) + 1)
        assert self.checkings <= MOST_RECHECKS + 1


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=40, stateful_step_count=40, derandomize=True, deadline=None, database=None
)


def after(*happened, chain=FRESH):
    for fact in happened:
        chain = advance(chain, fact)
    return chain


A, B = WORKS
PROMISED = after(facts.SessionBegun(1, 1.0), facts.SessionEnded(A, Handoff(), "a"), facts.Promised())
LANDING = after(facts.ChecksPassed(A), facts.Cleared(needs_review=False), chain=PROMISED)


def test_no_circle_of_stages_can_be_gone_round_for_ever():
    """Of all the states that our own facts can reach, none leads back to itself through a session or a recheck."""

    def essence(chain):
        effort = chain.effort
        counts = effort.attempts, effort.sessions, effort.rung, effort.refusals
        return chain.stage, chain.work.tree, repr(chain.vetting), *counts

    def used(chain):
        return chain.effort.rung, chain.effort.sessions, chain.stage is not Stage.WORKING

    seen, waiting = {essence(FRESH)}, [FRESH]
    while waiting:
        chain = waiting.pop()
        for fact, then in legal(chain, OURS):
            if isinstance(fact, facts.Refused):
                assert chain.effort.refusals < then.effort.refusals <= MOST_REFUSALS
            elif isinstance(fact, facts.Lost):
                assert then.effort.losses == chain.effort.losses + 1
            elif chain.stage is Stage.WORKING and then.stage not in (Stage.WORKING, Stage.BLOCKED):
                assert then.effort.sessions == chain.effort.sessions + 1
            assert used(then)[:2] >= used(chain)[:2]
            assert then.effort.sessions <= RULES.sessions
            assert then.vetting.rechecks <= MOST_RECHECKS
            if then.stage is Stage.CHECKING and chain.stage in (Stage.REVIEWING, Stage.LANDING):
                assert then.vetting.rechecks > chain.vetting.rechecks, fact
            if essence(then) not in seen:
                seen.add(essence(then))
                waiting.append(then)
    assert {stage for stage, *_ in seen} == set(Stage)


def test_the_machine_knows_every_fact_and_each_pair_has_one_rule():
    assert {type(fact) for fact in OURS + FROM_OUTSIDE} == set(facts.Fact.__subclasses__())
    pairs = [(stage, kind) for stages, kind, _ in TABLE for stage in stages]
    assert len(pairs) == len(set(pairs))


@pytest.mark.parametrize(
    ("chain", "fact"),
    [
        (FRESH, facts.Promised()),
        (PROMISED, facts.Cleared(needs_review=False)),
        (PROMISED, facts.CommitBegun(intent(A), 1.0)),
        (LANDING, facts.CommitBegun(intent(B), 1.0)),
        (LANDING, facts.Committed("d")),
    ],
)
def test_a_pair_that_is_not_in_the_table_is_an_error(chain, fact):
    with pytest.raises(IllegalFactError):
        advance(chain, fact)


def test_a_failure_that_only_newer_work_brought_costs_no_attempt():
    overtaken = after(facts.FilesMoved(B, Place(), onto=("Newer",)), facts.Failed("Red."), chain=LANDING)
    assert (overtaken.effort.attempts, "Newer" in overtaken.handoff.why) == (0, True)
    assert after(facts.Failed("Red."), chain=PROMISED).effort.attempts == 1


def test_an_unknown_fault_is_free_until_it_comes_three_times_in_a_row():
    def session(verdict):
        return facts.SessionBegun(1, 1.0), verdict, facts.Weighed(RULES)

    refused = session(facts.Refused("Filtered."))
    twice = after(*refused, *refused)
    assert (twice.stage, twice.effort.attempts, twice.effort.sessions) == (Stage.OPEN, 0, 0)
    assert after(*session(facts.Unfinished("Halted.")), *refused, chain=twice).stage is Stage.OPEN
    blocked = after(*refused[:2], chain=twice)
    assert (blocked.stage, blocked.reason.endswith("Filtered.")) == (Stage.BLOCKED, True)


def test_a_lost_session_is_free_until_it_comes_too_often_in_a_row():
    lost = (facts.SessionBegun(1, 1.0), facts.Lost("Silent."), facts.Weighed(RULES))
    nearly = after(*lost * (MOST_LOSSES - 1))
    assert (nearly.stage, nearly.effort.attempts, nearly.effort.sessions) == (Stage.OPEN, 0, 0)
    assert after(*lost[:2], chain=nearly).stage is Stage.BLOCKED
    assert after(lost[0], facts.Unfinished("Halted."), lost[2], *lost, chain=nearly).stage is Stage.OPEN


def test_only_the_last_steps_promise_goes_to_the_checks():
    split = after(facts.Split(("One", "Two")), chain=replace(FRESH, stage=Stage.HANDING_OFF))
    session = (facts.Weighed(RULES), facts.SessionBegun(1, 1.0), facts.Promised())
    assert after(*session, chain=split).stage is Stage.HANDING_OFF
    assert after(*session, *session, chain=split).stage is Stage.CHECKING
