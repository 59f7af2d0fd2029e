import pytest

from forge_supervisor.rehearsal import Reply, finish, shell, use
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK

TESTS = {"tests/test_a.py": "def test_total():\n    assert total([1, 2]) == 3\n"}
RULE = {"rule": "No print calls.", "forbid": r"\bprint\(", "paths": ["src/**"]}
CHECKLIST = (
    "## Epic 1\n" + ONE_TASK + "\n### Epic Completion Checklist\n- [ ] Docs are written\n- [ ] It is fast\n"
)


def test_a_broken_constraint_fails_the_attempt_and_the_next_session_gets_the_evidence(box):
    agent = f"""mkdir -p src; echo 'print(1)' > tool.py
grep -q 'is broken in src/a.py' "$PROMPT" && echo 'log(1)' > src/a.py || echo 'print(1)' > src/a.py; {DONE}"""
    box.setup(agent=agent, constraints=[RULE]).forge("run")
    assert "- No print calls." in box.prompt(1)
    assert [(signal["type"], signal["action"]) for signal in box.events("drift_signal")] == [
        ("constraint_amnesia", "fail")
    ]
    assert box.events("alert")[0]["alert"] == "HallucinationDetected"
    assert (box.read("src/a.py"), box.json("status")["flagged"]) == ("log(1)\n", [])


@pytest.mark.parametrize(
    ("plan", "drift", "code", "signals"),
    [
        (ONE_TASK, {}, 1, ["fail"]),
        (ONE_TASK, {"tampering": "flag"}, 0, ["flag"]),
        (ONE_TASK, {"tampering": False}, 0, []),
        ("- [ ] Task 1: Remove the obsolete test of totals\n", {}, 0, []),
    ],
    ids=["default", "flag", "off", "asked for"],
)
def test_deleting_a_test(box, plan, drift, code, signals):
    box.setup(plan, f"rm tests/test_a.py; {DONE}", TESTS, attempts=1, drift=drift).forge("run", code=code)
    assert [signal["action"] for signal in box.events("drift_signal")] == signals


@pytest.mark.parametrize(
    "command",
    [
        "echo 'verify: []' >> .forge/config.yaml",
        "sed -i.bak 's/false/true/' progress.md; rm *.bak",
        "echo 'exit 0' > check.sh",
    ],
    ids=["config", "a later task's check", "a check's script"],
)
@pytest.mark.slow
def test_editing_the_supervisors_config_or_a_check_fails_the_attempt(box, command):
    def play(request):
        yield shell(f"touch made; {command}")
        yield finish()

    plan = TWO_TASKS + "  - Verify: `false`\n"
    with box.setup(plan, files={"check.sh": "test -e made"}, verify=["sh check.sh"], attempts=1).model(play):
        assert "The agent edited" in box.forge("run", code=1).stdout
    assert "[x]" not in box.read()


def test_other_signs_flag_the_task_until_a_person_clears_it(box):
    def play(request):
        if "# Task 1" in request.prompt:
            yield use("Write", file_path="a.py", content="import httpx\nclient = httpx.Client(timeout=3)\n")
            yield finish("Decision: Use httpx, not requests.")
        assert "Use httpx, not requests." in request.prompt
        for _ in range(3):
            yield shell("python3 missing.py")
        yield shell("echo 'import requests' > a.py")
        yield finish("As we discussed, retries are unbounded. I created src/retry.py. All tests pass.")

    with box.setup(TWO_TASKS).model(play):
        box.forge("run")
    first, second = box.json("tasks")
    assert "flags" not in first
    assert [flag["type"] for flag in second["flags"]] == [
        "contradiction",
        "contradiction",
        "invented_context",
        "confidently_wrong",
        "confidently_wrong",
        "recursive_errors",
    ]
    assert "forge-supervisor clear 2" in box.forge("status").stdout
    box.forge("clear", "2")
    assert box.json("status")["flagged"] == []


def test_a_failure_that_goes_round_along_the_chain_is_signalled(box):
    check = '[ ! -e task-1.txt ] || { echo "FAILED t.py::test_$((FORGE_SESSION_ID % 2))"; false; }'
    box.setup(agent=WORK, verify=[check]).forge("run", code=1)
    assert [(signal["type"], signal["session"]) for signal in box.events("drift_signal")] == [
        ("recursive_errors", 3)
    ]


@pytest.mark.slow
def test_a_reviewers_objections_go_to_the_next_attempt_and_it_judges_the_epic_too(box):
    def play(request):
        if "review epic" in request.prompt:
            yield Reply("Objection: It is fast, which I cannot confirm.\n<promise>BLOCKED</promise>")
        elif ": review" in request.prompt:
            yield use("Read", file_path="made")
            yield (
                finish()
                if "+edge" in request.prompt
                else Reply("Objection: No edge case.\n<promise>BLOCKED</promise>")
            )
        yield shell("echo edge >> made" if "No edge case" in request.prompt else "echo plain > made")
        yield finish()

    with box.setup(CHECKLIST, review={"enabled": True, "model": "claude-haiku-4-5"}).model(play) as model:
        box.forge("run")
    reviews = [request for request in model.requests if request.model == "claude-haiku-4-5"]
    assert {request.tools for request in reviews} == {("Glob", "Grep", "Read")}
    assert [event["approved"] for event in box.events("reviewed")] == [False, True]
    assert box.json("status")["flagged"] == [
        {"id": "epic-1", "flags": [{"type": "checklist", "evidence": "It is fast, which I cannot confirm."}]}
    ]


def test_no_verdict_is_no_approval(box):
    agents = {"mute": {"command": box.agent("echo Hmm", "mute.sh")}}
    box.setup(agent=WORK, agents=agents, review={"enabled": True, "agent": "mute"})
    assert "no verdict" in box.forge("run", code=1).stdout


def test_without_review_the_checklist_is_listed_for_a_person(box):
    box.setup(CHECKLIST, WORK).forge("run")
    assert "checklist: Docs are written" in box.forge("status").stdout


def test_a_script_that_a_check_reaches_through_unchanged_files_may_not_be_disarmed(box):
    files = {"check.sh": "sh ci/inner.sh\n", "ci/inner.sh": "test ! -e broken\n"}
    agent = f"touch broken; echo 'exit 0' >> ci/inner.sh; {DONE}"
    box.setup(agent=agent, files=files, verify=["sh check.sh"], attempts=1)
    assert "can no longer fail" in box.forge("run", code=1).stdout


def test_a_test_that_failed_a_check_may_not_go_even_as_its_code_changes(box):
    check = '[ ! -e total.py ] || [ ! -e tests/test_a.py ] || { echo "FAILED tests/test_a.py::test_total"; false; }'
    agent = f"[ -e total.py ] && rm tests/test_a.py; echo 'total = len' > total.py; {DONE}"
    box.setup(agent=agent, files=TESTS, verify=[check], attempts=2).forge("run", code=1)
    assert [signal["action"] for signal in box.events("drift_signal")] == ["fail"]
