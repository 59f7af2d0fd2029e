"""The programs through which some plans must be changed."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.folders import beads, bundle


@dataclass(frozen=True)
class Program:
    command: str
    product: str
    install: str

    def require(self, plan: Path) -> str:
        if found := shutil.which(self.command):
            return str(Path(found).absolute())
        raise PlanError(
            f"{plan} is a {self.product} plan, which only `{self.command}` may change, and that is not on PATH.",
            f"Install it with `{self.install}`.",
        )


BACKLOG = Program("backlog", "Backlog.md", "npm install -g backlog.md")
BEADS = Program("bd", "beads", "npm install -g @beads/bd")


def owner(plan: Path, raw: bytes) -> Program | None:
    if bundle.is_bundle(raw):
        return BACKLOG if bundle.kind_of(raw) == "backlog" else None
    return BEADS if beads.is_export(beads.export_of(plan), raw) else None
