"""A worker, and the supervisor of workers, as services."""

import plistlib
import shlex
import socket
import subprocess

import pytest

from tests.support import ONE_TASK, WORK, eventually, need

pytestmark = pytest.mark.slow

FLAGS = ("--temporal", "127.0.0.1:9", "--remote", "ssh://git@host.invalid/shop.git")
SYSTEMD = ("--manager", "systemd")


@pytest.fixture
def folder(box):
    """In no repository."""
    (path := box.outside / "my 100% worker").mkdir()
    return path


def service(box, folder, command, *args, code=0):
    return box.forge("-C", str(folder), "service", command, "--worker", *args, code=code)


def line(unit, key):
    return next(text for text in unit.splitlines() if text.startswith(f"{key}=")).partition("=")[2]


def command_of(unit):
    return shlex.split(line(unit, "ExecStart").replace("%%", "%"))


def units(box):
    return sorted(path.name for path in (box.home / ".config/systemd/user").glob("*"))


def test_systemd_accepts_a_workers_unit_which_has_every_option_and_time_to_drain(box, folder):
    box.write(folder / ".forge/config.yaml", "timeouts: {session: 2h, check: 10m}")
    options = ["--jobs", "4", *FLAGS, "--namespace", "team", "--task-queue", "shop", "--tls", "--contain"]
    options += ["--log-format", "json", "--name", "build 3"]
    unit = service(box, folder, "print", *options, "--env-file", "keys.env", *SYSTEMD).stdout
    assert command_of(unit)[4:] == ["-C", str(folder), "worker", *options]
    assert line(unit, "EnvironmentFile").replace("%%", "%") == f"-{folder}/keys.env"
    assert (line(unit, "TimeoutStopSec"), "ExecReload" in unit) == (str(7200 + 600 + 30), False)
    verify = [need("systemd-analyze"), "verify", "--recursive-errors=no", box.write("../w.service", unit)]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_units_command_says_it_is_ready_and_finishes_its_session_on_sigterm(box, folder, rig):
    box.setup(ONE_TASK, f'touch "$OUT/begun"; until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}')
    unit = service(box, folder, "print", *rig.flags, "--name", "a", *SYSTEMD).stdout
    worker = rig.worker("a", start=False)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"\0forge-test-{folder.stat().st_ino}")
        manager.settimeout(60)
        env = worker.env | {"NOTIFY_SOCKET": "@" + address[1:]}
        with (worker.home / "stderr").open("w") as log:
            worker.process = subprocess.Popen(command_of(unit), env=env, cwd=worker.home, stderr=log)
        assert manager.recv(1000) == b"READY=1"
        run = rig.start()
        eventually((box.outside / "begun").exists, 60)
        worker.process.terminate()
        eventually(lambda: manager.recv(1000) == b"STOPPING=1")
    (box.outside / "go").touch()
    assert worker.process.wait(60) == 0
    rig.worker("b")
    box.finish(run)
    assert [event["worker"] for event in box.events("session_started")] == ["a"]
    assert "[x]" in box.read()


def test_a_folder_has_one_service_of_each_kind(box, folder):
    box.setup(agent=WORK).forge("service", "install", "--no-start", *SYSTEMD)
    (serving,) = units(box)
    for place in (box.root, box.root, folder):
        service(box, place, "install", *FLAGS, "--no-start", *SYSTEMD)
    assert [name.split("-")[1] for name in units(box)] == ["supervisor", "worker", "worker"]
    for place in (box.root, folder):
        assert "Removed" in service(box, place, "uninstall").stdout
    assert units(box) == [serving]
    assert "no worker service" in service(box, folder, "uninstall").stdout
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((*FLAGS, "epic-4", "--max-cost", "0", "--push", "--web", "0"), "EPIC, --max-cost, --push, --web"),
        ((*FLAGS, "--verify", "true", "--metrics", "9464"), "--verify, --metrics"),
        ((*FLAGS, "--jobs", "0"), "--jobs"),
        (FLAGS[2:], "--temporal"),
        (FLAGS[:2], "--remote"),
        ((*FLAGS, "--task-queue", "hunter2-hunter2"), "holds a key"),
    ],
)
def test_a_worker_that_could_not_work_is_not_installed(box, folder, args, said):
    box.env |= {"FORGE_TEMPORAL": "127.0.0.1:9", "MY_TOKEN": "hunter2-hunter2"}
    assert said in service(box, folder, "install", *args, "--no-start", code=2).stderr
    assert not units(box)


