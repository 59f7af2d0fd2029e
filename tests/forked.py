"""Runs the real command in a process of its own, forked from one that has imported it already.

Importing takes longer than most runs. Tests that signal the process, or limit it, start it the usual way.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.preload", __name__])


def _become(argv, cwd, env, folder):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for descriptor in (1, 2):
        os.dup2(os.open(Path(folder, str(descriptor)), os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv = list(argv)
    runpy.run_path(argv[0], run_name="__main__")


def run_forked(argv, cwd, env, timeout, meanwhile=None):
    """`argv` starts with the path of a Python script. `meanwhile` is given the running process."""
    with tempfile.TemporaryDirectory() as folder:
        process = _FORKS.Process(target=_become, args=(argv, cwd, env, folder))
        process.start()
        try:
            if meanwhile:
                meanwhile(process)
            process.join(timeout)
            assert process.exitcode is not None, "it did not end"
        finally:
            process.kill()
            process.join()
        out, err = (Path(folder, name).read_text() for name in "12")
        return subprocess.CompletedProcess(argv, process.exitcode, out, err)
