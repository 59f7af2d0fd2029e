"""The plans of a running supervisor. It works on one at a time."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.config import Settings
from forge_supervisor.loop.request import choices_of, load_plans, locate_plans, patterns_of
from forge_supervisor.plan import Plans
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger
from forge_supervisor.workspace import PlanFile


class PlanList:
    def __init__(self, project: Project, settings: Settings, ledger: Ledger) -> None:
        self._project = project
        self._settings = settings
        self._ledger = ledger
        self.patterns = patterns_of(project, settings)
        self.several = len(settings.plans) > 1 or bool(self.patterns)
        """Whether there is, or may come to be, more than one."""
        self.latest = Plans({})
        """As last read. It serves for their keys and for names."""
        self.files: list[PlanFile] = []

    def file(self, path: Path) -> PlanFile:
        """Always the same one for a path, since it remembers its own edits."""
        path = self._project.here(path)
        for file in self.files:
            if path == file.path or path in file.former_paths:
                return file
        self.files.append(PlanFile(path, self._project, self._ledger, choices_of(self._settings)))
        return self.files[-1]

    def paths(self) -> Mapping[Path, bool]:
        return locate_plans(self._project, self._settings, self._ledger)

    def first(self) -> PlanFile:
        """Where to begin. No plan is read, since recovery may yet have to mend one."""
        paths = list(self.paths()) or self.patterns
        last = self._project.plan_path(self._ledger.fact("plan", ""))
        return self.file(last if last in paths else paths[0])

    async def read(self, current: PlanFile) -> Plans:
        if self.several:
            self.latest = await asyncio.to_thread(load_plans, self._project, self._settings, self.paths())
        else:
            plan = await current.read()
            self.latest = Plans({current.key: plan})
        return self.latest
