import json

import pytest

from tests.support import DONE, eventually, kill_with_children

PLAN = "# Plan\n\n- [ ] 1. Write one\n- [ ] 2. Write two\n"
EPICS = "## Epic 1: A\n\n- [ ] 1.1 Write one\n\n## Epic 2: B\n\n- [ ] 2.1 Write two\n"
WRITE = f'echo "$FORGE_TASK_ID" > "file-$FORGE_TASK_ID"; {DONE}'
WAITS = f'touch "$OUT/began"; until [ -e "$OUT/go" ]; do sleep 0.05; done; {WRITE}'
RUN = ("run", "--branch", "work")
slow = pytest.mark.slow


def files(box, branch="work"):
    return [name for name in box.git("ls-tree", "--name-only", branch).split() if name.startswith("file-")]


def plan_on(box, branch="work"):
    return box.git("show", f"{branch}:progress.md") + "\n"


def states(box, *args):
    return {task["id"]: task["state"] for task in box.json("tasks", *args)}


def begun(box, *args):
    process = box.start(*args)
    eventually((box.outside / "began").exists)
    return process


def test_tasks_land_on_the_branch_and_the_checkout_stays_as_it_is(box):
    box.setup(PLAN, WRITE, files={"mine": "old\n"})
    box.write("mine", "staged\n")
    box.git("add", "mine")
    before = box.git("rev-parse", "HEAD"), box.status(), box.git("worktree", "list")
    box.forge(*RUN, "--max-tasks", "1")
    assert states(box) == states(box, "--branch", "work") == {"1": "done", "2": "open"}
    assert states(box, "--branch", "main") == {"1": "open", "2": "open"}
    box.write("progress.md", PLAN + "- [ ] 3. Write three\n")
    assert states(box)["3"] == "open"
    box.forge(*RUN)
    assert files(box) == ["file-1", "file-2", "file-3"]
    assert plan_on(box) == box.read().replace("[ ]", "[x]")
    box.write("progress.md", PLAN)
    assert before == (box.git("rev-parse", "HEAD"), box.status(), box.git("worktree", "list"))
    assert "file-1" in box.forge("show", "1", "--diff").stdout
    assert "forge/branches" not in box.prompt(1)
    assert not list(box.root.glob(".git/forge/branches/*"))


@pytest.mark.parametrize("name", ["a..b", "HEAD", "main/x", "{{ nothing }}"])
def test_an_unusable_name_is_refused(box, name):
    box.setup(PLAN, WRITE).forge("run", "--branch", name, code=2)
    assert not (box.root / ".git/forge").exists()


@slow
def test_the_user_edits_commits_and_switches_meanwhile(box):
    box.setup(PLAN, WAITS)
    process = begun(box, *RUN, "--jobs", "2")
    box.git("switch", "-qc", "mine")
    box.write("progress.md", PLAN + "- [ ] 3. Write three\n")
    box.write("other", "x")
    box.commit("Mine")
    (box.outside / "go").touch()
    box.finish(process)
    assert files(box) == ["file-1", "file-2", "file-3"]
    assert "Mine" not in box.git("log", "work") and not box.status()


@slow
def test_an_untracked_plan_a_squash_and_a_removal(box):
    box.setup(PLAN, WRITE)
    box.git("rm", "-q", "--cached", "progress.md")
    box.git("commit", "-qm", "Untrack")
    box.forge(*RUN, "--max-tasks", "1")
    assert box.read() == PLAN
    (box.root / "progress.md").unlink()
    box.git("merge", "-q", "--squash", "work")
    box.commit("Squashed")
    box.write("progress.md", box.read().replace("- [ ] 2. Write two\n", "- [ ] 3. Something else\n"))
    box.forge(*RUN)
    assert files(box) == ["file-1", "file-3"]
    assert plan_on(box) == "# Plan\n\n- [x] 1. Write one\n- [x] 3. Something else\n"


@slow
def test_a_branch_is_never_moved_under_a_checkout(box):
    box.setup(PLAN, WAITS).git("branch", "work")
    process = begun(box, *RUN)
    box.git("switch", "-q", "work")
    (box.outside / "go").touch()
    assert "is checked out" in box.finish(process, code=2).stderr
    assert not files(box) and not box.status()
    box.forge(*RUN)
    assert files(box) == ["file-1", "file-2"] and (box.root / "file-2").exists()
    assert len(box.events("session_started")) == 2


