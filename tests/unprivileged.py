"""Run by root inside a private mount namespace: `unprivileged.py FOLDER COMMAND...`.

It gives FOLDER to an ordinary user and runs the command as that user. Python and the checkout may lie under
folders that only root can enter, so in this namespace alone those are covered with ones that anyone can.
"""

import os
import subprocess
import sys
from pathlib import Path

USER = 65534


def open_the_way(paths):
    handles = {path: os.open(path, os.O_PATH) for path in paths}
    closed = {folder for path in paths for folder in path.parents if not folder.stat().st_mode & 0o001}
    for folder in closed:
        if not closed.intersection(folder.parents):
            subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", folder], check=True)
    for path, handle in sorted(handles.items()):
        if not path.exists():
            path.mkdir(parents=True)
            bind = ["mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{handle}", path]
            subprocess.run(bind, check=True, pass_fds=[handle])


if __name__ == "__main__":
    folder, cwd = Path(sys.argv[1]), Path.cwd()
    subprocess.run(["chown", "-hR", f"{USER}:{USER}", folder], check=True)
    open_the_way({folder, Path(sys.base_prefix).resolve(), Path(sys.prefix), Path(__file__).parents[1]})
    os.chdir(cwd)
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)
    os.execvp(sys.argv[2], sys.argv[2:])
