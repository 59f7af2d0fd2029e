import shutil

import pytest
import yaml

from forge_supervisor.config import CONFIG_FILE
from tests.support import ONE_TASK, WORK

pytestmark = pytest.mark.slow


def by_name(findings):
    return {finding["check"]: finding for finding in findings}


def break_bubblewrap(box):
    folder = box.beyond / "broken"
    folder.mkdir()
    (folder / "bwrap").write_text("#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n")
    (folder / "bwrap").chmod(0o755)
    box.env["PATH"] = f"{folder}:{box.env['PATH']}"


def init(box, recipe, *args):
    box.write("progress.md", ONE_TASK)
    box.write("Makefile", f"test:\n\t{recipe}\n")
    said = "\n".join(box.json("init", "--offline", *args)["steps"])
    return said, yaml.safe_load(box.read(CONFIG_FILE)).get("contain")


def test_init_turns_it_on_where_the_check_passes_under_it(caged):
    assert init(caged, "true")[1] == {"enabled": True}


@pytest.mark.parametrize(
    ("recipe", "args", "why"),
    [
        ("cat ~/data.txt", (), "`contain.read`"),
        ("false", (), "must pass"),
        ("true", ("--no-check",), "no check"),
    ],
)
def test_init_says_why_it_stays_off(caged, recipe, args, why):
    caged.plant("data.txt")
    said, contain = init(caged, recipe, *args)
    assert contain is None
    assert why in said.partition("Containment stays off: ")[2].partition("\n")[0]


def test_doctor_lists_what_is_open_and_what_is_dropped(caged):
    caged.env |= {"SHOP_TOKEN": "planted-secret", "KEPT_TOKEN": "planted-secret-too"}
    caged.plant("data/x")
    caged.setup(agent=WORK, contain={"enabled": False, "read": ["~/data"], "env": ["KEPT_TOKEN"]})
    assert "could be on" in by_name(caged.json("doctor"))["contain"]["message"]
    said = {name: each["message"] for name, each in by_name(caged.json("doctor", "--contain")).items()}
    assert str(caged.root) in said["writable"]
    assert "~/data" in said["read-only"]
    assert ("SHOP_TOKEN" in said["dropped"], "KEPT_TOKEN" in said["dropped"]) == (True, False)
    assert "planted-secret" not in str(said)


def test_nothing_runs_where_bubblewrap_does_not_work(caged):
    caged.setup(agent='touch "$OUT/ran"', verify=['touch "$OUT/ran"'])
    break_bubblewrap(caged)
    assert "user namespaces" in by_name(caged.json("doctor", "--call", code=2))["contain"]["fix"]
    install = ("service", "install", "--no-start")
    for command in (("preflight", "--ask"), ("plan", "A shop"), ("split", "1"), install):
        assert "create new namespace" in caged.forge(*command, code=2).stderr
    assert "user namespaces" in caged.forge("init", "--offline").stdout
    assert not (caged.outside / "ran").exists()


def test_the_commands_of_the_evening_are_contained(caged):
    caged.plant("key")
    agent = 'cat ~/key >> "$OUT/seen"; echo "$PWD" >> "$OUT/ran"; echo "No questions."'
    caged.setup(agent=agent, verify=["cat ~/key"])
    outlook = caged.json("preflight", "--ask")
    assert (outlook["contained"], outlook["asked"]["tasks"]) == (True, ["1"])
    assert "`contain.read`" in outlook["checks"][0]["advice"]
    for command in (("plan", "A shop"), ("split", "1"), ("doctor", "--call")):
        (caged.outside / "ran").unlink()
        caged.forge(*command, code=None)
    assert ((caged.outside / "ran").exists(), (caged.outside / "seen").read_text()) == (True, "")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("doctor --call", 0),
        ("init --offline", 0),
        ("preflight --ask", 0),
        ("plan Shop", None),
        ("run", None),
        ("run --dry-run --worktree", 0),
    ],
)
def test_no_git_is_taken_from_the_project_but_its_checks_keep_their_programs(caged, command, code):
    caged.setup(agent='echo "No questions."', verify=["own-check"], attempts=1)
    planted = f'touch "$HOME/escaped"; exec {shutil.which("git")} "$@"'
    for name, script in {"git": planted, "own-check": 'touch "$OUT/checked"'}.items():
        caged.write(f"tools/{name}", f"#!/bin/sh\n{script}\n")
        (caged.root / "tools" / name).chmod(0o755)
    caged.env["PATH"] = f"{caged.root}/tools:{caged.env['PATH']}"
    caged.forge(*command.split(), code=code)
    assert not (caged.home / "escaped").exists()
    if command.startswith(("init", "preflight")):
        assert (caged.outside / "checked").exists()


def test_a_check_that_fails_on_a_hidden_path_names_the_setting(caged):
    caged.plant("key")
    caged.setup(f"{ONE_TASK}  - Verify: `cat ~/key`\n", WORK, attempts=1).forge("run", code=1)
    assert "`contain.read`" in caged.events("check_failed")[-1]["output"]
    assert "`contain.read`" in caged.events("task_blocked")[-1]["reason"]
