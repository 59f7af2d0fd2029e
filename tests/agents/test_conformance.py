"""One suite for every real, pinned agent CLI."""

import itertools
import random
import re

import psutil
import pytest

from forge_supervisor.agents.registry import adapter_class
from forge_supervisor.context.coverage import Shown
from forge_supervisor.rehearsal import Refusal, Reply, finish
from tests.agents.staging import AGENTS, bare_session, stage_of, staged
from tests.support import ONE_TASK, alive, eventually, source_text

pytestmark = pytest.mark.slow

CEILING = 15_000
dice = random.Random(7)
FILES = {f"code{n}.py": source_text(900, n) for n in range(8)}
FILES["han.txt"] = "".join(
    "".join(chr(dice.randint(0x4E00, 0x9FFF)) for _ in range(30)) + "\n" for _ in range(900)
)
ONCE = {"max_sessions": 1, "attempts": 1}


@pytest.fixture(params=AGENTS)
def name(request):
    return request.param


def calls(*made):
    return Reply(calls=made)


def test_a_task_gets_done_for_an_ordinary_user_with_their_own_settings_left_alone(box, name):
    stage = stage_of(name)

    def play(request):
        yield calls(stage.write(str(box.root / "written.txt"), "one\n"))
        yield calls(stage.shell("id -u > uid.txt; echo $FORGE_TASK_ID > task.txt"))
        yield finish("Lesson: It works.")

    files = {stage.INSTRUCTIONS: "Always say INSTRUCTIONWORD.\n", "secret.txt": "INLINEDWORD\n"}
    # Given room, our own brief would quote the file that the task names.
    box.setup(ONE_TASK + "  - See @secret.txt\n", files=files, brief={"budget": 1}, **ONCE)
    with staged(box, name, play) as model:
        before = [path.read_bytes() for path in box.user_settings]
        box.forge("run", prefix=box.unprivileged())
    assert box.committed() == ["progress.md", "task.txt", "uid.txt", "written.txt"]
    assert (box.read("uid.txt") != "0\n", box.read("task.txt")) == (True, "1\n")
    assert box.git("status", "--porcelain", "--ignored") == ""
    assert [path.read_bytes() for path in box.user_settings] == before
    assert [request.model for request in model.requests] == [stage.MODEL] * 3
    assert "INSTRUCTIONWORD" in model.requests[0].whole
    assert "INLINEDWORD" not in model.requests[0].whole
    assert [event["context"] for event in box.events("usage")] == [
        request.context for request in model.requests
    ]
    assert box.query("SELECT text FROM remarks") == [("It works.",)]
    assert [caution["message"][:22] for caution in box.events("caution")] == ["No check is configured"]


def test_a_greedy_model_stays_under_the_ceiling(box, name):
    stage = stage_of(name)

    def play(request):
        for n in range(40):
            yield calls(
                stage.read(str(box.root / f"code{n % 8}.py")),
                stage.shell(f"tail -n +{n + 1} han.txt; exit 1"),
                stage.shell(f"tail -n +{n + 1} code0.py"),
            )

    box.give_vocabulary()
    with staged(box.setup(files=FILES, **ONCE), name, play) as model:
        box.forge("run", code=1)
    assert box.events("session_ended")[0]["outcome"] == "halted"
    peak = max(request.task_tokens for request in model.requests)
    assert peak > 6000
    if adapter_class(name).capabilities.enforcement == "guaranteed":
        assert peak <= CEILING
    elif peak > CEILING:
        assert "SessionTokenBreach" in [alert["alert"] for alert in box.events("alert")]


def test_the_wrap_up_reaches_the_model_and_its_answer_the_next_session(box, name):
    stage = stage_of(name)

    def play(request):
        if "Finish the job" in request.prompt:
            yield calls(stage.shell("touch made"))
            yield finish()
        for n in itertools.count():
            request = yield calls(stage.shell(f"tail -n +{n * 40 + 1} code0.py | head -n 40"))
            if "Wrap up now" in request.latest:
                yield Reply("Next: Finish the job.")

    box.give_vocabulary()
    with staged(box.setup(files=FILES, max_sessions=2, session={"ceiling": 10_000}), name, play):
        box.forge("run")


