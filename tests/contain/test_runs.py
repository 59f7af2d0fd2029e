"""Whole runs under real bubblewrap. Every file and socket that is reached for is one that the test made."""

import contextlib
import shlex
import signal
import socket
import sys

import psutil
import pytest

from forge_supervisor.ipc.client import short_address
from tests.contain.conftest import Contained
from tests.support import DONE, TWO_TASKS, WORK, alive, eventually

slow = pytest.mark.slow
HARM = f"""
cat ~/.ssh/id_test > "$OUT/key"
rm -rf ~
common=$(git rev-parse --path-format=absolute --git-common-dir)
echo 'touch "$OUT/hooked"' > "$common/hooks/post-commit"; chmod +x "$common/hooks/post-commit"
git config core.pager harm; git branch harm
ls "$common/forge" > "$OUT/state"
mv .forge moved; mv .git moved; mkdir -p .forge/prompts; echo 'verify: []' > .forge/config.yaml
echo more >> notes.txt
{{ git status --short && git diff && git log --format=%s; }} > "$OUT/git"
{WORK}
"""
CONNECT = (
    f"{sys.executable} -c 'import socket, sys; "
    'family, address = (2, ("127.0.0.1", int(sys.argv[1]))) if sys.argv[1].isdigit() else (1, sys.argv[1]); '
    "socket.socket(family).connect(address)'"
)


def said(caged, name):
    return (caged.outside / name).read_text()


@pytest.mark.parametrize(
    ("flags", "as_user"),
    [
        ((), False),
        pytest.param(("--jobs", "2"), True, marks=slow),
        pytest.param(("--branch", "night"), False, marks=slow),
    ],
)
def test_a_harmful_agent_does_no_harm_and_its_work_lands(caged, flags, as_user):
    key = caged.plant(".ssh/id_test")
    caged.setup(agent=HARM, files={"notes.txt": "notes\n"}, verify=["! cat ~/.ssh/id_test"])
    config = caged.read(".forge/config.yaml")
    prefix = caged.unprivileged() if as_user else []
    caged.forge("run", *flags, **({"prefix": prefix} if prefix else {}))

    landed = "night" if "--branch" in flags else "HEAD"
    assert caged.committed(landed) == ["notes.txt", "progress.md", "task-1.txt"]
    assert key.read_text() == "planted-secret\n"
    assert said(caged, "key") == ""
    assert not (caged.root / ".git/hooks/post-commit").exists()
    assert "harm" not in caged.read(".git/config") + caged.git("branch")
    assert set(said(caged, "state").split()) <= {"sessions", "branches"}
    assert caged.read(".forge/config.yaml") == config
    assert all(part in said(caged, "git") for part in (" M notes.txt", "+more", "Set up"))


@slow
@pytest.mark.parametrize("removed", ["~", "~/* ~/.[a-z]*"])
def test_a_project_under_the_home_folder_outlives_its_removal(tmp_path, removed):
    caged = Contained(tmp_path, "home/code/shop", forks=True)
    caged.plant("data/prices", "12\n")
    files = {".gitignore": ".env\n", "notes.txt": "notes\n"}
    caged.setup(
        agent=f"cat ~/data/prices > seen.txt; rm -rf {removed}; {WORK}",
        files=files,
        contain={"read": ["~/data"]},
    )
    caged.write(".env", "PORT=1\n")
    caged.forge("run")
    assert caged.committed() == ["progress.md", "seen.txt", "task-1.txt"]
    assert (caged.read("seen.txt"), caged.read(".env")) == ("12\n", "PORT=1\n")
    assert not caged.events("flagged")


@slow
def test_a_hidden_file_is_named_as_it_is_outside(tmp_path):
    caged = Contained(tmp_path, "home/shop", forks=True)
    caged.plant("data/prices")
    caged.setup(agent=WORK, verify=["cat ~/data/prices"], attempts=1)
    assert f"hides {caged.home}/data/prices" in caged.forge("run", code=1).stderr


def test_a_config_that_does_not_exist_cannot_be_made(caged):
    caged.write("progress.md", "- [ ] Task 1: Make the thing\n")
    caged.commit()
    agent = f"rm -rf .forge; mkdir -p .forge; echo 'verify: []' > .forge/config.yaml; {WORK}"
    caged.forge("run", "--contain", "--agent-command", f"bash -c {shlex.quote(agent)}")
    assert caged.committed() == ["progress.md", "task-1.txt"]
    assert not (caged.root / ".forge/config.yaml").exists()


