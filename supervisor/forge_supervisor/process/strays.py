"""Finding processes that lost their keeper, by the marker in their environment."""

import contextlib
import time
from pathlib import Path

ROUNDS = 200


def end_marked(name: str, value: str | None, grace: float) -> int:
    """End every process whose variable `name` is `value` (or is set, for None). Returns how many."""
    import psutil

    me = psutil.Process()
    spared = {me, *me.parents()}
    deadline = time.monotonic() + grace
    ended: set[psutil.Process] = set()
    for _ in range(ROUNDS):
        found = set(ended)
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                mark = process.environ().get(name)
                if mark is not None and value in (None, mark) and process not in spared:
                    found.update([process, *process.children(recursive=True)])
        alive = False
        for process in found:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    if time.monotonic() >= deadline:
                        process.kill()
                    elif process not in ended:
                        process.terminate()
                    ended.add(process)
                    alive = True
        if not alive:
            break
        time.sleep(0.02)
    return len(ended)


def is_in_use(path: Path, program: str, folder: Path) -> bool:
    """Whether any process has `path` open, or `program` is running in `folder`."""
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.name() == program and Path(process.cwd()).is_relative_to(folder):
                return True
            if any(opened.path == str(path) for opened in process.open_files()):
                return True
    return False