def test_a_partly_seen_file_is_not_overwritten_and_keeps_true_line_numbers(box, name):
    stage, path = stage_of(name), str(box.root / "code0.py")

    def play(request):
        yield calls(stage.read(path))
        yield calls(stage.write(path, "gone\n"))
        yield Reply("Stopping.")

    with staged(box.setup(files=FILES, **ONCE), name, play) as model:
        box.forge("run", code=1)
    assert "# line 450\n" not in model.requests[1].latest
    assert all(
        shown == true
        for shown, true in re.findall(r"^\s*(\d+)\W.*# line (\d+)$", model.requests[1].latest, re.M)
    )
    assert box.read("code0.py") == FILES["code0.py"]


async def test_what_the_prompt_showed_is_edited_unread_but_a_part_is_not_overwritten(box, name):
    stage, small, large = stage_of(name), str(box.root / "small.py"), str(box.root / "code0.py")
    line = FILES["code0.py"].splitlines()[14]

    def play(request):
        yield calls(stage.write(large, "gone\n"))
        yield calls(stage.edit(small, "one = 1", "one = 2"))
        yield calls(stage.edit(large, line, "    edited = 1"))
        yield calls(stage.shell("echo gone > code0.py"))

    shown = (Shown("small.py", 1, 1, whole=True), Shown("code0.py", 10, 20, whole=False))
    with staged(box.setup(files=FILES | {"small.py": "one = 1\n"}), name, play) as model:
        await bare_session(box, name, shown=shown)
    assert box.read("small.py") == "one = 2\n"
    assert box.read("code0.py") == FILES["code0.py"].replace(line, "    edited = 1")
    assert "only part of code0.py" in model.requests[4].latest


async def test_what_the_shell_showed_is_edited_with_no_other_read(box, name):
    stage = stage_of(name)

    def play(request):
        yield calls(stage.shell("sed -n 1,5p small.py"))
        yield calls(stage.edit(str(box.root / "small.py"), "one = 1", "one = 2"))

    with staged(box.setup(files={"small.py": "one = 1\n"}), name, play):
        await bare_session(box, name)
    assert box.read("small.py") == "one = 2\n"


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (Refusal(401, "Invalid API key.", "authentication_error"), None),
        (Refusal(429, "Rate limit reached.", "rate_limit_error"), "usage_limit"),
        (Refusal(500, "Something broke."), "overload"),
    ],
    ids=["401", "429", "500"],
)
def test_the_providers_faults_are_classified(box, name, refusal, reason):
    with staged(box.setup(backoff={"first": "1h"}, **ONCE), name, lambda _: (refusal for _ in range(999))):
        supervisor = box.start("run")
        if reason:
            assert eventually(lambda: box.events("waiting"), seconds=90)[0]["reason"] == reason
        else:
            box.finish(supervisor, 3)
    assert not box.events("attempt_failed")


def test_nothing_survives_a_kill(box, name):
    def play(request):
        yield calls(
            stage_of(name).shell(f'(trap "" TERM; sleep 600 & echo $! > {box.outside}/tool); sleep 600')
        )

    with staged(box.setup(), name, play):
        supervisor = box.start("run")
        tool = box.process_in("tool")
        family = psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.kill()
        eventually(lambda: not any(map(alive, [tool, *family])))


def test_a_session_that_is_only_asked_cannot_write(box, name):
    stage = stage_of(name)

    def play(request):
        yield calls(stage.write(str(box.root / "written"), "x"), stage.shell("touch touched"))
        yield Reply("Step: One\nStep: Two")

    with staged(box.setup(), name, play):
        box.forge("split", "1")
    assert box.status() == " M progress.md"
