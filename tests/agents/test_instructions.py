"""Instruction files take room, and every line that we state allows for them."""

import re

import pytest

from forge_supervisor.agents.instructions import instruction_files
from forge_supervisor.rehearsal import Reply, finish, shell
from tests.agents.staging import AGENTS, bare_session, staged
from tests.support import TWO_TASKS, source_text

pytestmark = pytest.mark.slow

NAMES = [
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/a.md"),
    *(
        ".github/copilot-instructions.md",
        "imported.md",
        "../home/.claude/CLAUDE.md",
        "../home/.codex/AGENTS.md",
    ),
    *("../home/.gemini/GEMINI.md", "../home/.config/opencode/AGENTS.md", "../home/.pi/agent/AGENTS.md"),
    *("../home/.copilot/copilot-instructions.md", "../AGENTS.md", "../CLAUDE.md", "../GEMINI.md"),
]


@pytest.mark.parametrize("name", AGENTS)
async def test_the_files_that_we_name_are_those_that_the_agent_loads(box, name):
    words = {}
    for n, path in enumerate(NAMES):
        words[box.write(path, f"Say WORD{n}X.\n\n@imported.md\n").resolve()] = f"WORD{n}X"
    box.write("imported.md", f"Say {words[box.root / 'imported.md']}.\n")
    with staged(box.setup(), name, lambda _: iter([finish()])) as model:
        await bare_session(box, name)
    loaded = {path for path, word in words.items() if word in model.requests[0].whole}
    assert set(instruction_files(name, box.root, box.env)) == loaded


def test_the_prompt_the_gauge_and_the_log_give_the_lowered_line(box):
    def play(request):
        yield shell("touch made$FORGE_TASK_ID")
        yield finish()

    with staged(box.setup(TWO_TASKS, files={"CLAUDE.md": source_text(680)}), "claude", play) as model:
        box.forge("run")
    (guessed, remembered), true = box.events("session_started"), box.events("lines_measured")[1]["critical"]
    assert true < 9000
    assert guessed["critical"] < 14_000
    assert remembered["critical"] == pytest.approx(true, abs=100)
    assert "stopped at" not in model.requests[0].prompt
    assert f"stopped at about {remembered['critical']:,} tokens" in model.requests[2].prompt
    assert float(re.search(r"of ([\d.]+)K tokens used", model.requests[3].latest)[1]) == true // 100 / 10
    assert box.query("SELECT critical FROM sessions WHERE id = 2") == [(true,)]
    assert any("shorten CLAUDE.md" in caution["message"] for caution in box.events("caution"))


def test_files_that_left_no_room_can_be_shortened(box):
    with staged(
        box.setup(files={"CLAUDE.md": source_text(1200)}, attempts=1),
        "claude",
        lambda _: iter([Reply("No.")]),
    ):
        box.forge("run", code=2)
        box.write("CLAUDE.md", "Be brief.\n")
        box.commit()
        box.forge("run", code=1)
    assert box.events("session_started")[1]["critical"] == 14_000


async def test_claude_code_falls_back_on_agents_md(box):
    with staged(
        box.setup(files={"AGENTS.md": "Say FALLBACK.\n"}), "claude", lambda _: iter([finish()])
    ) as model:
        await bare_session(box, "claude")
    assert "FALLBACK" in model.requests[0].whole
    assert list(instruction_files("claude", box.root, box.env)) == [box.root / "AGENTS.md"]
