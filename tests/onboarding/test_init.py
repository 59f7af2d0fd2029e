import os
import pty
import subprocess
import sys

import pytest
import yaml

from forge_supervisor.config import CONFIG_FILE
from forge_supervisor.onboarding.setup.config_file import set_key
from forge_supervisor.plan.discovery import STARTER
from tests.support import ONE_TASK, ROOT, TWO_TASKS, WORK


def init(box, *args, files=None):
    for name, text in (files or {}).items():
        box.write(name, text)
    return "\n".join(box.json("init", "--offline", *args)["steps"])


def settings(box):
    """Without `contain`, which depends on the machine."""
    written = yaml.safe_load(box.read(CONFIG_FILE)) or {}
    return {key: value for key, value in written.items() if key != "contain"}


def test_with_no_plan_a_starter_is_written_and_then_kept(box):
    init(box, "--no-check", files={"Cargo.toml": ""})
    assert "`cargo test`" in box.forge("run", "--dry-run").stdout
    assert settings(box) == {"verify": ["cargo test"]}
    init(box, files={"progress.md": ONE_TASK, CONFIG_FILE: "attempts: 1\n"})
    assert (box.read(), box.read(CONFIG_FILE)) == (ONE_TASK, "attempts: 1\n")


def test_the_plan_that_is_there_is_the_one_that_runs(box):
    said = init(box, files={"docs/plans/#1: tea.md": TWO_TASKS})
    assert "2 of 2 tasks open" in said
    assert not (box.root / "progress.md").exists()
    assert len(box.json("tasks")) == 2


@pytest.mark.parametrize(
    ("sample", "place"),
    [
        ("taskmaster-tasks.json", ".taskmaster/tasks/tasks.json"),
        ("feature_list.json", "feature_list.json"),
        ("ralphy-tasks.yaml", "tasks.yaml"),
        ("sprint-status.yaml", "docs/sprint-artifacts/sprint-status.yaml"),
    ],
)
def test_a_list_of_records_is_found(box, sample, place):
    init(box, files={place: (ROOT / "tests/plan/field_records" / sample).read_bytes()})
    assert settings(box) == {"plan": place}


def test_a_folder_is_one_plan_and_its_missing_program_is_named(box):
    task = "---\nid: task-{0}\ntitle: Brew {0}\nstatus: To Do\ncreated_date: '2025-01-01'\n---\n"
    said = init(box, files={f"backlog/tasks/task-{n} - Brew.md": task.format(n) for n in (1, 2)})
    assert settings(box) == {"plan": "backlog"}
    assert "It cannot run yet" in said


def test_many_small_subtasks_are_taken_together(box):
    parent = "- [ ] Task {0}: Part {0}\n  - [ ] {0}.1 Name it\n  - [ ] {0}.2 Add it\n  - [ ] {0}.3 Test it\n"
    init(box, files={"TODO.md": "".join(map(parent.format, (1, 2, 3)))})
    assert settings(box) == {"plan": "TODO.md", "unit": "auto"}
    assert len(box.json("tasks")) == 3


def test_rivals_are_listed_and_one_can_be_named(box):
    said = init(box, files={"specs/a/tasks.md": ONE_TASK, "specs/b/tasks.md": TWO_TASKS})
    assert "2. specs/b/tasks.md (2 of 2 tasks open)" in said
    assert (settings(box), (box.root / "progress.md").exists()) == ({}, False)
    box.forge("-C", "specs", "init", "--offline", "--plan", "b/tasks.md")
    assert settings(box) == {"plan": "specs/b/tasks.md"}
    assert "--plan 'specs/*/tasks.md'" in said
    assert "3 of 3 tasks open" in init(box, "--plan", "specs/*/tasks.md")
    init(box, "--plan", "specs/b/tasks.md", "--plan", "specs/a/tasks.md")
    assert settings(box) == {"plan": ["specs/b/tasks.md", "specs/a/tasks.md"]}


def test_a_terminal_is_asked_which(box):
    box.write("PLAN.md", ONE_TASK)
    box.write("TODO.md", ONE_TASK)
    ours, theirs = pty.openpty()
    os.write(ours, b"7\n2\n")
    command = [sys.executable, "-m", "forge_supervisor", "init", "--offline"]
    subprocess.run(command, cwd=box.root, env=box.env, stdin=theirs, stdout=theirs, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert settings(box) == {"plan": "TODO.md"}


def test_a_plan_that_is_refused_is_explained_and_not_hidden(box):
    said = init(box, files={"prd.json": '{"userStories":\n[oops]}'})
    assert "prd.json may be a plan, but is refused" in said
    assert "line 2" in said
    assert not (box.root / "progress.md").exists()


def test_naming_a_plan_that_is_not_there_writes_nothing(box):
    assert "does not exist" in box.forge("init", "--offline", "--plan", "nowhere.md", code=2).stderr
    assert box.status() == ""


def test_an_earlier_starter_gives_way_to_the_real_plan(box):
    old = "# Mine\n# plan: progress.md\nattempts: 1\n"
    said = init(box, files={"progress.md": STARTER, CONFIG_FILE: old, "TODO.md": TWO_TASKS})
    assert "You may delete it" in said
    assert box.read(CONFIG_FILE) == old.replace("attempts", "plan: TODO.md\nattempts")
    assert box.read() == STARTER


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b"\nplan: b.md"),
        (b"\xef\xbb\xbfjobs: 2\r\n", b"\xef\xbb\xbfjobs: 2\r\nplan: b.md\r\n"),
        (b"plan:\n- a.md # why\njobs: 2", b"# plan:\n# - a.md # why\nplan: b.md\njobs: 2"),
        (b"{jobs: 2}\n", b"{jobs: 2}\n"),
    ],
)
def test_setting_a_key_loses_nothing(box, before, after):
    path = box.write(CONFIG_FILE, before)
    assert set_key(path, "plan", "b.md") == (before != after)
    assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("true", "It passes."),
        ("echo wrong sum; false", "It fails (exit 1): wrong sum"),
        ("no-such-program", "perhaps with `make deps`"),
        ("echo 'all:;no-such-program' | make -f -", "It cannot run (exit 2)"),
        ("touch junk.log", "The checks changed junk.log"),
        ("sleep 60", "raise `timeouts.check`"),
    ],
)
def test_the_check_is_run_once_and_judged(box, command, expected):
    limit = "1s" if "sleep" in command else "1m"
    box.setup(verify=[command], worktree={"setup": "make deps"}, timeouts={"check": limit})
    assert expected in init(box)


def test_only_the_lint_that_passes_becomes_a_check(box):
    init(box, files={"Makefile": "test:\n\techo >> $$OUT/ran\nlint:\n\tfalse\ntypecheck:\n\ttrue\n"})
    assert settings(box)["verify"] == ["make test", "make typecheck"]
    assert "#  - make lint" in box.read(CONFIG_FILE)
    assert (box.outside / "ran").read_text() == "\n"


def test_no_check_runs_nothing(box):
    init(box, "--no-check", files={"Makefile": "test:\n\ttouch ran\nlint:\n\ttouch ran\n"})
    assert not (box.root / "ran").exists()


def test_a_tasks_program_that_a_worktree_lacks_is_put_down_to_its_setup(box):
    box.write("deps/tool", "#!/bin/sh\n", executable=True)
    box.setup(ONE_TASK + "  - Verify: `./deps/tool`\n", WORK, {".gitignore": "deps\n"})
    done = box.forge("run", "--worktree", code=1)
    assert "`worktree.setup`, which is not set" in done.stdout + done.stderr
