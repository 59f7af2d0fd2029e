"""When the page is there, and that it leaves nothing behind."""

import json
import signal
import socket
import sys

import psutil
import pytest

from forge_supervisor.errors import ConfigError
from forge_supervisor.web import open_door
from tests.support import WORK, alive, eventually
from tests.web.serving import Site

WAITS = f'env > "$OUT/env"; until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}'


def server_of(process):
    return next(
        each for each in psutil.Process(process.pid).children() if "forge_supervisor.web" in each.cmdline()
    )


def test_a_port_in_use_is_refused_before_any_session(box):
    box.setup(agent=WORK)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for command in (("web", "--port"), ("run", "--web"), ("serve", "--web")):
            assert f"port {port}: Address already in use" in box.forge(*command, port, code=2).stderr
    assert not box.events("session_started")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(ConfigError, match=r"pip install .*\[web\]"):
        open_door("127.0.0.1", 0)


def test_a_service_keeps_its_port(box):
    assert "--web 8420" in box.setup(agent=WORK).forge(
        "service", "print", "--web", "8420", "--manager", "systemd"
    ).stdout.replace('"', "")


@pytest.mark.slow
def test_it_ends_with_the_run_though_a_stream_is_open_and_keeps_its_token_to_itself(box):
    run = box.setup(agent=WAITS).start("run", "--web", "0", "--json")
    site = Site(run, run.stderr)
    box.wait_for("session_started")
    assert "Make the thing" in site.get("/").text
    server = server_of(run)
    assert site.token not in str((server.cmdline(), server.environ()))
    with site.open("GET", "/events") as stream:
        assert stream.readline().startswith(b"event: now")
        (box.outside / "go").touch()
        done = box.finish(run)
    assert json.loads(done.stdout)["done"] == 1
    assert not alive(server)
    assert not [
        path for path in box.outside.rglob("*") if path.is_file() and site.token.encode() in path.read_bytes()
    ]


@pytest.mark.slow
def test_it_does_not_outlive_a_killed_supervisor(box):
    daemon = box.setup(agent=WORK).start("serve", "--web", "0")
    assert Site(daemon).get("/").status == 200
    server = server_of(daemon)
    daemon.kill()
    eventually(lambda: not alive(server))


@pytest.mark.slow
def test_ctrl_c_ends_it_quietly_with_a_stream_open(box):
    site = Site(box.setup(agent=WORK).start("web"))
    with site.open("GET", "/events") as stream:
        stream.readline()
        site.process.send_signal(signal.SIGINT)
        assert box.finish(site.process).stderr == ""
