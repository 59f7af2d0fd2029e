import re

import pytest

from forge_supervisor.rehearsal import Reply, finish, shell, use
from tests.support import DONE, ONE_TASK, WORK, eventually, source_text

pytestmark = pytest.mark.slow

FILES = {f"code{n}.py": source_text(900, n) for n in range(8)}
SPLITS = r"""grep -q 'split it into steps' "$PROMPT" && { printf 'Step: First half\nStep: Second half\n'; exit; }"""


def test_the_agent_can_note_discard_and_restore_from_its_shell(box):
    def play(request):
        helper = re.search(r"Run `(.+?)` with `note", request.prompt)[1]
        if "## Handoff" in request.prompt:
            yield shell(f"{helper} restore 1.1 20000-20001 | tee made")
            yield finish()
        yield shell("seq 1 40000")
        yield shell("echo NOISE | rev")
        yield shell(f"{helper} discard")
        yield shell(f"{helper} note 'The port is' $((5000 + 433))")
        yield Reply("Stopping.")

    with box.setup().model(play) as model:
        box.forge("run")
    assert "- The port is 5433" in model.requests[-1].prompt
    assert "ESION" not in model.requests[-1].prompt
    assert box.read("made") == "20000\n20001\n"
    assert ("live", "trim", "seq 1 40000") in box.query("SELECT stage, processor, what FROM savings")


def test_a_halted_session_hands_on_its_thoughts_its_failures_and_the_code_that_it_read(box):
    def play(request):
        helper = re.search(r"Run `(.+?)` with `note", request.prompt)[1]
        if "## Handoff" in request.prompt:
            yield use("Edit", file_path="code0.py", old_string="# line 520\n", new_string="# mended\n")
            yield finish()
        yield shell(
            f"{helper} note 'Decision: Use cents; pytest can wait.'", "echo 'no rule for tax' >&2; false"
        )
        yield use("Read", file_path="code0.py", offset=500, limit=40)
        yield Reply(
            calls=shell("sed -i 1,10d code0.py").calls, thinking="Well. " * 6000 + "The dead code can go."
        )

    with box.setup(files=FILES).model(play) as model:
        box.forge("run")
    opening = model.requests[3]
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert "The dead code can go." in opening.prompt
    assert "### Decisions\n- Use cents; pytest can wait." in opening.prompt
    assert "### Test status\n- Not run yet." in opening.prompt
    assert "```\nno rule for tax\n```" in opening.prompt
    assert "`code0.py`, lines 490-529 of 890" in opening.prompt
    assert opening.task_tokens <= 0.4 * 15_000
    assert "# mended" in box.read("code0.py")


def test_a_reread_is_a_pointer_and_a_protected_file_that_does_not_fit_hands_off(box):
    def play(request):
        yield use("Read", file_path="code0.py", limit=60)
        yield use("Read", file_path="code0.py", limit=80)
        yield use("Read", file_path="docs/spec.md")
        yield use("Read", file_path="docs/long.md")

    files = FILES | {"docs/spec.md": source_text(300), "docs/long.md": source_text(500)}
    with box.setup(files=files, max_sessions=1, pruning={"protected_paths": "docs/*.md"}).model(
        play
    ) as model:
        box.give_vocabulary()
        box.forge("run", code=1)
    _, _, reread, protected = model.requests
    assert re.findall(r"^(\d+)\t.*# line \1$", reread.latest, re.M) == list(map(str, range(61, 81)))
    assert "# line 300" in protected.latest
    assert box.events("session_ended")[0]["outcome"] == "halted"


@pytest.mark.parametrize("faithful", [True, False])
def test_an_overlong_handoff_is_summarised_unless_that_loses_facts(box, faithful):
    def play(request):
        if "summarise a handoff" in request.prompt:
            yield Reply("SHORT. Changed made. Use cents." if faithful else "SHORT. Changed made.")
        elif "## Handoff" in request.prompt:
            yield finish()
        yield shell("touch made")
        yield Reply(
            "Decision: Use cents.\n"
            + "".join(f"Next: Handle case {n} of the order total.\n" for n in range(12))
        )

    with box.setup(handoff={"budget": 200}).model(play) as model:
        box.forge("run")
    assert model.requests[2].tools == ()
    assert ("SHORT" in model.requests[3].prompt) == faithful
    assert "Use cents" in model.requests[3].prompt


