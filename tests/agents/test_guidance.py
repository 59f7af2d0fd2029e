"""What the model is shown and told on every real, pinned agent CLI: code, outlines, the gauge, the warning."""

import itertools
import re
from dataclasses import replace

import pytest

from forge_supervisor.rehearsal import Call, Reply
from tests.agents.staging import AGENTS, LIMITS, bare_session, module_text, need_ripgrep, stage_of, staged

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", AGENTS)]
FILES = {"code.py": module_text(90), "small.py": "one = 1\ntwo = 2\n"}
GAUGE = re.compile(r"\[([\d.]+)K of ([\d.]+)K tokens used\]")
READERS = {"codex": "read_file", "claude": "Read", "gemini": "read_file", "copilot": "view"}


def calls(*made):
    return Reply(calls=made)


def line_numbers(text):
    return [int(number) for number in re.findall(r"# line (\d+)\b", text)]


@pytest.mark.parametrize(
    ("command", "first"), [(None, 1), ("sed -n '101,800p' code.py", 101)], ids=["read", "sed"]
)
async def test_code_that_does_not_fit_gets_its_outline_and_fills_its_allowance(box, name, command, first):
    stage, path = stage_of(name), str(box.root / "code.py")

    def play(request):
        yield calls(stage.shell(command) if command else stage.read(path))
        yield calls(stage.shell("echo gone > code.py"))

    with staged(box.setup(files=FILES), name, play) as model:
        await bare_session(box, name)
    before, after = model.requests[:2]
    seen = line_numbers(after.latest)
    assert seen == [n for n in range(first, seen[-1] + 1) if n % 10 != 1]
    assert "step_89() 891-900" in after.latest
    assert 4000 < after.task_tokens - before.task_tokens < 6200
    assert box.read("code.py") == FILES["code.py"]


async def test_a_file_too_large_for_the_agents_own_reader_gets_lines_and_an_outline_too(box, name):
    def play(request):
        yield calls(stage_of(name).read(str(box.root / "huge.py")))

    with staged(box.setup(files={"huge.py": module_text(900)}), name, play) as model:
        await bare_session(box, name)
    assert all(text in model.requests[1].latest for text in ("# line 150\n", "step_30() 301-310"))


@pytest.mark.parametrize("access", ["read", "write"])
async def test_a_session_with_no_shell_is_told_to_search_only_with_a_tool_that_works(box, name, access):
    need_ripgrep(name)
    stage, reader = stage_of(name), READERS.get(name, "read")
    read = stage.read(str(box.root / "code.py"))
    if name == "codex":
        read = Call(reader, {"path": "code.py"})

    def play(request):
        yield calls(read)
        if access == "read":
            yield calls(stage.search("def step_77"))

    with staged(box.setup(files=FILES), name, play) as model:
        await bare_session(box, name, {"tools": [reader]}, access=access)
    told = model.requests[1].latest.partition("were cut to save room")[2]
    assert "read on with" in told
    assert "sed " not in told
    if access == "read":
        assert f"`{stage.search('').tool}`" in told
        assert "def step_77():" in model.requests[2].latest
    else:
        assert not re.search("grep|search", told, re.I)
        assert "can find" not in told


async def test_each_reply_gets_one_true_gauge_and_earlier_context_stays_as_it_was(box, name):
    stage, small = stage_of(name), str(box.root / "small.py")

    def play(request):
        yield calls(stage.shell("echo one"))
        yield calls(
            stage.shell("head -n 60 code.py"), stage.read(small), stage.shell("sed -n 300,360p code.py")
        )
        yield calls(stage.shell("echo bad; exit 3"))
        yield calls(stage.edit(small, "one = 1", "one = 11"))
        yield calls(stage.edit(small, "not there", "x"))
        yield calls(stage.shell("echo gone > code.py"))
        yield calls(stage.read(str(box.root / "code.py")))

    with staged(box.setup(files=FILES), name, play) as model:
        await bare_session(box, name, limits=replace(LIMITS, critical=13_500))
    assert len(model.requests) == 8
    assert [len(GAUGE.findall(request.latest)) for request in model.requests] == [0] + [1] * 7
    for earlier, request in itertools.pairwise(model.requests):
        used, line = GAUGE.search(request.latest).groups()
        assert line == "13.5"
        # On these two it travels with whichever of the parallel results ends last.
        if not (name in ("gemini", "copilot") and request is model.requests[2]):
            assert len(GAUGE.split(request.latest)[-1]) < 30, "it comes after the results"
        assert float(used) * 1000 == pytest.approx(request.task_tokens, rel=0.12, abs=300)
        assert request.whole.startswith(earlier.whole)
    assert "not a refusal" not in model.requests[1].latest


async def test_with_the_guard_off_there_is_no_gauge(box, name):
    with staged(box.setup(), name, lambda _: (calls(stage_of(name).shell("echo one")) for _ in [1])) as model:
        await bare_session(box, name, limits=replace(LIMITS, enforce=False))
    assert "one" in model.requests[1].latest
    assert "tokens used" not in model.requests[1].whole
