"""A project whose runs are contained by real bubblewrap, with a scratch home."""

import shlex

import pytest

from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.project import find_project
from tests.support import ONE_TASK, Sandbox, need


class Contained(Sandbox):
    """$OUT is `outside`, as ever, and is the one writable folder besides the project. `beyond` is hidden."""

    def __init__(self, folder, name="project", **options):
        need("bwrap")
        super().__init__(folder, name, **options)
        self.beyond = folder
        self.outside = folder / "out"
        self.outside.mkdir()
        self.env["OUT"] = str(self.outside)

    def setup(self, plan=ONE_TASK, agent=None, files=None, contain=None, **config):
        contain = {"enabled": True, **(contain or {})}
        contain["write"] = [str(self.outside), *contain.get("write", ())]
        return super().setup(plan, agent, files, contain=contain, **config)

    def agent(self, script, name="agent.sh"):
        """It stops at once unless its home is the scratch one."""
        return super().agent(
            f'[ "${{HOME%/.contained-home}}" = {shlex.quote(str(self.home))} ] || exit 99\n{script}', name
        )

    def plant(self, name, text="planted-secret\n"):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def containment(self, **contain):
        settings = Settings(contain={"enabled": True, **contain})
        return containment_for(settings, find_project(self.root), self.env)

    def unprivileged(self):
        prefix = super().unprivileged()
        return prefix and [*prefix[:-1], str(self.beyond)]


@pytest.fixture
def caged(tmp_path):
    sandbox = Contained(tmp_path, forks=True)
    yield sandbox
    sandbox.close()