@slow
def test_each_epic_has_its_branch(box):
    box.setup("- [ ] 0. Write nought\n\n" + EPICS, WRITE, commit={"branch": "forge/{{ epic }}"})
    box.forge("run")
    assert [files(box, f"forge/{name}") for name in ("tasks", 1, 2)] == [
        ["file-0"],
        ["file-1.1"],
        ["file-2.1"],
    ]
    assert set(states(box).values()) == {"done"}
    assert "file-2.1" in box.forge("show", "2.1", "--diff").stdout
    box.forge("undo", "2.1")
    assert states(box) == {"0": "done", "1.1": "done", "2.1": "open"}
    box.git("merge", "-q", "forge/1")
    box.forge("run")
    assert files(box, "forge/2") == ["file-2.1"] and "[ ] 1.1" in plan_on(box, "forge/2")


@slow
def test_done_undo_and_hooks(box):
    setup = {"setup": "touch .ready", "copy_files": [".env"]}
    box.setup(PLAN, WRITE, files={".gitignore": ".ready\n.env\n.hooks\n"}, worktree=setup)
    box.write(".env", "")
    box.write(".hooks/pre-commit", '#!/bin/sh\ntest -e .ready -a -e .env && echo >> "$OUT/hooked"', True)
    box.git("config", "core.hooksPath", ".hooks")
    box.forge(*RUN, "--max-tasks", "1")
    assert (box.outside / "hooked").read_text() == "\n"
    box.forge("done", "2")
    box.forge("undo", "1")
    assert plan_on(box) == PLAN.replace("[ ] 2", "[x] 2") and not files(box)
    assert box.read() == PLAN and not box.status()


@slow
def test_serve_picks_up_tasks_and_takes_commands(box):
    box.setup(PLAN, WRITE, settle=0)
    process = box.start("serve", "--land-on", "work")
    box.wait_for("idle")
    box.write("progress.md", PLAN + "- [ ] 3. Write three\n")
    box.wait_for("task_done", 3)
    box.forge("undo", "3")
    box.wait_for("task_done", 4)
    box.forge("stop")
    box.finish(process)
    assert files(box) == ["file-1", "file-2", "file-3"]
    unit = box.forge("service", "print", "--branch", "work", "--manager", "systemd").stdout
    assert "--land-on" in unit and "--branch" not in unit


@slow
@pytest.mark.parametrize("switch", [False, True])
@pytest.mark.parametrize("hook", ["pre-commit", "post-commit", "reference-transaction"])
def test_a_kill_while_landing_loses_and_repeats_nothing(box, hook, switch):
    box.setup(PLAN, WRITE)
    wanted = '[ "$1" = committed ] && grep -q refs/heads/work' if hook.startswith("ref") else "true"
    box.hook(hook, f'if {wanted} && mkdir "$OUT/began" 2>/dev/null; then sleep 60; fi')
    process = begun(box, *RUN)
    kill_with_children(process)
    if switch:
        box.git("switch", "-q", *(["work"] if hook.startswith("ref") else ["-c", "work"]))
    box.forge(*RUN)
    assert box.git("rev-list", "--count", "main..work") == "2"
    assert plan_on(box) == PLAN.replace("[ ]", "[x]") and not box.status()
    assert len(box.events("session_started")) == 2


@slow
def test_a_prd_suggests_its_branch_and_takes_new_stories(box):
    def prd(*ids):
        stories = [{"id": each, "title": f"Write {each}", "passes": False} for each in ids]
        return json.dumps({"branchName": "ralph/x", "userStories": stories}, indent=2)

    box.setup(PLAN, WRITE, files={"prd.json": prd("A", "B")})
    assert "--branch ralph/x" in box.forge("lint", "--plan", "prd.json").stdout
    box.forge(*RUN, "--plan", "prd.json")
    box.write("prd.json", prd("C", "A", "B", "D"))
    box.forge(*RUN, "--plan", "prd.json")
    assert files(box) == ["file-A", "file-B", "file-C", "file-D"]
    assert len(box.events("session_started")) == 4


@slow
def test_a_question_is_answered_and_memory_is_the_branchs(box):
    asks = "echo '<promise>BLOCKED: Which colour?</promise>'"
    box.setup(
        PLAN,
        f'if grep -q Teal "$PROMPT" || [ $FORGE_TASK_ID = 2 ]; then echo "Decision: Use teal."; {WRITE}; else {asks}; fi',
    )
    box.forge(*RUN, code=1)
    box.forge("answer", "1", "Teal")
    assert "Teal" in box.forge(*RUN, "--dry-run").stdout
    box.forge(*RUN)
    assert "Use teal" in box.forge("memory", "list").stdout
    assert "Use teal" not in box.forge("memory", "list", "--branch", "main").stdout
    assert "2 done" in box.forge("status").stdout + box.forge("report").stdout
    assert "progress.md on " in box.forge("status").stdout
