"""`plan`, run as a person would."""

import re
import signal
import sys

import pexpect
import pytest

from forge_supervisor.rehearsal import Refusal, Reply, finish, use
from tests.support import DONE, source_text

slow = pytest.mark.slow
EPICS = "## Epic 1: Basket\nHolds lines.\n\n## Epic 2: Payment\nTakes money.\n"


def task(number, name, depends="none"):
    return (
        f"- [ ] Task {number}: Add the {name}\n  - Target: {name}.py\n  - Acceptance: it is there\n"
        f"  - Verify: `touch ran-{name}`\n  - Depends: {depends}\n"
    )


BASKET, PAYMENT = task("1.1", "basket") + task("1.2", "total", "1.1"), task("2.1", "card", "1.2")
WHOLE = f"## Epic 1: Basket\n{BASKET}\n## Epic 2: Payment\n{PAYMENT}"


def answering(box, *answers, first=""):
    """The nth session gets the nth answer, and later ones the last."""
    for number, answer in enumerate(answers, 1):
        (box.outside / f"answer-{number}").write_text(answer)
    pick = f'"$OUT/answer-$((FORGE_SESSION_ID < {len(answers)} ? FORGE_SESSION_ID : {len(answers)}))"'
    return "--agent-command", box.agent(f"{first}\ncat {pick}; echo; {DONE}")


def ids(box, *args):
    return re.findall(r"(?m)^- \[ \] Task ([\d.]+):", box.read(*args))


def sessions(box):
    return box.query("SELECT count(*) FROM sessions")[0][0]


def test_an_empty_repository_gets_a_plan_whose_checks_are_shown_and_not_run(box):
    done = box.forge("plan", "A shop", *answering(box, EPICS, BASKET, PAYMENT))
    assert ids(box) == ["1.1", "1.2", "2.1"]
    assert all(f"$ touch ran-{name}" in done.stdout for name in ("basket", "total", "card"))
    assert box.status() == "?? progress.md"
    assert "A shop" in box.prompt(1)
    assert "1.2, open: Add the total (total.py)" in box.prompt(3)
    assert box.query("SELECT DISTINCT plan, kind FROM sessions") == [("progress.md", "plan")]
    assert box.query("SELECT tokens > 0 FROM spend") == [(1,)]


def test_a_program_that_writes_changes_nothing_and_sees_uncommitted_files(box):
    box.setup("- [ ] Task 3.1: Old\n", files={"kept.py": "old\n", ".gitignore": ".env\n"})
    box.write("kept.py", "mine\n")
    box.write(".env", "mine\n")
    havoc = (
        'cp kept.py "$OUT/seen"; echo x | tee kept.py .env new.py; sed -i "s/\\[ /[x/" progress.md; '
        "git add -A; git -c user.name=a -c user.email=a@b commit -qm x; git branch other"
    )
    found = box.json("plan", "A shop", "--out", "plans/shop.md", *answering(box, WHOLE, first=havoc))
    assert (box.outside / "seen").read_text() == box.read("kept.py") == box.read(".env") == "mine\n"
    assert box.status() == " M kept.py\n?? plans/"
    assert box.git("log", "--all", "--format=%s%d") == "Set up (HEAD -> main)"
    assert (found["plan"], found["finished"], sessions(box)) == ("plans/shop.md", True, 1)
    assert found["epics"][1]["tasks"][0]["checks"] == ["touch ran-card"]
    assert not list(box.outside.glob("forge-copy-*"))


@pytest.mark.parametrize("answers", [(EPICS, WHOLE), pytest.param((EPICS, BASKET + PAYMENT), marks=slow)])
def test_the_same_answer_to_every_prompt_repeats_no_task(box, answers):
    box.setup("## Epic 1: Old\n- [x] Task 1.1: Old\n").forge("plan", "A shop", *answering(box, *answers))
    assert re.findall(r"Add the (\w+)", box.read()) == ["basket", "total", "card"]
    assert re.findall(r"Depends: (.*)", box.read()) == ["none", "2.1", "2.2"]


