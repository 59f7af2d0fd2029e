"""The user's MCP servers and skills, and the time that a command has, on every real CLI."""

import sys
from pathlib import Path

import psutil
import pytest

from forge_supervisor import events
from forge_supervisor.rehearsal import Reply
from tests.agents.staging import AGENTS, LIMITS, bare_session, need_ripgrep, stage_of, staged
from tests.support import source_text

pytestmark = pytest.mark.slow
SECRET = "hush-0123456789"


def add_servers(box, name):
    script = str(Path(__file__).with_name("mcp_server.py"))
    common = {"command": sys.executable, "env": {"CATALOGUE_KEY": SECRET}}
    servers = {each: common | {"args": [script, str(box.outside / each)]} for each in ("shop", "other")}
    stage_of(name).add_servers(box, servers)


def add_skill(box, name):
    text = f"---\nname: haggling\ndescription: About prices.\n---\n{source_text(450)}"
    return str(box.write(f"../home/{stage_of(name).SKILLS}/haggling/SKILL.md", text).resolve())


@pytest.mark.parametrize("name", AGENTS)
async def test_a_named_server_and_a_skill_are_kept_metered_and_trimmed(box, name):
    need_ripgrep(name)
    stage, skill, seen = stage_of(name), add_skill(box, name), []

    def play(request):
        yield Reply(calls=(stage.mcp("shop", "pages", count=3),))
        yield Reply(calls=(stage.skill("haggling", skill),))
        yield Reply("Stopping.")

    own = {"mcp": ["shop"], "skills": True}
    with staged(box.setup(agents={name: own}), name, play) as model:
        add_servers(box, name)
        await bare_session(box, name, own, emit=seen.append)
        dry_run = box.forge("run", "--dry-run").stdout
    first, served, skilled = model.requests
    assert "haggling" in first.whole
    assert "It has a long description." in first.whole
    assert f"The key has {len(SECRET)} letters." in served.latest
    assert not any(f"page {number} entry 150:" in served.latest for number in range(3))
    assert "# line 1\n" in skilled.latest
    assert "# line 300\n" not in skilled.latest
    assert skilled.task_tokens <= LIMITS.ceiling
    usage = [event for event in seen if isinstance(event, events.Usage)]
    assert [event.context for event in usage] == [request.context for request in model.requests]
    assert usage[0].overhead > first.context - 100
    assert not psutil.pid_exists(int((box.outside / "shop").read_text()))
    assert not (box.outside / "other").exists()
    assert SECRET not in dry_run
    assert not any(SECRET.encode() in path.read_bytes() for path in box.state.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", AGENTS)
async def test_neither_is_kept_unless_asked_for(box, name):
    add_skill(box, name)
    with staged(box.setup(), name, lambda _: (Reply("No.") for _ in range(1))) as model:
        add_servers(box, name)
        await bare_session(box, name)
    assert "haggling" not in model.requests[0].whole
    assert not (box.outside / "shop").exists()


@pytest.mark.parametrize("name", AGENTS)
def test_an_unknown_server_is_refused_before_any_session(box, name):
    with staged(box.setup(agents={name: {"mcp": ["shop", "shpo"]}}), name, None):
        add_servers(box, name)
        complaint = box.forge("run", code=2).stderr
    assert "no MCP server called `shpo`" in complaint
    assert "other, shop" in complaint
    assert not box.events("session_started")


@pytest.mark.parametrize(
    "name", ["claude", *(pytest.param(name, marks=pytest.mark.npm) for name in ("gemini", "opencode"))]
)
async def test_a_command_has_the_time_of_a_check_in_place_of_the_clis_own_limit(box, name):
    def play(request):
        yield Reply(calls=(stage_of(name).shell("python -c 'import time; time.sleep(60)'; touch late"),))
        yield Reply("Stopping.")

    with staged(box.setup(), name, play) as model:
        await bare_session(box, name, timeouts={"check": 1})
    assert len(model.requests) == 2
    assert not (box.root / "late").exists()
