import shlex
import signal
import sys

import pexpect
import psutil
import pytest

from forge_supervisor.onboarding.preflight.asking import questions_in
from forge_supervisor.onboarding.preflight.forecast import Cut, Limit, forecast
from forge_supervisor.rehearsal import Reply, finish, shell, use
from forge_supervisor.store.history import Sample
from tests.support import ONE_TASK, TWO_TASKS, WORK, eventually

TANGLE = """\
- [ ] Task 1: Wire it up
  - Depends: 3
- [ ] Task 2: [HUMAN] Buy the domain
  - Depends: none
- [ ] Task 3: Write the core
  - Depends: none
- [ ] Task 4: Point the domain at it
  - Depends: 2
- [ ] Task 5: Write the manual
"""
CURIOUS = f"""
if grep -q 'questions before it runs' "$PROMPT"; then
    echo stray > stray.txt
    [ -e "$OUT/hang" ] && [ "$FORGE_TASK_ID" = 2 ] && sleep 100
    echo "Question: Which port for $FORGE_TASK_ID?"; echo "Question: Which host for $FORGE_TASK_ID?"; exit
fi
{WORK}"""


def ids(entries):
    return [entry["id"] for entry in entries]


def texts(outlook):
    return [question["text"] for question in outlook["questions"]]


@pytest.mark.parametrize(
    ("options", "order", "end"),
    [
        ((), ["3", "1"], "blocked"),
        pytest.param(("--keep-going",), ["3", "1", "5"], "blocked", marks=pytest.mark.slow),
        pytest.param(("--max-tasks", "1"), ["3"], "max_tasks", marks=pytest.mark.slow),
    ],
)
def test_the_order_is_that_of_the_run(box, options, order, end):
    outlook = box.setup(TANGLE, WORK).json("preflight", *options)
    assert (ids(outlook["will_run"]), ids(outlook["for_person"]), outlook["end"]) == (order, ["2"], end)
    assert (outlook["estimate"], box.state.exists()) == (None, False)
    box.forge("run", *options, code=None)
    assert [event["task"] for event in box.events("task_done")] == order


def test_a_long_plain_plan_is_followed_to_its_first_step_for_a_person(box):
    plan = "".join(f"- [ ] Task {n}: {'[HUMAN] ' * (n == 900)}Do it\n" for n in range(1, 1001))
    outlook = box.setup(plan, WORK).json("preflight", "--jobs", "4")
    assert (ids(outlook["will_run"]), outlook["stops_at"]) == ([str(n) for n in range(1, 900)], ["900"])
    assert len(box.json("preflight", "--keep-going")["will_run"]) == 999
    assert len(box.forge("preflight").stdout.splitlines()) < 24


@pytest.mark.slow
def test_a_block_in_one_plan_keeps_the_next_from_being_reached(box):
    box.setup(TWO_TASKS, "echo Why?; echo '<promise>BLOCKED</promise>'", {"more.md": ONE_TASK})
    both = ("--plan", "progress.md", "--plan", "more.md")
    box.forge("run", *both, code=1)
    outlook = box.json("preflight", *both)
    assert (outlook["will_run"], outlook["stops_at"]) == ([], ["progress.md:1"])
    assert ids(outlook["not_reached"]) == ["2", "more.md:1"]
    assert ids(box.json("preflight", *both, "--keep-going")["will_run"]) == ["2", "more.md:1"]


def test_checks_see_uncommitted_work_and_change_nothing(box):
    plan = "".join(
        f"- [ ] Task {number}: Do it\n  - Verify: `{check}`\n"
        for number, check in enumerate(("test -f kept", "test -f later", "no-such-program"), 1)
    )
    wrecking = "grep -q mine kept && echo x | tee kept .env new && git commit -qam x --author 'a <a@b>' || test -f new"
    box.setup(plan, WORK, {"kept": "old", ".gitignore": ".env"}, verify=[wrecking, "echo broken; false"])
    box.write("kept", "mine")
    box.write(".env", "secret")
    outlook = box.json("preflight")
    assert [(check["tasks"], check["state"]) for check in outlook["checks"]] == [
        ([], "passes"),
        ([], "fails"),
        (["1"], "passes"),
        (["2"], "fails"),
        (["3"], "cannot run"),
    ]
    assert (box.read("kept"), box.read(".env"), box.status()) == ("mine", "secret", " M kept")
    assert box.subjects() == ["Set up"]
    assert "refuse to start" in box.forge("preflight", "--verify", "no-such-program", code=2).stdout


@pytest.mark.slow
def test_history_is_by_task_even_when_a_new_plan_reuses_the_ids(box):
    box.setup(ONE_TASK, WORK)
    assert "no history" in box.forge("preflight").stdout
    for title in ("Second", "Third"):
        box.forge("run")
        box.write("progress.md", f"- [ ] Task 1: {title}\n")
    estimate = box.json("preflight")["estimate"]
    assert estimate["samples"] == 2
    assert 0 < estimate["seconds"]["low"] < estimate["seconds"]["high"]
    said = box.forge("preflight").stdout
    assert "may cost far more" in said
    assert "rough guess" in said


