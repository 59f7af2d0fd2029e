import pytest

from forge_supervisor.config import Settings
from forge_supervisor.errors import LockedError
from forge_supervisor.onboarding.checking import try_checks
from forge_supervisor.plan import Check
from forge_supervisor.project import find_project
from forge_supervisor.store import StateFolder


def test_every_check_gets_its_own_result(box):
    box.write("here.txt", "")
    checks = map(Check, ["exit 3", "no-such-program", "sleep 60", "test -f here.txt"])
    settings = Settings.model_validate({"timeouts": {"check": "1s"}})
    failed, missing, slow, passed = try_checks(find_project(box.root), settings, list(checks))
    assert (failed.verdict, missing.missing, slow.timed_out, passed.passed) == ("exit 3", True, True, True)


def test_no_check_runs_on_files_that_a_supervisor_is_working_on(box):
    project = find_project(box.root)
    with StateFolder(project.state).lock(), pytest.raises(LockedError):
        try_checks(project, Settings(), [Check("touch ran")])
    assert not (box.root / "ran").exists()
