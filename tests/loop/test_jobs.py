from pathlib import Path

import pytest

from forge_supervisor import plan as plans
from forge_supervisor.loop.queue import line_up
from forge_supervisor.rehearsal import finish, use
from forge_supervisor.store import TaskRow
from tests.support import DONE, ONE_TASK, WORK, eventually

pytestmark = pytest.mark.slow

PAIR = "- [ ] T001 [P] One\n- [ ] T002 [P] Two\n"
LINES = "".join(f"line {n}\n" for n in range(20))
# Neither goes on until both have started, so these pass only if the two really overlap.
MEET = 'touch "$OUT/met-$FORGE_TASK_ID"; until [ -e "$OUT/met-T001" ] && [ -e "$OUT/met-T002" ]; do sleep 0.02; done'


@pytest.mark.parametrize(
    ("text", "options", "ready"),
    [
        ("- [ ] T001 A\n- [x] T002 B\n- [ ] T003 C\n", {}, "T001"),
        (PAIR + "- [ ] T003 After\n", {}, "T001 T002"),
        (PAIR + "- [ ] T003 After\n", {"running": ["T001"]}, "T002"),
        ("## A\n- [ ] T001 [P] One\n## B\n- [ ] T002 [P] Two\n", {}, "T001"),
        (
            "- [ ] T001 [P] Add x in src/a.py\n- [ ] T002 [P] Add y in src/a.py\n- [ ] T003 [P] Add z in src/b.py\n",
            {},
            "T001 T003",
        ),
        ("- [ ] T001 A\n  - Depends: T002\n- [ ] T002 B\n", {}, "T002"),
        ("- [ ] T001 A\n  - Depends: T002\n- [ ] T002 B\n  - Depends: T001\n", {}, ""),
        (
            "## Epic 1\n- [ ] T001 A\n## Epic 2\n**Dependencies:** none\n\n- [ ] T002 B\n- [ ] T003 C\n",
            {},
            "T001 T002",
        ),
        ("## Epic 1\n- [ ] T001 A\n## Epic 2\n- [ ] T002 B\n", {"epic": "2"}, "T002"),
        ("## Epic 1\n- [ ] T001 A\n## Epic 2\n- [ ] T002 B\n  - Depends: T001\n", {"epic": "2"}, ""),
        (PAIR, {"blocked": True}, ""),
        (
            "- [ ] T001 A\n- [ ] T002 B\n  - Depends: T001\n- [ ] T003 C\n- [ ] T004 D\n",
            {"blocked": True, "keep_going": True},
            "T003",
        ),
    ],
)
def test_which_tasks_may_start(text, options, ready):
    plan = plans.parse(text.encode(), Path("/nowhere/progress.md"), Path("/nowhere"))
    rows = (
        [TaskRow("", "T001", "blocked", "", None, plan.tasks[0].fingerprint)]
        if options.get("blocked")
        else []
    )
    queue = line_up(
        plan,
        options.get("epic"),
        rows,
        keep_going=options.get("keep_going", False),
        running=options.get("running", ()),
    )
    assert [task.id for task in queue.ready] == ready.split()


def test_tasks_overlap_in_prepared_worktrees_that_are_reused_and_then_gone(box):
    agent = f"""{MEET}; [ "$(cat .env ready)" = "$(printf 'key\\nyes')" ] || exit 1
[ $FORGE_TASK_ID != T003 ] || cat task-T001.txt task-T002.txt || exit 1; echo junk >> progress.md; {WORK}"""
    worktree = {"setup": 'echo yes > ready; pwd >> "$OUT/setups"', "copy_files": [".env"]}
    box.setup(
        PAIR + "- [ ] T003 After\n",
        agent,
        {".gitignore": ".env\n", ".env": "key\n"},
        worktree=worktree,
        attempts=1,
    )
    box.forge("run", "--jobs", "4")
    assert (box.read(), box.status()) == ((PAIR + "- [ ] T003 After\n").replace("[ ]", "[x]"), "")
    assert box.committed() == ["progress.md", "task-T003.txt"]
    folders = box.read("../setups").split()
    assert len(folders) == 2
    assert not any(Path(folder).exists() for folder in folders)
    assert (
        len(box.git("worktree", "list").splitlines()),
        box.git("for-each-ref", "refs/forge/worktrees"),
    ) == (1, "")


