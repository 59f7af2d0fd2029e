"""Choosing agents: names, fallbacks, limits, versions and sandboxes."""

import shutil

import pytest

from forge_supervisor.agents import probes, registry
from forge_supervisor.config import Settings
from forge_supervisor.rehearsal import Reply, finish, shell
from tests.support import ONE_TASK, TWO_TASKS, WORK, need

ADAPTER = """
from forge_supervisor.agents.adapter import Launch
from forge_supervisor.agents.command import CommandAgent

class Mine(CommandAgent):
    program = "sh"
    def launch(self):
        return Launch(["sh", "-c", "touch made; echo '<promise>TASK COMPLETE</promise>'"])
"""


def test_a_fallback_carries_on_from_the_handoff_while_the_first_is_limited(box):
    limited = box.agent(
        "touch half; echo 'Decision: Use cents.'; echo 'usage limit reached, try again in 5 hours'; exit 1",
        "a.sh",
    )
    agents = {"first": {"command": limited}, "second": {"command": box.agent(WORK, "b.sh")}}
    box.setup(TWO_TASKS, agents=agents, fallback=["second"]).forge("run", "--agent", "first")
    assert [event["agent"] for event in box.events("session_started")] == ["first", "second", "second"]
    assert "Use cents." in box.prompt(2)
    assert box.committed("HEAD~") == ["half", "progress.md", "task-1.txt"]


def test_a_task_can_name_its_agent_and_model(box):
    special = {
        "command": box.agent(f'echo "$1 $FLAVOUR $FORGE_AGENT_MODEL" > seen; {WORK}', "b.sh"),
        "args": ["-q"],
        "env": {"FLAVOUR": "mint"},
    }
    box.setup(TWO_TASKS + "  - Agent: special\n  - Model: big\n", WORK, agents={"special": special}).forge(
        "run"
    )
    assert [event["agent"] for event in box.events("session_started")] == ["command", "special"]
    assert box.read("seen") == "-q mint big\n"


def test_another_package_can_add_an_adapter(box):
    box.write("../site/mine.py", ADAPTER)
    box.write("../site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    box.write("../site/mine-1.dist-info/entry_points.txt", "[forge_supervisor.adapters]\nmine = mine:Mine\n")
    box.env["PYTHONPATH"] = str(box.outside / "site")
    box.setup().forge("run", "--agent", "mine")
    assert "[x]" in box.read()


def test_a_reported_window_beats_the_table_and_the_config_beats_both(box):
    def limits():
        return {
            row["agent"]: (row["window"], row["ceiling"]) for row in box.json("limits", "--ceiling", "10%")
        }

    def play(request):
        yield Reply("No.")

    with box.setup(attempts=1, agents={"cursor": {"window": "50K"}}).model(play):
        assert (
            limits().items()
            >= {"claude": (200_000, 20_000), "cursor": (50_000, 5000), "command": (100_000, 10_000)}.items()
        )
        box.forge("run", code=1)
    assert limits()["claude"] == (1_000_000, 100_000)
    assert "estimate and kill, untested" in box.forge("limits").stdout


def at_version(box, name, version, **own):
    program = box.write(f"../{name}", f"#!/bin/sh\necho '{version} (an agent)'", executable=True)
    box.write("../home/.pi/agent/mcp.json", '{"mcpServers": {"shop": {"command": "true"}}}')
    box.setup(attempts=1, agents={name: {"command": [str(program)], **own}})
    box.env["FORGE_AGENT"] = name
    return box


@pytest.mark.parametrize("version", ["2.1.121", "2.2.0"])
def test_an_untested_version_warns(box, version):
    assert f"version {version}" in at_version(box, "claude", version).forge("run", code=1).stderr
    assert box.events("session_started")


@pytest.mark.parametrize(
    ("name", "version", "own"),
    [("claude", "2.1.99", {}), ("claude", "2.1.120", {}), ("pi", "0.73.1", {"mcp": ["shop"]})],
)
def test_a_version_that_was_seen_not_to_work_is_refused(box, name, version, own):
    complaint = at_version(box, name, version, **own).forge("run", code=3).stderr
    assert f"version {version}" in complaint
    assert "npm install -g" in complaint
    assert not box.events("session_started")


@pytest.mark.parametrize(("name", "version"), [("codex", "0.169.0"), ("pi", "0.73.1")])
def test_a_version_that_an_earlier_release_was_tested_with_passes_in_silence(name, version):
    agent = registry.profile(Settings(), name)
    probes.require_recent(agent, version)
    assert probes.untested(agent, version) is None


@pytest.mark.parametrize("own", [{"mcp": ["shop"]}, {"skills": True}])
def test_servers_and_skills_are_refused_where_there_are_none(box, own):
    box.setup(agents={"mine": {"command": ["true"], **own}})
    assert f"Remove agents.mine.{next(iter(own))}" in box.forge("run", "--agent", "mine", code=2).stderr


def test_a_sandbox_is_refused_where_there_is_none(box):
    assert "has no sandbox" in box.setup(ONE_TASK, WORK, sandbox=True).forge("run", code=2).stderr


def escaping(request):
    yield shell('touch inside; touch "$HOME/outside"')
    yield finish()


def test_claudes_sandbox_keeps_the_shell_in_the_project(box):
    need("bwrap"), need("socat")
    box.env["TMPDIR"] = "/tmp"
    with box.setup(sandbox=True, attempts=1).model(escaping):
        box.forge("run")
    assert box.committed() == ["inside", "progress.md"]
    assert not (box.home / "outside").exists()


def test_a_sandbox_that_cannot_start_ends_the_run(box):
    with box.setup(sandbox=True).model(escaping):
        for program in ("git", "bash", "sh"):
            (box.home / "bin" / program).symlink_to(shutil.which(program))
        box.env["PATH"] = str(box.home / "bin")
        assert "sandbox" in box.forge("run", code=3).stderr
    assert not box.events("attempt_failed")
