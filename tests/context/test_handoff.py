import itertools

import pytest

from forge_supervisor.context import degradation
from forge_supervisor.context.handoff import Handoff, render
from forge_supervisor.context.pipeline import Processor, prune
from forge_supervisor.context.shaping.processors import processors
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


CTX = "/p/.git/forge/sessions/ctx"


def after(*messages, handoff=None):
    return (handoff or Handoff()).after_session(messages, messages)


def noted(text):
    return Message("say", f"Note: {text}")


@pytest.mark.parametrize("role", ["say", "think"])
@pytest.mark.parametrize("budget", [300, 3000])
def test_nothing_that_the_agent_wrote_is_cut_inside_a_sentence(role, budget):
    long = " ".join(f"Case {n} of the total, e.g. a refund, is handled in the end." for n in range(60))
    handoff = after(Message(role, f"{long}\nNote: {long}\nDecision: {long}\nNext: {long}"))
    items = [line for line in render(handoff, budget, exact_count()).splitlines() if "Case" in line]
    assert len(items) == 4
    assert all(item.startswith("- Case") and item.endswith("in the end.") for item in items)


def test_a_wrapped_remark_is_kept_whole():
    handoff = after(
        Message("say", "- Decision: Use cents,\n  since floats round.\n- Lesson: Tax is last.\nBye.")
    )
    assert (handoff.decisions, handoff.lessons) == (["Use cents, since floats round."], ["Tax is last."])


@pytest.mark.parametrize(
    ("early", "later", "left"),
    [
        ("Added total() to cart.py (UNTESTED).", noted("All 12 tests pass."), "Added total() to cart.py."),
        ("Wrote cart.py, not tested yet.", did("shell", "pytest", "3 passed"), "Wrote cart.py."),
        ("UNTESTED. The port is 5433.", noted("Tested by hand."), "The port is 5433."),
        ("TODO: round_tax. Prices are cents.", noted("Added `round_tax()`."), "Prices are cents."),
        ("cart.py is untested.", noted("Tested tax.py."), None),
        ("cart.py is untested.", noted("cart.py is still not tested."), None),
        ("cart.py is untested.", failed("pytest"), None),
        ("TODO: round_tax and add_fee.", noted("Added round_tax."), None),
        ("The shop is on port 5433.", noted("The till is on port 5434, tested."), None),
    ],
)
def test_a_status_gives_way_to_its_correction_and_a_fact_does_not(early, later, left):
    assert after(later, handoff=after(noted(early))).notes[0] == (left or early)


def test_a_note_made_after_the_tests_ran_stands():
    assert after(did("shell", "pytest", "3 passed"), noted("tax.py is untested.")).notes == [
        "tax.py is untested."
    ]


def test_talk_about_tests_is_no_test_run_and_notes_are_no_steps():
    talk = [
        did("shell", f"{CTX} note 'Edited a.py; pytest is next'", "ok"),
        did("shell", f'cd /p && {CTX} note "Run (pytest -q)" && {CTX} discard', "ok"),
        did("shell", "cat > README <<'EOF'\npytest -q\nEOF", "ok"),
    ]
    handoff = after(*talk)
    assert (handoff.test_status, len(handoff.trail)) == ("", 1)
    both = after(did("shell", f"{CTX} note 'Nearly; there' && pytest -q; {CTX} note Done", "3 passed"))
    assert (both.test_status, both.trail[0].line) == ("`pytest -q` passed.", "ran `pytest -q`")


def test_a_test_run_after_a_long_here_document_is_named():
    command = f"cat > a.py <<'EOF'\n{source_text(400)}EOF\npytest -q"
    assert after(did("shell", command, "3 passed")).test_status == "`cat > a.py <<…'EOF' pytest -q` passed."


def test_the_failure_of_any_command_is_kept_until_it_runs_well():
    log = "building\n" * 300 + "cart.ts(3,1): error TS2304: no name\n" + "building\n" * 300 + "Exit code 2"
    handoff = after(
        failed("npm run build 2>&1", log), failed("./lint", "tabs in a.py"), failed("grep x a", "Exit code 1")
    )
    handoff = after(
        failed("pytest a", "E  one is not two"), did("shell", "pytest b", "1 passed"), handoff=handoff
    )
    handoff = after(*(did("shell", f"ls {n}") for n in range(20)), handoff=handoff)
    text = render(handoff, 1000, exact_count())
    assert all(line in text for line in ("error TS2304", "tabs in a.py", "one is not two"))
    assert "grep" not in text
    handoff = after(did("shell", "npm run build | tail -5", ""), handoff=handoff)
    assert list(handoff.failed) == ["./lint", "pytest a"]
    assert not handoff.with_checks_passed(["./lint"]).failed


def test_a_halted_session_that_only_thought_leaves_its_progress_and_its_remarks():
    handoff = after(
        Message("think", "Next: Edit cart.py.\nDecision: Use cents."),
        did("edit", "cart.py"),
        Message("think", "The total is mended.\nLesson: Tax is last.\nNext: Test it."),
        did("shell", "ls", "Decision: A tool said this."),
    )
    assert handoff.progress == ["The total is mended."]
    assert (handoff.decisions, handoff.lessons, handoff.next_steps) == (
        ["Use cents."],
        ["Tax is last."],
        ["Test it."],
    )


def test_a_marked_line_given_to_the_helper_script_keeps_its_mark():
    handoff = after(
        noted("Decision: Use cents."), noted("The port is 5433. Lesson: Tax is last. Next: Test it.")
    )
    assert (handoff.decisions, handoff.notes) == (["Use cents."], ["The port is 5433."])
    assert (handoff.lessons, handoff.next_steps) == (["Tax is last."], ["Test it."])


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
