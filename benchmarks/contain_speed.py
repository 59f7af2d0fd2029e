"""What containment adds to a launch: working out the cage, and bubblewrap."""

import asyncio
import statistics
import time

from benchmarks.common import sandbox
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.process import Reaper
from forge_supervisor.project import find_project

FILES, LAUNCHES = 2000, 31


async def added(box):
    project, reaper = find_project(box.root), Reaper(str(box.root), 1)
    containment = containment_for(Settings(contain={"enabled": True}), project, box.env)

    async def launch(contained):
        began = time.perf_counter()
        cage = containment.for_checks(project.top, project.git_dir) if contained else None
        done = await reaper.run(["/bin/true"], cwd=box.root, env=box.env, cage=cage)
        assert done.status == 0
        return time.perf_counter() - began

    differences = [await launch(True) - await launch(False) for _ in range(LAUNCHES)]
    await reaper.close()
    return statistics.median(differences)


def measure():
    with sandbox() as box:
        box.setup(files={f"src/part{n // 20}/file{n}.py": "" for n in range(FILES)})
        seconds = asyncio.run(added(box))
    yield (
        f"Time that containment adds to a launch, with {FILES:,} files",
        f"{seconds * 1000:.0f} ms",
        "100 ms",
    )
