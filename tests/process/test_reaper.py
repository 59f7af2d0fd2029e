import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from forge_supervisor.process import Excerpt, Reaper, lines
from tests.support import alive

ENV = {"PATH": os.defpath}
DAEMON = f"""{sys.executable} -c '
import os, signal, time
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if os.fork() == 0:
        print(os.getpid(), flush=True)
        time.sleep(600)
'; read line"""
WITHOUT_SPAWN_SETSID = """
import os, runpy, sys
def posix_spawn(*arguments, **options):
    raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
os.posix_spawn = posix_spawn
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(
    params=[True, False] if sys.platform == "linux" else [False],
    ids=lambda adopt: "subreaper" if adopt else "census",
)
async def reaper(request, tmp_path):
    made = Reaper(str(tmp_path), grace=0.2, adopt=request.param)
    yield made
    await made.close()


@pytest.mark.parametrize("how", ["exits", "is left", "loses its keeper"])
async def test_a_double_forked_child_that_ignores_term_ends_with_its_tree(reaper, tmp_path, how):
    with subprocess.Popen(["sleep", "600"]) as bystander:
        async with reaper.start(["sh", "-c", DAEMON], cwd=tmp_path, env=ENV) as child:
            daemon = psutil.Process(int(await child.pipes.stdout.readline()))
            if how == "exits":
                child.pipes.write(b"\n")
                assert await child.wait() == 0
            elif how == "loses its keeper":
                psutil.Process(child.pid).parent().kill()
        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert not alive(daemon)


async def test_term_comes_before_kill(reaper, tmp_path):
    reaper.grace = 20
    done = await reaper.run(
        ["sh", "-c", "trap 'echo tidied; exit 3' TERM; sleep 600 & wait"], cwd=tmp_path, env=ENV, timeout=0.5
    )
    assert (done.timed_out, done.status, done.stdout) == (True, 3, b"tidied\n")


async def test_a_missing_program_is_an_error_and_the_keeper_serves_on(reaper, tmp_path):
    with pytest.raises(FileNotFoundError):
        await reaper.run(["no-such-program"], cwd=tmp_path, env=ENV)
    assert (
        await reaper.run(["cat"], cwd=tmp_path, env=ENV, feed=b"x" * 1_000_000)
    ).stdout == b"x" * 1_000_000


async def test_a_python_built_as_condas_is_gives_a_child_its_own_session_too(reaper, tmp_path, monkeypatch):
    usual = reaper._keeper_command
    monkeypatch.setattr(
        reaper, "_keeper_command", lambda link: [sys.executable, "-c", WITHOUT_SPAWN_SETSID, *usual(link)[3:]]
    )
    argv = [sys.executable, "-c", "import os; print(input(), os.getsid(0) == os.getpid()); exit(3)"]
    done = await reaper.capture(argv, cwd=tmp_path, env=ENV, feed=b"leader:\n", timeout=30)
    assert (done.status, done.stdout) == (3, b"leader: True\n")


async def test_an_overlong_line_is_dropped_and_its_neighbours_are_not():
    stream = asyncio.StreamReader()
    stream.feed_data(b"a\n" + b"b" * 700_000 + b"\n" + b"c" * 300_000 + b"\nd")
    stream.feed_eof()
    assert [line and len(line) async for line in lines(stream, longest=500_000)] == [1, None, 300_000, 1]


def test_an_excerpt_keeps_both_ends():
    excerpt = Excerpt(3)
    for chunk in (b"abcd", b"efgh", b"ijkl"):
        excerpt.add(chunk)
    assert excerpt.text() == "abc\n[6 bytes dropped]\njkl"