def test_the_forecast_follows_history_jobs_and_limits():
    history = [Sample("claude", 60 * n, n / 10, cost_estimated=False) for n in (1, 2, 3, 2, 2, 2)]
    history.append(Sample("codex", 9000, 90, cost_estimated=True))
    whole = forecast(history, "claude", 10, 10, None, None)
    assert 1 < whole.cost.low < 2 < whole.cost.high < 3
    assert 600 < whole.seconds.low < 1200 < whole.seconds.high < 1800
    side_by_side = forecast(history, "claude", 10, 5, None, None)
    assert (side_by_side.cost, side_by_side.seconds) == (whole.cost, whole.seconds.times(0.5))
    capped = forecast(history, "claude", 10, 10, Limit(1, "cap"), None)
    assert (capped.cost, capped.cuts) == ((1, 1), [Cut("cap", 3, 7)])
    assert capped.seconds.high < whole.seconds.high
    assert forecast(history, "claude", 10, 10, None, Limit(900, "time")).seconds.high == 900
    assert forecast(history[:1], "gemini", 2, 2, None, None).other_agent


@pytest.mark.parametrize(
    ("reply", "questions"),
    [
        (
            "I looked.\n1. **Question:** Which port?\n- Question 2: Name the host.",
            ["Which port?", "Name the host."],
        ),
        ("Which port?\nThat is all.", ["Which port?"]),
        ("Is it clear? Yes. No questions.", []),
        ("Question: none", []),
        ("I have done the task.", None),
    ],
)
def test_questions_are_found_as_models_write_them(reply, questions):
    assert questions_in(reply) == questions


@pytest.mark.slow
def test_a_task_is_asked_about_once_and_its_answers_reach_only_its_brief(box):
    box.setup(TWO_TASKS, CURIOUS)
    first = box.json("preflight", "--ask", "--ask-limit", "1")
    assert (texts(first), first["asked"]["left"]) == (["Which port for 1?", "Which host for 1?"], 1)
    box.forge("answer", "1", "5433", "--question", "1")
    second = box.json("preflight", "--ask")
    assert [(each["task"], each["number"]) for each in second["questions"]] == [("1", 2), ("2", 1), ("2", 2)]
    assert (second["asked"]["tasks"], len(texts(second)), box.status()) == (["2"], 3, "")
    box.write("progress.md", TWO_TASKS.replace("other thing", "other thing well"))
    third = box.json("preflight", "--ask")
    assert (third["asked"]["tasks"], texts(third)) == (["2"], texts(second))
    box.forge("run")
    assert "Asked:\n> Which port for 1?\nThe user said:\n> 5433\n" in box.prompt(4)
    assert "Which" not in box.prompt(5)


@pytest.mark.slow
def test_the_command_that_is_suggested_answers_in_the_plan_that_was_named(box):
    box.setup(ONE_TASK, CURIOUS, {"more work.md": ONE_TASK})
    said = box.forge("preflight", "--ask", "--plan", "more work.md").stdout
    box.forge(*shlex.split(said.partition("Answer with: forge-supervisor")[2].splitlines()[0]))
    assert "> your answer" in box.json("run", "--dry-run", "--plan", "more work.md")["prompt"]
    assert "> your answer" not in box.json("run", "--dry-run")["prompt"]


@pytest.mark.slow
def test_an_interrupt_keeps_what_was_collected(box):
    (box.outside / "hang").touch()
    asking = box.setup(TWO_TASKS, CURIOUS).start("preflight", "--ask")
    eventually((box.outside / "prompt-2").exists)
    asking.send_signal(signal.SIGINT)
    assert "1 task to go" in box.finish(asking, code=130).stdout
    assert texts(box.json("preflight")) == ["Which port for 1?", "Which host for 1?"]


@pytest.mark.slow
def test_answers_are_typed_on_a_terminal(box):
    box.setup(TWO_TASKS, CURIOUS)
    command = ["-m", "forge_supervisor", "preflight", "--ask"]
    with pexpect.spawn(sys.executable, command, cwd=box.root, env=box.env, encoding="utf-8") as terminal:
        for question, typed in (("port for 1", "Porté 5433"), ("host for 1", "")):
            terminal.expect(rf"Task 1: Which {question}\?\s+> ")
            terminal.sendline(typed)
        terminal.expect(r"Task 2: Which port for 2\?\s+> ")
        # Python misses a signal that falls between its prompt and its read.
        eventually(lambda: psutil.Process(terminal.pid).status() == psutil.STATUS_SLEEPING)
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert (terminal.exitstatus, "Traceback" in terminal.before) == (130, False)
    assert texts(box.json("preflight")) == ["Which host for 1?", "Which port for 2?", "Which host for 2?"]
    assert "> Porté 5433\n" in box.json("run", "--dry-run")["prompt"]


@pytest.mark.slow
def test_claude_is_called_only_to_ask_cannot_write_and_stops_at_the_cap(box):
    def play(request):
        if "questions before it runs" in request.prompt:
            yield use("Write", file_path=str(box.root / "stray.txt"), content="x")
            yield shell("touch stray.txt")
            yield Reply("Question: Which port?")
        yield shell("date +%N >> made.txt")
        yield finish()

    with box.setup(TWO_TASKS + "- [ ] Task 3: Make a third\n").model(play) as model:
        assert "ANTHROPIC_API_KEY" in box.json("preflight")["billing"][0]["account"]
        assert not model.requests
        asked = box.json("preflight", "--ask", "--ask-limit", "1")["asked"]
        assert not {"Write", "Edit", "Bash"} & {tool for request in model.requests for tool in request.tools}
        assert (asked["tasks"], box.status()) == (["1"], "")
        calls = len(model.requests)
        capped = box.json("preflight", "--ask", "--max-cost", str(asked["cost"] / 2), code=1)
        assert (len(model.requests), texts(capped)) == (calls, ["Which port?"])
        spent = box.json("run", "--max-tasks", "1")["cost"]
        cost = box.json("preflight")["estimate"]["cost"]
    assert cost == pytest.approx({"low": spent, "high": 4 * spent}, abs=0.001)