def test_a_conflict_goes_to_a_fresh_session_with_the_facts(box):
    agent = f"{MEET}; echo $FORGE_TASK_ID >> shared; echo own > $FORGE_TASK_ID; {DONE}"
    box.setup(PAIR, agent, {"shared": "start\n"}, attempts=1).forge("run", "--jobs", "2")
    assert sorted(box.read("shared").split()) == ["T001", "T002", "start"]
    assert "changes to shared conflicted" in box.prompt(3)
    assert "before a conflict" in box.json("checkpoint", "list")[0]["reason"]


def test_a_check_that_fails_only_after_the_merge_goes_to_a_fresh_session(box):
    agent = f"""{MEET}; touch $FORGE_TASK_ID; grep -q 'but not merged with: T00' "$PROMPT" && touch peace; {DONE}"""
    check = "[ ! -e T001 ] || [ ! -e T002 ] || [ -e peace ]"
    box.setup(PAIR, agent, verify=[check], attempts=1).forge("run", "--jobs", "2")
    assert "peace" in box.committed()


@pytest.mark.parametrize(("line", "code"), [("line 1", 0), ("line 18", 1)])
def test_the_user_can_keep_editing_and_is_never_overwritten(box, line, code):
    agent = f"""touch "$OUT/started"; until [ -e "$OUT/go" ]; do sleep 0.02; done
sed -i.bak 's/^line 18$/task/' shared; rm shared.bak; {DONE}"""
    supervisor = box.setup(agent=agent, files={"shared": LINES}).start("run", "--worktree")
    eventually((box.outside / "started").exists)
    mine = LINES.replace(f"{line}\n", "mine\n")
    box.write("shared", mine)
    box.write("notes", "mine")
    (box.outside / "go").touch()
    box.finish(supervisor, code)
    assert box.read("shared") == mine.replace("line 18", "task")
    assert box.status() == " M shared\n?? notes"
    assert "mine" not in box.git("show", "HEAD:shared")


def test_a_refused_commit_leaves_the_users_checkout_as_it_was(box):
    box.setup(agent=f"rm old; {WORK}", files={"old": "old\n"}, attempts=1).hook(
        "pre-commit", "[ ! -e task-1.txt ]"
    )
    assert "Its work is in checkpoint" in box.forge("run", "--worktree", code=1).stdout
    assert (box.status(), box.read()) == ("", ONE_TASK)


def test_work_left_in_place_moves_into_a_worktree(box):
    box.setup(
        agent=f"echo $FORGE_SESSION_ID >> made; [ $FORGE_SESSION_ID = 1 ] || {DONE}", max_sessions=1
    ).forge("run", code=1)
    box.forge("retry", "1")
    box.forge("run", "--worktree")
    assert (box.git("show", "HEAD:made"), box.status()) == ("1\n2", "")


def test_status_pivot_and_stop_reach_every_session(box):
    supervisor = box.setup(PAIR, f"touch half; {MEET}; sleep 600").start("run", "--jobs", "2")
    eventually(lambda: len(list(box.outside.glob("met-*"))) == 2)
    assert sorted(session["task"] for session in box.json("status")["sessions"]) == ["T001", "T002"]
    assert len(box.json("pivot")["sessions"]) == 2
    box.forge("stop")
    box.finish(supervisor, 143)
    assert sorted((c["task"], c["files_changed"]) for c in box.json("checkpoint", "list")) == [
        ("T001", ["half"]),
        ("T002", ["half"]),
    ]


def test_one_jobs_fatal_fault_ends_the_others_with_a_checkpoint(box):
    agent = f"touch half; {MEET}; [ $FORGE_TASK_ID = T001 ] && sleep 600; echo 'Not logged in'; exit 1"
    box.setup(PAIR, agent).forge("run", "--jobs", "2", code=3)
    assert {checkpoint["task"] for checkpoint in box.json("checkpoint", "list")} == {"T001", "T002"}


def test_the_real_agent_can_write_in_a_worktree(box):
    def play(request):
        yield use("Write", file_path=request.prompt.split()[2], content="made")
        yield finish()

    with box.setup(PAIR, attempts=1).model(play):
        box.forge("run", "--jobs", "2")
    assert box.read("T001") == box.read("T002") == "made"


@pytest.mark.parametrize(
    ("mine", "made"), [("out/data.db", "touch out"), ("out", "mkdir out; touch out/new")]
)
def test_landing_never_replaces_the_users_ignored_data(box, mine, made):
    box.setup(agent=f"{made}; : > .gitignore; {DONE}", files={".gitignore": "out\n", mine: "precious"})
    box.forge("run", "--worktree", code=1)
    assert box.read(mine) == "precious"