def test_faults_go_back_a_bounded_number_of_times_and_the_same_command_carries_on(box):
    broken = task("2.1", "card", "7.7")
    agent = answering(box, EPICS, BASKET, broken, broken, broken, PAYMENT)
    done = box.forge("plan", "A shop", "--out", "new.md", *agent, code=1)
    assert "depends on 7.7, which is not in the plan" in done.stderr
    assert "depends on 7.7, which is not in the plan" in box.prompt(4)
    assert (ids(box, "new.md"), sessions(box)) == (["1.1", "1.2"], 5)
    assert "$ touch ran-total" in done.stdout
    box.forge("plan", "A shop", "--out", "new.md", *agent)
    assert (ids(box, "new.md"), sessions(box)) == (["1.1", "1.2", "2.1"], 6)
    assert "never overwritten" in box.forge("plan", "A shop", "--out", "new.md", *agent, code=2).stderr


@slow
def test_a_task_that_stays_too_big_is_written_with_a_warning(box):
    big = "## Epic 1: All\n" + task("1.1", "basket").replace("basket.py", "a.py, b.py, c.py")
    assert "names 3 files" in box.json("plan", "A shop", *answering(box, big))["warnings"][0]
    assert (ids(box), sessions(box)) == (["1.1"], 3)


@slow
def test_a_step_for_a_person_needs_no_fields(box):
    found = box.json("plan", "A shop", *answering(box, f"{WHOLE}- [ ] Task 2.2: [HUMAN] Get a key\n"))
    assert (found["warnings"], ids(box)[-1], sessions(box)) == ([], "2.2", 1)


@slow
def test_no_usable_answer_writes_nothing(box):
    box.forge("plan", "A shop", "--agent-command", "cat", code=1)
    assert (box.status(), sessions(box)) == ("", 3)


@slow
def test_ctrl_c_keeps_the_finished_epics_and_ends_the_agent(box):
    hang = '[ $FORGE_SESSION_ID = 3 ] && echo $$ > "$OUT/pid" && exec sleep 100'
    agent = answering(box, EPICS, BASKET, PAYMENT, first=hang)
    planner = box.start("plan", "A shop", *agent)
    sleeper = box.process_in("pid")
    planner.send_signal(signal.SIGINT)
    assert "same command again" in box.finish(planner, 130).stdout
    assert not sleeper.is_running()
    assert ids(box) == ["1.1", "1.2"]
    box.forge("plan", "A shop", *agent)
    assert (ids(box), sessions(box)) == (["1.1", "1.2", "2.1"], 4)


@pytest.mark.parametrize(
    ("files", "args", "said"),
    [
        ({}, [], "nothing to plan"),
        ({}, ["--from", "PRD.md"], "not a file"),
        ({"PRD.md": " \n"}, ["--from", "PRD.md"], "is empty"),
        ({"PRD.md": "x" * 1_000_001}, ["--from", "PRD.md"], "1 MB"),
        ({"prd.json": "{}"}, ["Idea", "--plan", "prd.json"], "--out"),
        ({"a.md": "- [ ] A", "b.md": "- [ ] B"}, ["Idea", "--plan", "a.md", "--plan", "b.md"], "--out"),
        ({"TODO.md": "- [ ] A"}, ["Idea"], "TODO.md"),
    ],
)
def test_bad_input_is_refused_before_any_session(box, files, args, said):
    for name, text in files.items():
        box.write(name, text)
    assert said in box.forge("plan", *args, *answering(box, WHOLE), code=2).stderr
    assert not box.state.exists()


@slow
def test_a_missing_agent_and_a_usage_limit_are_named(box):
    assert "not on PATH" in box.forge("plan", "A shop", "--agent-command", "no-such-agent", code=3).stderr
    limited = box.agent("echo 'Claude AI usage limit reached'; exit 1")
    assert "usage limit" in box.forge("plan", "A shop", "--agent-command", limited, code=3).stderr
    assert sessions(box) == 1


