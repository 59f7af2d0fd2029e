import pytest

from forge_supervisor.plan import lint


def findings(plan, selector=None, *, has_project_checks=True):
    found = lint(
        plan, selector, has_project_checks=has_project_checks, count_tokens=lambda text: len(text.split())
    )
    return [(finding.kind, finding.line, finding.severity) for finding in found]


@pytest.mark.parametrize(
    ("fits", "too_big", "kind"),
    [
        ("a\n  Tokens: 12K", "a\n  Tokens: ~13K", "too_many_tokens"),
        ("a\n  " + "word " * 11_000, "a\n  " + "word " * 12_000, "too_many_tokens"),
        ("a\n  Time: 15 min", "a\n  Time: 1 hour", "too_long"),
        ("a\n  Files: a.py, b.py", "a\n  Files: a.py, b.py, c.py", "too_many_files"),
        ("Add salt and pepper", "Add login and migrate the database", "several_concerns"),
    ],
    ids=["estimate", "text", "time", "files", "concerns"],
)
def test_open_tasks_that_are_too_big_are_reported(read, fits, too_big, kind):
    assert findings(read(f"- [ ] {too_big}")) == [(kind, 1, "warning")]
    assert findings(read(f"- [ ] {fits}")) == findings(read(f"- [x] {too_big}")) == []


def test_a_task_needs_something_to_verify_it_by(read):
    plan = read("- [ ] a\n  Verify: `make`\n- [ ] b\n  Verify: it looks right\n")
    assert [kind for kind, *_ in findings(plan, has_project_checks=False)] == [
        "not_a_command",
        "unverifiable",
    ]
    assert findings(plan) == [("not_a_command", 3, "warning")]


def test_what_is_passed_over_or_duplicated_is_listed_for_the_chosen_epic(read):
    plan = read("## Epic 1\n- [ ] T01 a\n- [ ] T01 b\n- [?] c\n## Epic 2\n- [ ]* d\n")
    assert findings(plan, "1") == [("duplicate_id", 3, "warning"), ("passed_over", 4, "warning")]
    assert findings(plan, "2") == [("passed_over", 6, "note")]


def test_cycles_and_unknown_ids_are_errors(read):
    text = "- [ ] T01 a\n  Depends: T02\n- [ ] T02 b\n  Depends: T01\n- [ ] T03 c\n  Depends: T01, T0\n"
    assert findings(read(text)) == [("dependency_cycle", 1, "error"), ("unknown_dependency", 5, "error")]
    assert findings(read(text.replace("[ ] T02", "[x] T02"))) == [("unknown_dependency", 5, "error")]


def test_epics_that_wait_for_each_other_are_a_cycle(read):
    plan = read("## Epic 1\nDependencies: Epic 2\n- [ ] a\n## Epic 2\nDependencies: 1, 7\n- [ ] b\n")
    assert findings(plan) == [("dependency_cycle", 3, "error"), ("unknown_dependency", 4, "warning")]
