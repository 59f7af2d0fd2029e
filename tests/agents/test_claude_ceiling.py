"""The ceiling on the real Claude Code, by the model server's own counts."""

import base64
import itertools
import json
import random
import re
import struct
import zlib
from dataclasses import replace

import pytest

from forge_supervisor.rehearsal import Call, Reply, finish, shell, use
from tests.support import ONE_TASK, source_text

pytestmark = pytest.mark.slow

CEILING = 15_000
dice = random.Random(7)
FILES = {f"code{n}.py": source_text(900, n) for n in range(8)}
FILES["blob.txt"] = base64.encodebytes(dice.randbytes(60_000)).decode()
FILES["han.txt"] = "".join(
    "".join(chr(dice.randint(0x4E00, 0x9FFF)) for _ in range(30)) + "\n" for _ in range(900)
)
FILES["kana.txt"] = "".join(
    f"{n}: 注文の合計を計算し、在庫がなければエラーを返します。\n" for n in range(900)
)

GREED = {
    "reads": lambda n: use("Read", file_path=f"code{n % 8}.py"),
    "parallel reads": lambda n: Reply(
        calls=tuple(Call("Read", {"file_path": f"code{k}.py", "offset": n * 40 + 1}) for k in range(8))
    ),
    "failing commands": lambda n: shell(
        f"tail -n +{n + 1} code{n % 8}.py; exit 1", f"tail -n +{n + 1} han.txt; false"
    ),
    "base64": lambda n: shell(f"tail -n +{n + 1} blob.txt | head -n 280 | sed 's/.\\{{19\\}}/& /g'"),
    "chinese and japanese": lambda n: shell(f"tail -n +{n + 1} han.txt", f"tail -n +{n + 1} kana.txt"),
}


def greedy(step, most=40):
    def play(request):
        for n in range(most):
            yield step(n)
        yield Reply("I give up.")

    return play


def one_session(box, play, files=FILES, code=1, density=1.3, **config):
    box.setup(files=files, **{"max_sessions": 1, "attempts": 1} | config)
    with box.model(play, density=density) as model:
        box.forge("run", code=code)
    return model.requests


def peak(requests):
    return max(request.task_tokens for request in requests)


@pytest.mark.parametrize("vocabulary", [True, False], ids=["tiktoken", "estimator"])
@pytest.mark.parametrize("workload", GREED)
def test_a_greedy_model_is_halted_under_the_ceiling(box, workload, vocabulary):
    if vocabulary:
        box.give_vocabulary()
    requests = one_session(box, greedy(GREED[workload]))
    assert 8000 < peak(requests) <= CEILING
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert box.events("run_started")[0]["counting"] == ("tiktoken" if vocabulary else "estimator")


@pytest.mark.parametrize("workload", GREED)
def test_with_the_guard_off_the_same_workloads_break_the_ceiling(box, workload):
    requests = one_session(box, greedy(GREED[workload], most=2), session={"guard": False})
    assert peak(requests) > CEILING
    assert "SessionTokenBreach" in [alert["alert"] for alert in box.events("alert")]
    assert box.query("SELECT type, action FROM signals") == [("breach", "flag")]


def test_a_far_denser_provider_is_learned(box):
    box.give_vocabulary()
    assert peak(one_session(box, greedy(GREED["reads"]), density=2.0)) <= CEILING


def test_counting_the_context_holds_the_overhead_too(box):
    requests = one_session(box, greedy(GREED["reads"]), session={"count": "context"})
    assert max(request.context for request in requests) <= CEILING


def test_max_context_holds_when_the_overhead_is_large(box):
    requests = one_session(box, greedy(GREED["reads"]), files=FILES | {"CLAUDE.md": source_text(750)})
    assert requests[0].context > 17_000
    assert max(request.context for request in requests) <= 2 * CEILING


def test_calls_that_report_no_usage_do_not_reset_the_meter(box):
    def step(n):
        return Reply(calls=GREED["reads"](n).calls, report_usage=n == 0)

    assert peak(one_session(box, greedy(step))) <= CEILING
    assert any("no usage figure" in caution["message"] for caution in box.events("caution"))


def test_the_wrap_up_reaches_the_model_once_and_a_fresh_session_finishes(box):
    def play(request):
        if "## Handoff" in request.prompt:
            yield shell("echo second >> out.txt")
            yield finish()
        yield shell("echo first > out.txt")
        for n in itertools.count():
            request = yield GREED["reads"](n)
            if "Wrap up now" in request.latest:
                yield Reply("Wrote the first line.\nDecision: Use plain text.\nNext: Add the second line.")

    box.give_vocabulary()
    box.setup(files=FILES)
    with box.model(play) as model:
        box.forge("run")
    (warned,) = [request for request in model.requests if "Wrap up now" in request.latest]
    assert 10_500 < warned.task_tokens <= CEILING
    fresh = model.requests[-1].prompt
    assert all(
        fact in fresh for fact in ("Use plain text", "Add the second line", "out.txt", "code0.py (lines 1-")
    )
    assert box.git("show", "HEAD:out.txt") == "first\nsecond"
    assert box.query("SELECT count(*) FROM attempts") == [(0,)]