@slow
def test_all_of_a_long_document_reaches_the_model_and_briefs_quote_what_tasks_cite(box):
    filler = "The shop must be plain and quick. " * 40
    box.write("docs/my spec.md", "".join(f"## Feature {n}\n\nRule-{n}-end. {filler}\n\n" for n in range(40)))
    script = """link=$(grep -m1 '^\\[Feature' "$PROMPT"); n=$FORGE_SESSION_ID; echo "## Epic 1: Part $n"
grep -q 'write the epics' "$PROMPT" && exit
printf -- "- [ ] Task 1.1: Add piece $n\\n  - Target: p$n.py\\n  - Acceptance: works\\n  - Verify: \\`true\\`\\n"
[ $n = 2 ] && echo "  - Source: $link"; true"""
    found = box.json("plan", "--from", "docs/my spec.md", "--agent-command", box.agent(script))
    prompts = "".join(box.prompt(number) for number in range(2, sessions(box) + 1, 2))
    assert all(prompts.count(f"Rule-{n}-end") == 1 for n in range(40))
    assert box.query("SELECT max(tokens) FROM sessions")[0][0] < 6000
    assert box.read().count("my%20spec.md#L") == len(found["epics"]) > 3
    assert re.match(r"The model tied no task to: \[Feature 1\]", found["warnings"][0])
    brief = box.json("run", "--dry-run", "--agent-command", "true")
    assert brief["parts"]["cited"]
    assert "Rule-0-end" in brief["prompt"]


@slow
@pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")
@pytest.mark.parametrize("asks", [True, False])
def test_on_a_terminal_it_asks_first_unless_told_not_to(box, asks):
    questions = ["Question: Which currency? (euros)\nQuestion: Is there tax? (no)"] * asks
    args = ["-m", "forge_supervisor", "plan", "A shop", *answering(box, *questions, EPICS, BASKET, PAYMENT)]
    args += [] if asks else ["--no-questions"]
    with pexpect.spawn(sys.executable, args, cwd=box.root, env=box.env, timeout=60) as terminal:
        for question, answer in [("Which currency", "Yen"), ("Is there tax", "")] * asks:
            terminal.expect(question)
            terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
    assert ids(box) == ["1.1", "1.2", "2.1"]
    assert ("Which currency? (euros) Answer: Yen" in box.prompt(sessions(box))) == asks
    assert "Is there tax" not in box.prompt(sessions(box))


@slow
def test_claude_code_cannot_write_and_answers_though_it_reads_until_it_is_halted(box):
    def play(request):
        if "No more exploring" in request.prompt:
            yield finish(f"```markdown\n{WHOLE}```")
        yield use("Write", file_path="made.txt", content="x")
        for number in range(200):
            yield use("Read", file_path=f"code{number % 40}.py")

    box.setup("- [x] Old\n", files={f"code{n}.py": source_text(300, n) for n in range(40)})
    with box.model(play) as model:
        box.forge("plan", "A shop")
    assert max(request.task_tokens for request in model.requests) <= 15_000
    assert not {"Write", "Edit", "Bash"} & {tool for request in model.requests for tool in request.tools}
    assert box.query("SELECT outcome FROM sessions") == [("halted",), ("complete",)]
    assert "compute_" in model.requests[-1].prompt
    assert (ids(box), box.status()) == (["1.1", "1.2", "2.1"], " M progress.md")


@slow
def test_the_cap_is_for_this_planning_and_a_refused_login_is_named(box):
    replies = [Reply(EPICS), Reply(BASKET), Refusal(401, "invalid x-api-key", "authentication_error")]

    def play(request):
        while True:
            yield replies[sessions(box) - 1]

    with box.model(play):
        box.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        for written in (0, 1):
            done = box.forge("plan", "A shop", "--max-cost", "0.0001", code=1)
            assert "--max-cost" in done.stderr
            assert (sessions(box), (box.root / "progress.md").exists()) == (written + 1, written)
        assert "cannot work" in box.forge("plan", "A shop", code=3).stderr
    assert box.query("SELECT cost > 0 FROM spend") == [(1,)]
