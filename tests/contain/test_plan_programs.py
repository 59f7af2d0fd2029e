"""The program that owns a plan runs commands that the plan's files name."""

import subprocess

import pytest

from tests.contain.test_git import MARK, WORK, escaped
from tests.support import ROOT


@pytest.mark.npm
def test_a_command_in_a_backlog_task_runs_inside(caged):
    programs = list(ROOT.glob("tests/agents/clis/node_modules/backlog.md-*/backlog"))
    if not programs:
        pytest.skip("needs the programs that `make test-agents` installs")
    caged.env["PATH"] = f"{programs[0].parent}:{caged.env['PATH']}"
    for args in (("init", "seeds", "--defaults", "--integration-mode", "none"), ("task", "create", "Loans")):
        subprocess.run([programs[0], *args], cwd=caged.root, env=caged.env, capture_output=True, check=True)
    caged.setup(agent=f"""sed -i '1a onStatusChange: {MARK} "$OUT/ran"' backlog/tasks/*; {WORK}""")
    caged.forge("run", "--plan", "backlog")
    assert caged.subjects()[0] == "TASK-1: Loans"
    assert (caged.outside / "ran").exists() and not escaped(caged)