def test_a_name_needs_a_worker_and_a_worker_needs_a_folder(box, folder):
    assert "--worker" in box.setup().forge("service", "print", "--name", "a", code=2).stderr
    assert "not a folder" in service(box, folder / "gone", "print", *FLAGS, code=2).stderr


def test_containment_is_tried_before_a_worker_is_installed(box, folder):
    need("bwrap")
    install = ("install", *FLAGS, "--contain", "--no-start", *SYSTEMD)
    service(box, folder, *install)
    box.write(folder / ".forge/config.yaml", "contain: {write: [/]}")
    assert "would undo containment" in service(box, folder, *install, code=2).stderr


@pytest.mark.parametrize("role", [(), ("--worker",)])
@pytest.mark.parametrize(
    "remote",
    [
        "https://me:s3cr@host.invalid/shop.git",
        "https://s3cr@host.invalid/shop.git",
        "ssh://me:s3cr@host.invalid/shop.git",
        "https://host.invalid/shop.git?access_token=s3cr",
    ],
)
def test_credentials_in_a_remote_are_neither_written_nor_shown(box, role, remote):
    done = box.setup().forge("service", "install", *role, *FLAGS[:3], remote, "--no-start", code=2)
    assert "credential helper" in done.stderr
    assert ("s3cr" in done.stdout + done.stderr, units(box)) == (False, [])


def test_the_environment_file_may_name_the_server_and_the_remote(box, folder):
    box.write(folder / "env", "FORGE_TEMPORAL=127.0.0.1:9\nFORGE_REMOTE=https://me:s3cr@host.invalid/a.git\n")
    unit = service(box, folder, "print", "--env-file", "env", *SYSTEMD).stdout
    assert (command_of(unit)[-1], "s3cr" in unit) == ("worker", False)


def test_a_worker_is_warned_of_a_key_that_only_the_shell_has(box, folder):
    said = service(box, folder, "install", *FLAGS, "--no-start").stdout
    assert "ANTHROPIC_API_KEY" in said
    assert "It will bill" in said


def test_launchd_restarts_a_worker_for_a_missing_remote_but_not_for_bad_settings(box, folder):
    flags = (*FLAGS[:3], str(box.outside / "gone.git"))
    agent = plistlib.loads(service(box, folder, "print", *flags, "--manager", "launchd").stdout.encode())
    assert agent["ExitTimeOut"] == 3630
    box.env |= agent["EnvironmentVariables"]
    command = agent["ProgramArguments"][4:]
    assert "gone.git" in box.forge(*command, code=1).stderr
    box.write(command[-1], "FORGE_JOBS=many\n")
    assert "FORGE_JOBS" in box.forge(*command, code=0).stderr
    del box.env["FORGE_UNDER_LAUNCHD"]
    box.forge(*command, code=2)


def test_a_supervisor_of_workers_gets_their_flags_and_no_account_of_this_machine(box):
    flags = [*FLAGS, "--namespace", "team", "--task-queue", "shop", "--tls"]
    said = box.setup().forge("service", "install", *flags, "--no-start", *SYSTEMD).stdout
    unit = (box.home / ".config/systemd/user" / units(box)[0]).read_text()
    assert command_of(unit)[6:] == ["serve", *flags, "--branch=main", "--billing=workers"]
    assert "ANTHROPIC_API_KEY" not in said + unit
    assert "--remote" in box.forge("service", "print", *FLAGS[:2], code=2).stderr


def test_the_supervisors_unit_lands_a_task_through_a_worker(box, rig):
    unit = box.setup(agent=WORK, settle=0).forge("service", "print", *rig.flags, *SYSTEMD).stdout
    rig.worker("a").ready()
    serving = box.start(*command_of(unit)[4:])
    box.wait_for("task_done")
    box.forge("stop")
    box.finish(serving)
