import os

import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import discovery, locate

OPEN, DONE = "- [ ] Brew the tea\n", "- [x] Brew the tea\n"
PRD = '{"userStories": [{"id": "1", "title": "Brew", "priority": 1, "passes": false}]}'
BMAD = "_bmad-output/implementation-artifacts"
CONFLICTED = f"<<<<<<< ours\n{OPEN}=======\n{DONE}>>>>>>> theirs\n"


def test_the_forge_folder_is_preferred_and_an_explicit_plan_wins(tmp_path, write):
    top = write("progress.md", "- [ ] a")
    assert locate(tmp_path, None) == top
    inner = write(".forge/progress.md", "- [ ] a")
    assert locate(tmp_path, None) == inner
    assert locate(tmp_path, top) == top


def test_with_no_plan_the_candidates_are_suggested(tmp_path, write):
    write("specs/001-tea/tasks.md", "- [ ] T001 Brew")
    write("NOTES.md", "No boxes here.")
    with pytest.raises(PlanError, match=r"--plan specs/001-tea/tasks\.md") as caught:
        locate(tmp_path, None)
    assert "NOTES" not in str(caught.value)


def test_with_no_candidate_the_planner_is_suggested(tmp_path):
    with pytest.raises(PlanError, match='forge-supervisor plan "an idea"'):
        locate(tmp_path, None)


def test_an_untouched_starter_hides_no_real_plan(tmp_path, write):
    starter = write("progress.md", discovery.STARTER.replace("\n", "\r\n"))
    assert locate(tmp_path, None) == starter
    write("TODO.md", OPEN + DONE)
    with pytest.raises(PlanError, match=r"only the starter.*TODO\.md \(1 of 2 tasks open\)"):
        locate(tmp_path, None)
    assert locate(tmp_path, starter) == starter
    write("progress.md", discovery.STARTER + OPEN)
    assert locate(tmp_path, None) == starter


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"TODO.md": OPEN, "docs/design.md": OPEN}, "TODO.md"),
        ({"progress.md": OPEN, "prd.json": PRD}, "progress.md"),
        ({"progress.md": "We did things.", "prd.json": PRD, "TODO.md": OPEN}, "prd.json"),
        ({"specs/1-a/tasks.md": DONE, "specs/2-b/tasks.md": OPEN}, "specs/2-b/tasks.md"),
        ({"specs/3-email-templates/tasks.md": OPEN}, "specs/3-email-templates/tasks.md"),
        ({"docs/plans/tea-design.md": "Prose.", "docs/plans/tea.md": OPEN}, "docs/plans/tea.md"),
        ({"docs/tea.md": "# Tea: the plan\n" + OPEN}, "docs/tea.md"),
        ({"apps/shop/notes/roadmap.md": OPEN}, "apps/shop/notes/roadmap.md"),
        ({".gitignore": ".ralph\n", ".ralph/fix_plan.md": OPEN}, ".ralph/fix_plan.md"),
        ({"PLAN.md": DONE, "docs/deploying.md": OPEN}, "PLAN.md"),
        ({"specs/1-a/tasks.md": OPEN, "specs/2-b/tasks.md": OPEN}, None),
        ({"tasks/prd-tea.md": OPEN, "tasks/tasks-tea.md": OPEN}, "tasks/tasks-tea.md"),
        (
            {f"{BMAD}/sprint-status.yaml": "development_status:\n  1-1-a: done", f"{BMAD}/1-1-a.md": OPEN},
            None,
        ),
        ({"docs/feature_list.json": PRD.replace("false", "true"), "docs/progress.json": PRD}, None),
        ({"prd.json": "{ broken", "TODO.md": OPEN}, None),
        ({"PLAN.md": CONFLICTED, "TODO.md": OPEN}, None),
        ({"notes/work-plan.md": CONFLICTED}, None),
        ({"ROADMAP.md": "First this, then that."}, None),
        ({"PLAN.md": DONE, "NOTES.md": OPEN}, None),
        ({"docs/deploying.md": OPEN}, None),
    ],
)
def test_a_plan_is_obvious_only_without_a_rival(box, files, expected):
    for name, text in files.items():
        box.write(name, text)
    found = discovery.survey(box.root)
    chosen = discovery.obvious(found)
    assert found
    assert (chosen and chosen.name) == expected


def test_what_only_looks_like_a_plan_is_passed_over(box):
    box.write(".gitignore", "scratch/\n")
    for name in [
        "README.md",
        "RELEASE_CHECKLIST.md",
        ".github/PULL_REQUEST_TEMPLATE.md",
        ".github/ISSUE_TEMPLATE/task.md",
        ".specify/templates/tasks-template.md",
        "specs/1-a/checklists/requirements.md",
        "openspec/changes/archive/old/tasks.md",
        "docs/plans/completed/tea.md",
        "node_modules/left/TODO.md",
        "tests/fixtures/plan.md",
        "scratch/TODO.md",
    ]:
        box.write(name, OPEN)
    for name in [".vscode/tasks.json", "data/todos.json", "package.json"]:
        box.write(name, PRD)
    os.mkfifo(box.root / "notes.md")
    (box.root / "TODO.md").symlink_to("gone")
    assert discovery.survey(box.root) == []


def test_among_many_files_the_likeliest_are_loaded_first(box, monkeypatch):
    monkeypatch.setattr(discovery, "MOST_FILES", 3)
    for name in [*(f"docs/a{n}.md" for n in range(9)), "notes/z/plan.md"]:
        box.write(name, OPEN)
    assert [each.name for each in discovery.survey(box.root)] == [
        "notes/z/plan.md",
        "docs/a0.md",
        "docs/a1.md",
    ]
