import pytest

from forge_supervisor import config
from forge_supervisor import plan as plans
from forge_supervisor.agents import registry
from forge_supervisor.brief import Assignment, Briefer
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.text import Redactor
from tests.support import exact_count


@pytest.fixture
def brief_of(box):
    """The brief for the first open task of a project with these files."""

    def build(files, plan="progress.md", *, secrets=None, flags=None, cwd=None, **more):
        for name, text in files.items():
            box.write(name, text)
        settings = config.load(box.root, box.env, flags or {}).settings
        limits = registry.limits_for(settings, registry.profile(settings))
        loaded = plans.load((box.root / plan).resolve(), box.root)
        task = next(task for task in loaded.tasks if task.state == "open")
        briefer = Briefer(settings, limits, Prompts(box.root), exact_count(), Redactor(secrets or {}))
        return briefer.brief(Assignment(loaded, task, cwd or box.root, box.root / "ctx", **more))

    return build
