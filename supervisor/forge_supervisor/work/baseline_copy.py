"""A scratch copy of the files as a task found them, on which a check can be tried after the event."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from forge_supervisor.snapshots import Baseline
from forge_supervisor.workspace import Workspace


@contextlib.asynccontextmanager
async def baseline_copy(workspace: Workspace, baseline: Baseline) -> AsyncIterator[Path]:
    """Yields what stands for the workspace's `cwd`. What git ignores, such as `.venv`, is linked in."""
    repo = workspace.repo
    with tempfile.TemporaryDirectory(prefix="forge-baseline-", ignore_cleanup_errors=True) as scratch:
        top, index = Path(scratch, "files"), Path(scratch, "index")
        await repo.git("read-tree", baseline.tree, index=index)
        await repo.git("checkout-index", "--all", f"--prefix={top}/", index=index)
        for name in baseline.ignored:
            link = top / name
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(repo.top / name)
        cwd = top / os.path.relpath(workspace.cwd, repo.top)
        cwd.mkdir(parents=True, exist_ok=True)
        yield cwd