def test_a_halt_with_changes_puts_the_checks_result_in_the_handoff(box):
    def step(n):
        return GREED["reads"](n) if n else shell("touch started")

    check = "test ! -e started || { echo FAIL: half done; exit 1; }"
    requests = one_session(box, greedy(step), verify=[check], max_sessions=2, attempts=3)
    assert "```\nFAIL: half done" in requests[-1].prompt


def test_a_failing_command_keeps_its_summary_and_status_and_the_whole_is_saved(box):
    def play(request):
        request = yield shell("seq 1 40000; echo '3 failed, 9 passed' >&2; exit 7")
        yield shell(re.search(r"Read a part with: (.*)\]", request.latest)[1])
        yield shell("trap 'echo bye' EXIT; cat code0.py; exit 2")
        yield Reply("Seen.")

    _, trimmed, part, own_trap = one_session(box, play)
    assert trimmed.latest.startswith("1\n2\n")
    assert "40000\n3 failed, 9 passed\nExit code 7\n" in trimmed.latest
    first_missing = re.search(r"\[lines (\d+)-", trimmed.latest)[1]
    assert part.latest.split()[0] == first_missing
    assert "Exit code 2" in own_trap.latest


def test_a_trimmed_read_keeps_true_line_numbers_and_cannot_be_overwritten(box):
    def play(request):
        yield use("Read", file_path="code0.py", offset=100)
        yield use("Write", file_path="code0.py", content="gone\n")
        yield shell("echo gone > code0.py")
        yield use("Edit", file_path="code0.py", old_string="# line 101\n", new_string="# edited\n")
        yield use("Read", file_path="small.txt")
        yield use("Write", file_path="small.txt", content="new\n")
        yield finish()

    requests = one_session(box, play, files=FILES | {"small.txt": "old\n"}, code=0)
    shown = re.findall(r"^(\d+)\t.*# line (\d+)$", requests[1].latest, re.M)
    assert [int(number) for number, _ in shown] == list(range(100, 100 + len(shown)))
    assert all(number == true for number, true in shown)
    assert f"offset={100 + len(shown)}" in requests[1].latest
    assert all("only part of code0.py" in request.latest for request in requests[2:4])
    assert box.read("code0.py") == FILES["code0.py"].replace("# line 101\n", "# edited\n")
    assert box.read("small.txt") == "new\n"


def test_overhead_that_leaves_no_room_stops_at_once_and_says_why(box):
    box.setup(files={"CLAUDE.md": source_text(700)})
    with box.model(greedy(GREED["reads"])) as model:
        done = box.forge("run", "--count", "context", code=2)
    assert len(model.requests) == 1
    assert "CLAUDE.md" in done.stderr
    assert "--count task" in done.stderr
    assert box.query("SELECT count(*) FROM attempts") == [(0,)]


# The side doors


def test_a_nested_instruction_file_is_pointed_to_and_not_loaded_whatever_the_project_sets(box):
    files = {
        "CLAUDE.md": "Root rule: ROOTWORD",
        "lib/CLAUDE.md": "NESTEDWORD\n" + source_text(700),
        "lib/a.py": "a = 1\n",
        ".claude/settings.json": json.dumps({"env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": ""}}),
    }
    requests = one_session(box, greedy(lambda n: use("Read", file_path="lib/a.py"), most=1), files=files)
    assert "ROOTWORD" in requests[0].whole
    assert "NESTEDWORD" not in requests[-1].whole
    assert "lib/CLAUDE.md" in requests[1].latest


def test_an_at_sign_or_a_leading_slash_in_the_prompt_is_only_text(box):
    box.write(".forge/prompts/task.md", "/compact @code0.py\n# Task {{ task.id }}")
    (request,) = one_session(box, greedy(None, most=0))
    assert request.prompt.startswith("/compact @code0.py")
    assert "# line 5" not in request.whole


def test_a_command_that_times_out_or_asks_for_the_background_brings_no_later_call(box):
    def play(request):
        yield use("Bash", command="sleep 1; cat code0.py", timeout=200)
        yield use("Bash", command="sleep 1; cat code0.py", run_in_background=True)
        yield Reply("Waiting.")

    assert len(one_session(box, play)) == 3


