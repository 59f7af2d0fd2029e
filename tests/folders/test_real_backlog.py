"""Against the pinned Backlog.md."""

import subprocess

import pytest

from tests.support import ROOT, WORK


@pytest.mark.npm
def test_backlog_itself_ticks_and_its_own_commits_are_kept_out(box):
    programs = list(ROOT.glob("tests/agents/clis/node_modules/backlog.md-*/backlog"))
    if not programs:
        pytest.skip("needs the programs that `make test-agents` installs")
    box.env["PATH"] = f"{programs[0].parent}:{box.env['PATH']}"

    def backlog(*args):
        options = {"cwd": box.root, "env": box.env, "capture_output": True, "text": True, "check": True}
        return subprocess.run([programs[0], *args], **options).stdout

    backlog("init", "seeds", "--defaults", "--integration-mode", "none")
    backlog("task", "create", "Packets: store them", "--ac", "They survive a restart")
    backlog("task", "create", "Loans", "--dep", "1")
    backlog("task", "create", "Lend one", "--parent", "2")
    box.setup(agent=f'GIT_DIR=/dev/null backlog task edit "$FORGE_TASK_ID" -s Done --check-ac 1; {WORK}')
    backlog("config", "set", "autoCommit", "true")
    box.commit("Commit each edit")

    box.forge("run", "--plan", "backlog")

    assert box.subjects()[:3] == ["TASK-2.1: Lend one", "TASK-1: Packets: store them", "Commit each edit"]
    assert len(box.committed()) == 3 and box.status() == ""
    assert backlog("task", "list", "--plain", "-s", "Done").count("TASK-") == 3
    assert "[x] #1 They survive" in backlog("task", "1", "--plain")
    assert len(box.events("tick_undone")) == 1
