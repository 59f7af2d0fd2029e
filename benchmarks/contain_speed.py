"""What containment adds to a launch: working out the cage, and bubblewrap."""

import asyncio
import itertools
import statistics
import time

from benchmarks.common import sandbox
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.runner import Control, Host, run_session
from forge_supervisor.agents.spec import Ending
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.context.tokens import Counter
from forge_supervisor.process import Reaper
from forge_supervisor.project import find_project
from forge_supervisor.store import StateFolder
from forge_supervisor.text import Redactor
from forge_supervisor.work import SessionOrder
from forge_supervisor.work.local import session_spec

FILES, LAUNCHES = 2000, 31


async def added(box):
    """For a check, and for a whole session of an agent. Both are `true`."""
    project, reaper = find_project(box.root), Reaper(str(box.root), 1)
    containment = containment_for(Settings(contain={"enabled": True}), project, box.env)
    state, numbers = StateFolder(project.state), itertools.count(1)
    state.create()

    async def check(contained):
        cage = containment.for_checks(project.top, project.git_dir) if contained else None
        done = await reaper.run(["/bin/true"], cwd=box.root, env=box.env, cage=cage)
        assert done.status == 0

    async def session(contained):
        settings = Settings(agent_command=["/bin/true"], contain={"enabled": contained})
        spec = session_spec(
            "1", next(numbers), SessionOrder("work", Choice(), "Go", "write"), settings, state, box.root
        )
        spec.folder.mkdir()
        cage = containment.cage(project.top, project.git_dir) if contained else None
        outcome = await run_session(
            spec, Host(reaper, Counter(), Redactor(), box.env, cage), lambda _: None, Control()
        )
        assert outcome.ending is Ending.FINISHED

    async def seconds(launching):
        began = time.perf_counter()
        await launching
        return time.perf_counter() - began

    medians = {}
    for name, launch in (("a check's", check), ("an agent's", session)):
        differences = [await seconds(launch(True)) - await seconds(launch(False)) for _ in range(LAUNCHES)]
        medians[name] = statistics.median(differences)
    await reaper.close()
    return medians


def measure():
    with sandbox() as box:
        box.setup(files={f"src/part{n // 20}/file{n}.py": "" for n in range(FILES)})
        medians = asyncio.run(added(box))
    for name, seconds in medians.items():
        yield (
            f"Time that containment adds to {name} launch, with {FILES:,} files",
            f"{seconds * 1000:.0f} ms",
            "100 ms",
        )
