"""The brief as real sessions get it, and as `--dry-run` shows it."""

import pytest

from forge_supervisor.context.handoff import Handoff
from forge_supervisor.context.handoff.readings import Reading
from tests.support import DONE, WORK, source_text

pytestmark = pytest.mark.slow

PLAN = "- [ ] Task 1: Mend a.py to meet FR-1\n"
FILES = {"a.py": "COMMITTED = 1\n", "spec.md": "- FR-1: Be kind\n"}
EARLIER_TEMPLATE = """{{ task.block }} {{ step }} {{ helper }} {{ plan }} {{ target }} {{ critical }} {{ ceiling }}
{% for paragraph in background %}
{{ paragraph }}
{% endfor %}
{{ spec_files | join(", ") }} {{ constraints + decisions + patterns + checks }} {{ handoff }}
"""


def dry_run_then_session(box, session, code=0):
    shown = box.json("run", "--dry-run")
    box.forge("run", code=code)
    assert box.prompt(session).rstrip("\n") == shown["prompt"]
    return shown


def test_a_dry_run_shows_the_sessions_prompt_and_the_tokens_of_each_part(box):
    text = box.setup(PLAN, WORK, FILES).forge("run", "--dry-run").stdout
    shown = dry_run_then_session(box, 1)
    assert list(shown["parts"]) == ["task_and_rules", "cited", "code"]
    assert sum(shown["parts"].values()) == shown["prompt_tokens"]
    assert shown["shown"] == [{"path": "a.py", "first": 1, "last": 1, "whole": True}]
    assert ["cited", str(shown["parts"]["cited"])] in [line.split() for line in text.splitlines()]
    assert shown["ceiling"] == 15_000


def test_in_a_worktree_the_code_is_the_worktrees_and_the_specs_are_the_users(box):
    box.setup(PLAN, WORK, {"a.py": "COMMITTED = 1\n"}, jobs=2)
    box.write("a.py", "UNSAVED = 1\n")
    box.write("spec.md", "- FR-1: Be kind\n")
    prompt = dry_run_then_session(box, 1)["prompt"]
    assert "COMMITTED" in prompt
    assert "UNSAVED" not in prompt
    assert f"{box.root}/spec.md:1\n```\n- FR-1: Be kind" in prompt


@pytest.mark.parametrize("jobs", [1, 2], ids=["in place", "in a worktree"])
def test_a_dry_run_shows_a_later_sessions_prompt(box, jobs):
    agent = f"""[ $FORGE_SESSION_ID = 1 ] || {{ {DONE}; exit; }}
echo 'def half(): ...' >> a.py; echo 'Decision: Use cents.'; echo '<promise>BLOCKED</promise>'"""
    box.setup(PLAN, agent, FILES, jobs=jobs).forge("run", code=1)
    box.forge("retry", "1")
    prompt = dry_run_then_session(box, 2)["prompt"]
    assert all(text in prompt for text in ("Use cents.", "def half()", "Be kind"))


def test_a_dry_run_shows_the_step_of_a_split_task(box):
    agent = f"""grep -q 'split it into steps' "$PROMPT" && {{ printf 'Step: First half\\nStep: Second half\\n'; exit; }}
[ -e "$OUT/go" ] && {{ {WORK}; exit; }}
grep -q 'First half' "$PROMPT" && {{ echo $$ > "$OUT/pid"; exec sleep 60; }}
yes"""
    running = box.setup(PLAN, agent, FILES, attempts=2).start("run")
    box.process_in("pid")
    running.terminate()
    box.finish(running, code=None)
    (box.outside / "go").touch()
    session = len(box.events("session_started")) + 1
    assert "when it is done: First half" in dry_run_then_session(box, session)["prompt"]


def test_a_document_that_the_task_has_changed_is_shown_as_it_is_in_the_worktree(box, brief_of):
    box.setup("- [ ] Extend [the guide](guide.md)\n", files={"guide.md": "BEFORE\n"})
    box.git("worktree", "add", "-q", "--detach", "../apart")
    box.write("../apart/guide.md", "AFTER\n")
    prompt = brief_of({}, cwd=box.outside / "apart", handoff=Handoff(changed=["guide.md"])).prompt
    assert "AFTER" in prompt
    assert "BEFORE" not in prompt


def test_a_task_hears_what_those_that_it_depends_on_did(box):
    plan = "- [x] T001 Lay the floor\n  - Files: floor.py\n- [ ] T002 Build walls\n- [ ] T003 Paint\n- [ ] T004 Roof (depends on T001, T002)\n"
    box.setup(plan, WORK).forge("run")
    assert "earlier tasks" not in box.prompt(1)
    assert "- Task T002 (changed task-T002.txt)" in box.prompt(2)
    assert (
        "- Task T001: Lay the floor (changed floor.py)\n- Task T002: Build walls (changed task-T002.txt)\n\n"
        in box.prompt(3)
    )


def test_a_template_with_only_the_first_variables_gets_the_whole_brief(brief_of):
    brief = brief_of(
        FILES | {"progress.md": f"Lend books.\n\n{PLAN}", ".forge/prompts/task.md": EARLIER_TEMPLATE}
    )
    assert all(text in brief.prompt for text in ("Lend books.", "Be kind", "COMMITTED", "8,000", "15,000"))
    assert brief.shown


def test_what_a_template_leaves_out_does_not_count_as_shown(brief_of):
    brief = brief_of(FILES | {"progress.md": PLAN, ".forge/prompts/task.md": "{{ task.block }}"})
    assert (brief.shown, list(brief.parts)) == ((), ["task_and_rules"])


def test_the_prompt_names_no_target(brief_of):
    prompt = brief_of({"progress.md": PLAN}).prompt
    assert "8,000" not in prompt
    assert all(
        text in prompt for text in ("Running out is normal", "read your diff", "outline FILE", "tokens used]")
    )


@pytest.mark.parametrize("ceiling", [8_000, 15_000, 60_000])
def test_a_later_prompt_keeps_within_two_fifths_of_the_ceiling_and_shows_no_line_twice(brief_of, ceiling):
    handoff = Handoff(
        progress=[f"Step {n} is done, and took some doing." for n in range(60)],
        changed=["a.py"],
        recent=[Reading("big.py", 1, 2000), Reading("a.py", 1, 20)],
    )
    files = FILES | {"progress.md": PLAN, "a.py": source_text(40, seed=1), "big.py": source_text(2000)}
    brief = brief_of(files, handoff=handoff, flags={"ceiling": ceiling})
    assert ceiling * 0.3 < brief.tokens <= ceiling * 0.4
    assert "Be kind" in brief.prompt
    assert brief.parts["working_set"]
    counts = [brief.prompt.count(line) for line in files["a.py"].splitlines()]
    assert counts[0] == max(counts) == 1


@pytest.mark.parametrize(
    ("tools", "helper", "advice"),
    [(["Bash", "Edit"], True, "search"), (["Read", "Grep"], False, "search"), (["Read"], False, "read")],
)
def test_the_prompt_advises_only_what_the_sessions_tools_can_do(box, tools, helper, advice):
    box.setup("- [ ] Task 1: Go\n", files={"spec.md": "Be kind.\n"}, agents={"claude": {"tools": tools}})
    prompt = box.json("run", "--dry-run")["prompt"]
    assert ("outline FILE" in prompt) == helper
    assert f"Specifications, to {advice} if you need them: spec.md" in prompt