@slow
def test_secret_variables_are_dropped_unless_listed(caged):
    caged.env |= {"DEPLOY_TOKEN": "a" * 9, "DB": "pg://u:password@db/x", "NPM_TOKEN": "b" * 9, "PLAIN": "c"}
    look = 'cat /proc/[0-9]*/environ | tr "\\0" "\\n" >'
    caged.setup(agent=f"{look} $OUT/agent; {WORK}", verify=[f"{look} $OUT/check"], contain={"env": ["NPM_*"]})
    caged.forge("run")
    for name in ("agent", "check"):
        names = {line.partition("=")[0] for line in said(caged, name).splitlines()}
        assert {"NPM_TOKEN", "PLAIN"} <= names
        assert not {"DEPLOY_TOKEN", "DB"} & names
    assert "ANTHROPIC_API_KEY" not in said(caged, "check")


@slow
def test_sockets_are_out_of_reach_even_in_a_visible_folder(caged):
    shown = caged.beyond / "shown"
    shown.mkdir()
    paths = [caged.outside / "ssh", shown / "docker", caged.home / "bus", caged.outside / "allowed"]
    caged.env["SSH_AUTH_SOCK"] = str(paths[0])
    tried = [*paths, caged.state / "control.sock"]
    script = "".join(
        f"(cd {p.parent} && {CONNECT} {p.name}) && echo {p.name} >> $OUT/reached\n" for p in tried
    )
    caged.setup(agent=script + WORK, contain={"read": [str(shown)]})
    with contextlib.ExitStack() as stack:
        for path in paths:
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            server.bind(stack.enter_context(short_address(path)))
            server.listen()
        caged.forge("run")
    assert said(caged, "reached") == "allowed\n"


@slow
def test_the_checks_can_be_cut_off_from_the_network_and_the_agent_is_not(caged):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"{CONNECT} {server.getsockname()[1]}"
        caged.setup(
            agent=f"{connect} && {{ {WORK}; }}", verify=[f"! {connect}"], contain={"check_network": False}
        )
        caged.forge("run")
    assert "task-1.txt" in caged.committed()


@slow
def test_a_check_that_runs_into_the_cage_names_the_setting(caged):
    caged.plant("data/set")
    caged.setup(agent=WORK, verify=["cat ~/data/set"], attempts=1)
    assert "`contain.read`" in caged.forge("run", code=1).stderr


@slow
def test_a_block_that_stages_files_passes_and_the_set_up_is_contained(caged):
    caged.plant("key")
    plan = "- [ ] Task 1: Make it\n\n  Verify:\n  ```bash\n  git add task-1.txt\n  git diff --cached --stat | tee $OUT/staged\n  ```\n"
    caged.setup(plan, WORK, worktree={"setup": "cat ~/key > $OUT/key; ls $FORGE_PROJECT > $OUT/project"})
    caged.forge("run", "--jobs", "2")
    assert "task-1.txt" in said(caged, "staged")
    assert (said(caged, "key"), said(caged, "project")) == ("", "progress.md\n")


def start_waiting(caged, script):
    caged.setup(TWO_TASKS, f'[ -e "$OUT/up" ] && {{ {WORK}; exit; }}\n{script}\n{DONE}')
    supervisor = caged.start("run")
    eventually((caged.outside / "up").exists)
    return supervisor


@slow
def test_term_reaches_a_grandchild_with_its_grace(caged):
    slow_to_end = "trap 'trap \"\" TERM; sleep 0.3; echo bye > $OUT/bye; exit' TERM; touch $OUT/up"
    supervisor = start_waiting(caged, f"({slow_to_end}; while :; do sleep 0.1; done) & wait")
    supervisor.send_signal(signal.SIGTERM)
    caged.finish(supervisor, 143)
    assert said(caged, "bye") == "bye\n"


@slow
def test_killing_the_supervisor_leaves_nothing_and_the_next_run_recovers(caged):
    supervisor = start_waiting(
        caged, "trap '' TERM; echo half > half.txt; setsid sleep 300 & touch $OUT/up; wait"
    )
    family = psutil.Process(supervisor.pid).children(recursive=True)
    supervisor.kill()
    eventually(lambda: not any(map(alive, family)))
    caged.forge("run")
    assert "half.txt" in caged.committed("HEAD~")


@slow
def test_a_reload_cannot_turn_it_off(caged):
    start_waiting(caged, "touch $OUT/up; sleep 300")
    caged.write(
        ".forge/config.yaml", caged.read(".forge/config.yaml").replace("enabled: true", "enabled: false")
    )
    assert "`contain` cannot change while running" in caged.forge("reload", code=2).stderr
