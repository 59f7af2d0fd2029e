import json
import shutil

import pytest

from tests.support import ONE_TASK, TWO_TASKS, WORK, eventually


@pytest.mark.parametrize(
    ("files", "arguments", "code", "says"),
    [
        ({}, [], 2, "forge-supervisor init"),
        ({"progress.md": "Only prose.\n"}, [], 2, "task"),
        ({"progress.md": "## Epic 4\n" + ONE_TASK}, ["epic-9"], 2, "Its epics are 4"),
        ({"progress.md": ONE_TASK}, [], 3, "`claude` is not on PATH"),
        ({"progress.md": ONE_TASK}, ["--agent-command", "./nothing"], 3, "./nothing"),
        ({"progress.md": ONE_TASK}, ["--agent-command", "'open"], 2, "--agent-command"),
        ({"progress.md": ONE_TASK}, ["--agent", "nobody"], 2, "nobody"),
        ({"progress.md": ONE_TASK}, ["--ceiling", "lots"], 2, "--ceiling"),
        ({"progress.md": ONE_TASK, ".forge/config.yaml": "atempts: 2"}, [], 2, "Did you mean `attempts`"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(box, files, arguments, code, says):
    for name, text in files.items():
        box.write(name, text)
    box.env["PATH"] = str(box.home / "bin")
    (box.home / "bin/git").symlink_to(shutil.which("git"))
    before = sorted(box.root.rglob("*"))
    done = box.forge("run", *arguments, code=code)
    assert says in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert sorted(box.root.rglob("*")) == before


def test_outside_a_repository_it_says_so(box):
    box.env["GIT_CEILING_DIRECTORIES"] = str(box.outside)
    assert "git init" in box.forge("-C", str(box.home), "run", code=2).stderr


def test_dry_run_shows_the_prompt_its_size_and_the_command_and_changes_nothing(box):
    shown = box.setup(TWO_TASKS, verify=["make test"]).forge("run", "--dry-run", "--model", "opus").stdout
    assert all(
        text in shown
        for text in ("Make the thing", "`make test`", "Nobody can answer", "Prompt: about", "--model opus")
    )
    assert "other thing" not in shown
    assert not box.state.exists()


def test_a_template_with_an_unknown_name_is_refused(box):
    box.setup(files={".forge/prompts/task.md": "{{ tsak }}"})
    assert ".forge/prompts/task.md: 'tsak' is undefined" in box.forge("run", "--dry-run", code=2).stderr


def test_tasks_lists_the_runnable_units(box):
    box.setup("## Epic 2\n- [ ] 1. Parent\n  - [x] 1.1 Old\n  - [ ]* 1.2 Extra\n  - [ ] 1.3 New\n")
    assert box.json("tasks") == [
        {"id": "1.1", "title": "Old", "epic": "2", "state": "done", "line": 3},
        {"id": "1.2", "title": "Extra", "epic": "2", "state": "skipped", "line": 4},
        {"id": "1.3", "title": "New", "epic": "2", "state": "open", "line": 5},
    ]


def test_lint_says_what_runs_and_what_is_passed_over(box):
    said = box.setup(ONE_TASK + "- [?] Odd\n").forge("lint").stdout
    assert "1 task will run" in said
    assert "progress.md:2:" in said


def test_logs_filters_and_follows(box):
    box.setup(TWO_TASKS, WORK).forge("run", "--max-tasks", "1")
    path = box.outside / "followed"
    with path.open("w") as output:
        box.start("logs", "-f", "--json", "--event", "task_done", stdout=output)
    eventually(path.read_text)
    box.forge("run")
    eventually(lambda: path.read_text().count("\n") == 2)
    assert [json.loads(line)["task"] for line in path.read_text().splitlines()] == ["1", "2"]
    assert "[1" not in box.forge("logs", "--task", "2").stdout
    assert "task_done" not in box.forge("logs", "--level", "warning").stdout


def test_status_loads_neither_the_loop_nor_a_heavy_library(box):
    box.setup()
    box.env["PYTHONPROFILEIMPORTTIME"] = "1"
    lines = box.finish(box.start("status")).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "forge_supervisor.views.status" in loaded
    assert not loaded & {"asyncio", "forge_supervisor.git", "httpx", "jinja2", "starlette", "tiktoken"}
