import base64
import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forge_supervisor.context.coverage import Coverage
from forge_supervisor.context.pipeline import Means, Processor, Saved, Scope, shape
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.context.transcript import Call, Message
from tests.agents.staging import module_text
from tests.support import exact_count, source_text

LINES = source_text(300).splitlines()


def shaped(message, budget=2000, history=(), coverage=None, using=None, **known):
    scope = Scope(
        budget, exact_count(), history, coverage or Coverage(), lambda: Saved("1.1", Path("/saved")), **known
    )
    return shape(message, scope, using or processors([]))


def output(text, **fields):
    return Message("tool", text, Call("1", "Bash", "shell", "make"), **{"digest": "d"} | fields)


def read(first, last, version="v1"):
    text, count = "\n".join(LINES[first - 1 : last]), last - first + 1
    return Message(
        "tool",
        text,
        Call("1", "Read", "read", "a.py"),
        first_line=first,
        line_count=count,
        total_lines=300,
        version=version,
    )


def test_a_log_keeps_the_failures_in_its_middle():
    log = [f"tests/test_error_{n}.py::test_{n} PASSED" for n in range(3000)]
    log[1500] = "FAILED tests/test_cart.py::test_total - AssertionError: 3 != 4"
    text = shaped(output("\n".join(log)), 500)[0].text
    assert "\n1501: FAILED tests/test_cart.py::test_total" in text
    assert text.startswith(log[0])
    assert text.endswith(log[-1])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.lists(st.text(max_size=30), min_size=1, max_size=8),
    st.integers(1, 600),
    st.integers(160, 3000),
    st.booleans(),
)
def test_any_result_fits_its_budget(pieces, times, budget, is_file):
    text = "\n".join(pieces) * times
    message = replace(read(1, 1), text=text, line_count=text.count("\n") + 1) if is_file else output(text)
    result = shaped(message, budget)[0]
    assert exact_count()(result.text + result.note) <= budget * 1.1 + 20


@pytest.mark.parametrize(
    ("second", "shown", "note"),
    [
        (read(10, 50), (10, 10), "Lines 10-50 are left out"),
        (read(40, 90), (61, 90), "Lines 40-60 are left out"),
        (read(40, 90, "v2"), (40, 90), ""),
        (read(100, 120), (100, 120), ""),
    ],
    ids=["repeated", "overlapping", "changed", "elsewhere"],
)
def test_only_lines_really_seen_become_a_pointer(second, shown, note):
    coverage = Coverage()
    coverage.saw("a.py", read(1, 60))
    result = shaped(second, coverage=coverage)[0]
    assert (result.first_line, result.text) == (shown[0], read(*shown).text)
    assert result.note.startswith(note)
    assert bool(result.note) == bool(note)


def test_lines_that_were_trimmed_away_do_not_count_as_seen():
    coverage = Coverage()
    first = shaped(read(1, 300), 500)[0]
    coverage.saw("a.py", first)
    assert f"Lines {first.line_count + 1}-300 of 300 were cut" in first.note
    assert shaped(read(1, 300), 500, coverage=coverage)[0].first_line == first.line_count + 1


@pytest.mark.parametrize("budget", [600, 2000, 3500])
def test_a_cut_file_fills_its_allowance_and_is_outlined_once(budget):
    first = shaped(read(1, 300), budget, source=lambda _: module_text(30))[0]
    numbered = "".join(f"{n}\t{line}\n" for n, line in enumerate(first.text.split("\n"), 1))
    assert 0.8 * budget < exact_count()(numbered + first.note) <= budget
    assert "Outline of a.py:\nstep_0() 1-10\n" in first.note
    assert "Outline" not in shaped(read(1, 300), 500, [first], source=lambda _: module_text(30))[0].note


@pytest.mark.parametrize(
    ("command", "least", "most"),
    [("make", 300, 500), ("cat run.log", 300, 500), ("git diff", 1200, 2000), ("cat a.py b.py", 1200, 2000)],
)
def test_a_log_is_cut_short_and_code_is_not(command, least, most):
    message = Message("tool", "\n".join(LINES), Call("1", "Bash", "shell", command))
    assert least < exact_count()(shaped(message, 2000)[0].text) <= most


def test_a_session_with_no_shell_is_not_told_to_run_a_command():
    found = Message("tool", "\n".join(LINES), Call("1", "Grep", "search", "compute"))
    assert "sed -n" in shaped(found, 500)[0].text
    assert "sed -n" not in shaped(found, 500, means=Means(shell=False))[0].text


def test_a_repeated_error_becomes_a_pointer_with_its_status():
    error = output("boom\n" * 100 + "Exit code 2", failed=True)
    assert shaped(error, history=[error])[0].text == "[The same error as `make` above.]\nExit code 2"


def test_colours_progress_bars_and_base64_go_and_hashes_stay():
    blob, digest = base64.encodebytes(random.Random(1).randbytes(570)).decode(), "0a1b" * 64
    bars = "".join(f"{n}% [####      ]\n" for n in range(3))
    result, audit = shaped(output(f"\x1b[31mred\x1b[0m\n1\r2\rdone\n{bars}{digest} x\n{blob}end"))
    assert [line for line in result.text.split("\n") if line] == [
        "red",
        "done",
        "2% [####      ]",
        f"{digest} x",
        "[769 characters of base64 cut, id 1.1]",
        "end",
    ]
    assert [saving.processor for saving in audit.savings if saving.tokens > 0] == ["noise", "base64"]


def test_a_protected_result_is_left_whole_and_a_broken_processor_is_passed_over():
    message = output("\n".join(LINES))
    assert shaped(replace(message, protected=True), 200)[0].text == message.text
    result, audit = shaped(message, 200, using=[Processor("bad", live=lambda *_: 1 / 0), *processors([])])
    assert result.cut
    assert "`bad` failed" in audit.failures[0]
