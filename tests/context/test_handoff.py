import itertools

import pytest

from forge_supervisor.context import degradation
from forge_supervisor.context.handoff import Handoff, render
from forge_supervisor.context.pipeline import Processor, prune
from forge_supervisor.context.processors import processors
from forge_supervisor.context.transcript import Call, Message
from tests.support import exact_count, source_text

ids = itertools.count()


def did(kind, target, text="some output", before="", after="", **fields):
    return Message("tool", text, Call(str(next(ids)), kind, kind, target, before, after), **fields)


def failed(command, text="error"):
    return did("shell", command, text, failed=True)


CASES = {
    "discarded": ([did("shell", "a", discarded=True), did("shell", "b")], [1]),
    "duplicates": (
        [
            did("shell", "make", "took 1.5s"),
            did("shell", "make", "took 22.1s"),
            did("shell", "make", "other"),
        ],
        [1, 2],
    ),
    "superseded_writes": (
        [did("write", "a", after="1"), did("write", "a", after="2"), did("edit", "a", after="3")],
        [1, 2],
    ),
    "stale_reads": ([did("read", "a"), did("read", "b"), did("edit", "a"), did("shell", "cat a")], [1, 2, 3]),
    "resolved_errors": ([failed("make"), did("shell", "make"), failed("lint")], [1, 2]),
    "error_chains": ([failed("a"), failed("b"), failed("c"), failed("d")], [0, 3]),
    "used_searches": (
        [did("shell", "grep -r x", "a.py:1"), did("search", "y", "b.py:2"), did("read", "a.py")],
        [1, 2],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_processor_drops_its_own_kind_reports_it_and_can_be_turned_off(name):
    messages, survivors = CASES[name]
    kept, audit = prune(messages, exact_count(), processors([]))
    assert kept == [messages[at] for at in survivors]
    assert [(saving.processor, saving.tokens > 0) for saving in audit.savings] == [(name, True)]
    assert prune(messages, exact_count(), processors([name]))[0] == messages


def test_old_thinking_is_compressed_and_the_newest_is_not():
    old, new = prune(
        [Message("think", "old " * 500), Message("think", "new " * 500)], exact_count(), processors([])
    )[0]
    assert (len(old.text) < 300, len(new.text)) == (True, 2000)


def test_no_processor_can_drop_the_prompt_or_a_protected_result():
    messages = [Message("prompt", "Task"), did("read", "a"), did("read", "spec", protected=True)]
    assert prune(messages, exact_count(), [Processor("all", handoff=lambda _: [])])[0] == messages[::2]


def test_the_first_sessions_facts_reach_the_tenth_within_the_budget():
    first = [
        Message("say", "Decision: Use cents.\nNote: Port 5433."),
        failed("pytest -q", "FAILED t.py::test_tax - boom"),
    ]
    handoff = Handoff(changed=["cart.py"]).after_session(first, first)
    for n in range(9):
        later = [
            Message("say", f"Session {n} " + "rambles " * 70),
            did("shell", f"cat f{n}", source_text(80, n)),
        ]
        later.append(did("shell", "pytest other.py", "1 passed"))
        handoff = handoff.after_session(later, later)
    text = render(handoff, 500, exact_count())
    assert all(fact in text for fact in ("Use cents", "Port 5433", "t.py::test_tax", "cart.py", "Session 8"))
    assert exact_count()(text) <= 520


@pytest.mark.parametrize(
    ("messages", "sign"),
    [
        ([failed("make"), did("shell", "ls"), failed("make"), failed("make")], "circling"),
        ([did("write", "src/a", after=text) for text in "ABA"], "circling"),
        (
            [
                failed("t", f"FAILED t.py::{name}") if name else did("edit", "src/a")
                for name in ("a", "", "b", "", "a")
            ],
            "circling",
        ),
        (
            [
                failed("make"),
                did("edit", "src/a"),
                failed("make"),
                did("shell", "pip install x"),
                failed("make"),
            ],
            None,
        ),
        ([did("read", "src/a", repeat=True)] * 2, "rereading"),
        ([did("read", f"docs/{n}") for n in range(5)], "wandering"),
        ([did("read", f"src/{n}") for n in range(5)], None),
    ],
)
def test_signs_of_degradation(messages, sign):
    assert degradation.signs(messages, ["src/a"]) == ({sign} if sign else set())
