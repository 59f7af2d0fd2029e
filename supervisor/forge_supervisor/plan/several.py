"""The plans of one run, and the names by which a person tells their tasks apart."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from forge_supervisor.errors import ForgeError, PlanError
from forge_supervisor.plan.ids import normalise_epic
from forge_supervisor.plan.model import Plan

MOST_WARNINGS = 20


@dataclass(frozen=True)
class Plans:
    by_key: Mapping[str, Plan]
    """In run order, by the names that the ledger has for them."""
    passed_over: tuple[str, ...] = ()
    """A sentence for each file of a folder or a glob that is no plan."""

    @property
    def several(self) -> bool:
        return len(self.by_key) > 1

    def file(self, key: str) -> str:
        plan = self.by_key[key]
        return str(plan.path.relative_to(plan.root) if plan.path.is_relative_to(plan.root) else plan.path)

    @property
    def title(self) -> str:
        files = list(map(self.file, self.by_key))
        if len(files) <= 3:
            return ", ".join(files)
        return f"{files[0]} and {len(files) - 1:,} more plans"

    @property
    def notes(self) -> list[str]:
        """What a person should know of how the files were read."""
        notes = list(self.passed_over)
        for key, plan in self.by_key.items():
            said = filter(None, [plan.ambiguity, *plan.warnings[:MOST_WARNINGS]])
            notes += [f"{self.file(key)}: {text}" for text in said]
        return notes

    def with_epic(self, epic: str | None) -> dict[str, Plan]:
        if epic is None:
            return dict(self.by_key)
        found = {key: plan for key, plan in self.by_key.items() if normalise_epic(epic) in plan.epics}
        if not found and self.several:
            raise PlanError(
                f"None of the plans has an epic {epic!r}.", "`forge-supervisor tasks --json` lists them."
            )
        if not found:
            for plan in self.by_key.values():
                plan.epic_id(epic)
        return found

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(task.id for plan in self.by_key.values() for task in plan.tasks)

    def name(self, key: str, task: str) -> str:
        """The id, or `file:id` where another plan has that id too."""
        if not self.several or key not in self.by_key:
            return task
        elsewhere = self._uses[task] - (self.by_key[key].get(task) is not None)
        return f"{self.file(key)}:{task}" if elsewhere else task

    def epic_name(self, key: str, epic: str) -> str:
        shared = sum(epic in plan.epics for plan in self.by_key.values()) > 1
        return f"{self.file(key)}:{epic}" if shared else epic

    def find(self, name: str) -> tuple[str, str]:
        """The plan's key and the task's id."""
        found = [(key, name) for key, plan in self.by_key.items() if plan.get(name)] or self._by_file(name)
        if len(found) > 1:
            names = " or ".join(shlex.quote(f"{self.file(key)}:{task}") for key, task in found)
            raise ForgeError(f"More than one plan has a task {name}.", f"Name it as {names}.")
        if not found:
            holder = "None of the plans has a" if self.several else f"{Path(self.title).name} has no"
            raise ForgeError(f"{holder} task {name}.", "`forge-supervisor tasks` lists the ids.")
        return found[0]

    def _by_file(self, name: str) -> list[tuple[str, str]]:
        """A file is named by its whole path, or else by the end of it."""
        whole, by_end = [], []
        for colon in (at for at, character in enumerate(name) if character == ":"):
            file, task = os.path.normpath(name[:colon]), name[colon + 1 :]
            for key, plan in self.by_key.items():
                if plan.get(task) and file in (self.file(key), str(plan.path)):
                    whole.append((key, task))
                elif plan.get(task) and str(plan.path).endswith(f"/{file}"):
                    by_end.append((key, task))
        return whole or by_end