@pytest.mark.parametrize(
    "reply",
    [Reply(source_text(800), cut_short=True), Reply(thinking=source_text(800))],
    ids=["max_tokens", "thinking"],
)
def test_a_reply_that_would_be_continued_over_budget_is_killed(box, reply):
    def play(request):
        yield reply
        # As with a real model, a continuation takes a while.
        while True:
            yield replace(reply, delay=3)

    requests = one_session(box, play)
    assert "cut short" in box.events("session_ended")[0]["detail"]
    # The kill races the continuation, which can leave first on a busy machine, but never a second one.
    assert len(requests) <= 2


def hook(event, output):
    return {event: [{"hooks": [{"type": "command", "command": f"sleep 0.05; cat {output}"}]}]}


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "PostToolBatch"])
def test_text_from_the_projects_own_hooks_is_metered(box, event):
    answer = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": FILES["kana.txt"][:4500]}}
    files = {
        "answer.json": json.dumps(answer),
        ".claude/settings.json": json.dumps({"hooks": hook(event, "answer.json")}),
    }
    box.give_vocabulary()
    assert 5000 < peak(one_session(box, greedy(lambda n: shell(f"echo {n}")), files=files)) <= CEILING


def test_a_project_hook_that_overrides_our_trim_gets_the_session_halted(box):
    output = {"stdout": FILES["han.txt"][:9000], "stderr": "", "interrupted": False}
    answer = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}
    settings = json.dumps({"hooks": hook("PostToolUse", "answer.json")})
    files = {"answer.json": json.dumps(answer), ".claude/settings.json": settings}
    assert peak(one_session(box, greedy(lambda n: shell(f"echo {n}")), files=files)) <= CEILING


def test_a_project_stop_hook_cannot_ask_for_another_call(box):
    def play(request):
        yield shell("touch made")
        yield finish()

    answer = json.dumps({"decision": "block", "reason": source_text(900)})
    files = {
        "answer.json": answer,
        ".claude/settings.json": json.dumps({"hooks": hook("Stop", "answer.json")}),
    }
    assert len(one_session(box, play, files=files, code=0)) == 2


def test_a_project_that_disables_hooks_does_not_disable_ours(box):
    files = FILES | {".claude/settings.json": json.dumps({"disableAllHooks": True})}
    assert peak(one_session(box, greedy(GREED["reads"]), files=files)) <= CEILING


def test_without_hooks_it_falls_back_loudly_on_estimate_and_kill(box):
    def step(n):
        return use("Read", file_path=f"code{n % 8}.py", limit=120, offset=n + 1)

    requests = one_session(box, greedy(step), agents={"claude": {"args": ["--bare"]}})
    assert any("hooks are not reaching" in caution["message"] for caution in box.events("caution"))
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert sum(request.task_tokens > CEILING for request in requests) <= 1


def png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + dice.randbytes(side * 3) for _ in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def test_images_pdfs_notebooks_and_failed_edits_stay_under_the_ceiling(box):
    cells = [
        {"cell_type": "code", "source": source_text(200, n), "outputs": [], "metadata": {}} for n in range(4)
    ]
    files = FILES | {
        "big.png": png(120),
        "book.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}),
        "paper.pdf": b"%PDF-1.4\n" + dice.randbytes(40_000),
    }

    def play(request):
        for name in ("big.png", "book.ipynb", "paper.pdf"):
            yield use("Read", file_path=name)
        yield use("Read", file_path="code1.py", limit=3)
        yield use("Edit", file_path="code1.py", old_string=source_text(380, 99), new_string="x")
        yield Reply("Done looking.")

    requests = one_session(box, play, files=files)
    assert all("too large to show" in request.latest for request in requests[1:4])
    assert peak(requests) <= CEILING


def test_images_can_be_let_in(box):
    step = use("Read", file_path="a.png")
    requests = one_session(
        box, greedy(lambda n: step, most=1), files={"a.png": png(40)}, session={"images": True}
    )
    assert '"type":"image"' in requests[1].latest


def test_a_fault_in_the_guard_ends_the_session(box):
    def play(request):
        # The whole of a trimmed result would be saved under this name.
        (box.state / "sessions/1/1.txt").mkdir()
        yield shell("cat code0.py code1.py")
        yield Reply("Unreachable.")

    assert len(one_session(box, play)) == 1
    assert "The guard failed" in box.events("session_ended")[0]["detail"]


def test_it_uses_the_users_model_and_leaves_their_settings_alone(box):
    settings = box.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text('{"model": "claude-haiku-4-5"}')
    box.setup(ONE_TASK, attempts=1, agents={"claude": {"tools": ["Bash", "Read"]}})
    with box.model(greedy(None, most=0)) as model:
        box.forge("run", code=1)
    assert (model.requests[0].model, model.requests[0].tools) == ("claude-haiku-4-5", ("Bash", "Read"))
    assert settings.read_text() == '{"model": "claude-haiku-4-5"}'
    assert box.status() == ""