def test_commands_run_around_a_handoff_and_other_packages_add_processors(box):
    box.write(
        "../site/mine.py",
        "from forge_supervisor.context.pipeline import Processor\nIT = Processor('mute', handoff=lambda m: [])",
    )
    box.write("../site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    box.write("../site/mine-1.dist-info/entry_points.txt", "[forge_supervisor.processors]\nmute = mine:IT\n")
    box.env["PYTHONPATH"] = str(box.outside / "site")
    around = {
        "before": 'cp "$FORGE_TRANSCRIPT" "$OUT/before"; false',
        "after": 'cp "$FORGE_CHECKPOINT" "$OUT/after"',
    }
    box.setup(agent=f"echo chatter; touch made; [ $FORGE_SESSION_ID = 1 ] || {DONE}", handoff=around).forge(
        "run"
    )
    assert "chatter" in box.read("../before")
    assert "- made" in box.read("../after")
    assert box.events("transcript_pruned")[0]["processor"] == "mute"


def test_a_task_that_keeps_hitting_the_ceiling_is_chunked_and_its_checks_still_gate_it(box):
    agent = f"""{SPLITS}
grep -q 'when it is done: First half' "$PROMPT" && {{ touch first; {DONE}; exit; }}
grep -q 'when it is done: Second half' "$PROMPT" && {{ touch second; {DONE}; exit; }}
grep -q 'test -e third. failed' "$PROMPT" && {{ touch third; {DONE}; exit; }}
yes"""
    box.setup(agent=agent, attempts=2, verify=["test -e third"]).forge("run")
    assert [event["kind"] for event in box.events("session_started")] == [
        "work",
        "work",
        "split",
        "work",
        "work",
        "work",
    ]
    (pivot,) = box.events("pivot")
    assert box.json("checkpoint", "show", pivot["checkpoint"])["steps"] == ["First half", "Second half"]
    assert box.read() == ONE_TASK.replace("[ ]", "[x]")


@pytest.mark.parametrize(
    ("splitter", "splits"),
    [(SPLITS, 2), ("""grep -q 'split it' "$PROMPT" && exec cat "$PROMPT" """, 1)],
    ids=["bounded", "unusable"],
)
def test_chunking_gives_up_in_the_end(box, splitter, splits):
    box.setup(ONE_TASK + "  - a\n  - b\n", f"{splitter}\nyes", attempts=1).forge("run", code=1)
    assert [event["kind"] for event in box.events("session_started")].count("split") == splits


def test_the_matrix_acts_by_itself(box):
    def play(request):
        if "split it into steps" in request.prompt:
            yield Reply("1. Look at A\n2. Look at B")
        elif "Look at" in request.prompt:
            yield shell("date +%N >> findings")
            yield finish()
        yield from (use("Read", file_path=f"code{n % 8}.py", limit=50, offset=n + 1) for n in range(40))

    with box.setup("- [ ] Task 1: Investigate the totals\n", files=FILES).model(play):
        box.forge("run")
    (pivot,) = box.events("pivot")
    assert (pivot["action"], pivot["result"], 0.7 <= pivot["share"] < 0.85) == (
        "chunk",
        "Split into 2 steps.",
        True,
    )


def test_pivot_recommends_and_acts_on_the_running_session(box):
    def play(request):
        if "## Handoff" in request.prompt:
            yield finish()
        yield shell("true")
        yield shell('touch made; while [ ! -e "$OUT/go" ]; do sleep 0.05; done; cat code0.py')
        yield Reply("Unreachable.")

    with box.setup(files=FILES, attempts=1).model(play):
        supervisor = box.start("run")
        eventually((box.root / "made").exists)
        assert "Recommended: continue" in box.forge("pivot").stdout
        for strategy in ("compress", "export", "spawn"):
            box.forge("pivot", strategy)
        exported = box.wait_for("pivot", action="export")["checkpoint"]
        (box.outside / "go").touch()
        box.finish(supervisor)
    assert [pivot["action"] for pivot in box.events("pivot")] == ["compress", "export", "spawn"]
    assert "Changed: made" in box.forge("checkpoint", "show", exported).stdout
    assert "No supervisor" in box.forge("pivot", code=2).stderr


def test_split_writes_subtasks_as_plain_text_or_changes_nothing(box):
    box.setup(agent="echo No idea").forge("split", "1", code=1)
    assert box.read() == ONE_TASK
    box.forge(
        "split", "1", "--agent-command", box.agent("echo 'Step: [x] Do A'; echo 'Step: Verify: `rm -rf x`'")
    )
    assert [(task["id"], task["state"]) for task in box.json("tasks")] == [("1.1", "open"), ("1.2", "open")]
    box.forge("run", "--agent-command", box.agent(WORK))
    assert not box.events("check_passed")
