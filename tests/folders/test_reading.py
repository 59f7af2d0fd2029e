import pytest

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Check, disk
from forge_supervisor.plan.folders import bundle
from tests.folders.samples import PHASE, ROADMAP, backlog_task, bead, gsd_plan, gsd_task

PLAN = f"{PHASE}/01-01-PLAN.md"


@pytest.fixture
def load(tmp_path):
    def load(name, files=None):
        for path, text in (files or {}).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        return plans.load(tmp_path / name, tmp_path)

    return load


def open_ids(plan):
    return [task.id for task in plan.tasks if task.state == "open"]


def apply(plan, data):
    assert plans.save(plan.path, data, expected=plan.raw)
    return plans.load(plan.path, plan.root)


def test_a_bundle_gives_back_every_byte():
    files = {"a": b"", 'b\n"c': b'\n"x"\n \n\r\n\xff\0', "é": b" \n"}
    assert bundle.unpack(bundle.pack("gsd", files)) == files
    with pytest.raises(PlanError, match="newer"):
        bundle.unpack(bundle.pack("gsd", files).replace(b"Format 1", b"Format 2"))


@pytest.mark.parametrize("name", ["backlog", "backlog/tasks"])
def test_backlog_tasks_come_in_its_own_order_after_what_they_wait_for(load, name):
    files = backlog_task(10, "Ten") | backlog_task(9, "Nine", more="dependencies:\n  - task-010\n  - TASK-1")
    files |= backlog_task(11, "Urgent", more="priority: high") | backlog_task(12, "Top", more="ordinal: 1000")
    files |= backlog_task(13, "Dropped", "Won't Do") | {"backlog/tasks/readme.md": "Tasks live here.\n"}
    files["backlog/completed/task-1 - Old.md"] = "---\nid: TASK-1\nstatus: Done\n---\n"
    plan = load(name, files)
    assert open_ids(plan) == ["TASK-12", "TASK-11", "TASK-10", "TASK-9"]
    assert plan.get("TASK-9").depends == ("TASK-10", "TASK-1")
    assert disk.file_of(plan, "TASK-9") == plan.root / "backlog/tasks/task-9 - Nine.md"
    assert not plan.warnings and disk.is_one_plan(plan.path)


def test_a_backlog_parent_is_done_with_its_last_subtask(load):
    files = backlog_task(1, "First") | backlog_task(2, "Parent", more="dependencies: [TASK-1]")
    files |= backlog_task(3, "After", more="dependencies: [TASK-2]")
    for number in ("2.1", "2.2"):
        files |= backlog_task(number, "Part", more="parent_task_id: TASK-2")
    plan = before = load("backlog", files)
    assert plans.prerequisites(plan) == {
        "TASK-1": (),
        "TASK-2.1": ("TASK-1",),
        "TASK-2.2": ("TASK-1",),
        "TASK-3": ("TASK-2.1", "TASK-2.2"),
    }
    for name, statuses in (("TASK-2.1", 1), ("TASK-2.2", 3)):
        plan = apply(plan, plans.tick(plan, plan.get(name)))
        assert plan.raw.count(b"status: Done") == statuses
    assert plans.restore_marks(plan, before, ["TASK-2.1", "TASK-2.2"]) == before.raw


def test_one_backlog_file_is_one_task(load):
    files = backlog_task(2, "Date it", more="dependencies: [TASK-1]", body="Verify: `pytest -q`")
    plan = load(*files, files)
    [task] = plan.tasks
    assert (task.title, task.checks) == ("Date it", (Check("pytest -q"),))
    assert task.acceptance == ("It survives a restart", "Nothing else changes")
    assert "depends on TASK-1" in plan.warnings[0]


def test_done_is_the_projects_last_status(load):
    files = backlog_task(1, "Old", "Fertig") | backlog_task(2, "New", "Offen")
    plan = load("backlog", files | {"backlog/config.yml": 'statuses: ["Offen", "Fertig"]\n'})
    assert open_ids(plan) == ["TASK-2"]
    assert plans.tick(plan, plan.get("TASK-2")).count(b"status: Fertig") == 2


def test_a_task_that_was_filed_away_as_completed_comes_back(load, tmp_path):
    before = load("backlog", files := backlog_task(1, "One"))
    apply(before, plans.tick(before, before.tasks[0]))
    (tmp_path / "backlog/completed").mkdir()
    (tmp_path / next(iter(files))).rename(tmp_path / "backlog/completed/task-1 - One.md")
    now = load("backlog")
    assert apply(now, plans.restore_marks(now, before, ["TASK-1"])).raw == before.raw


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("dependencies: [TASK-1", "line 6: this is not valid YAML"),
        ("x: &a [1]\ndependencies: [*a, *a]", "line 7: `dependencies` is nested, or is an alias"),
        ("dependencies: " + "[" * 100_000, "line 6: "),
        ("parent_task_id: TASK-2", "line 6: its parents go round in a circle"),
        ("<<<<<<< HEAD", "line 6: a merge conflict"),
    ],
    ids=["invalid", "alias", "deep", "circle", "conflict"],
)
def test_bad_front_matter_is_named_by_file_and_line(load, more, said):
    with pytest.raises(PlanError, match=f"task-2 - Two.md, {said}"):
        load("backlog", backlog_task(1, "One") | backlog_task(2, "Two", more=more))


def test_the_size_limit_holds_for_the_files_together(load):
    body = "x" * (plans.MAX_BYTES // 2)
    with pytest.raises(PlanError, match="larger than"):
        load("backlog", backlog_task(1, "One", body=body) | backlog_task(2, "Two", body=body))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_alike(load, encoding):
    files = backlog_task(1, "Café") | {PLAN: gsd_plan(gsd_task("Café"))}
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    for name in ("backlog", ".planning", *files):
        plan = load(name, saved)
        assert [task.title for task in plan.tasks] == ["Café"]
        assert open_ids(plans.parse(plans.tick(plan, plan.tasks[0]), plan.path, plan.root)) == []


def test_a_plan_of_boxes_is_not_taken_for_either(load, tmp_path):
    text = f"---\nid: SPEC-1\nstatus: draft\n---\n- [ ] Parse this\n\n```xml\n{gsd_task('No')}```\n"
    assert [task.title for task in load("plans/PLAN.md", {"plans/PLAN.md": text}).tasks] == ["Parse this"]
    assert not disk.is_one_plan(tmp_path / "plans")


def test_a_gsd_plans_tasks_and_their_fields(load):
    text = gsd_plan(
        gsd_task("Store", verify="<automated>make a &amp;&amp; make b 2>&1</automated>"),
        gsd_task("Date", verify="The page looks right"),
        gsd_task("Wait", verify="<automated>MISSING - wave 0 writes it</automated>"),
        gsd_task("Look", "checkpoint:human-verify"),
    )
    store, date, wait, look = load(PLAN, {PLAN: text}).tasks
    assert (store.id, store.title, store.line) == ("01-01.1", "Store", 12)
    assert (store.targets, store.acceptance) == (("seeds/store.py",), ("It works.",))
    assert (store.checks, date.checks, wait.checks) == ((Check("make a && make b 2>&1"),), (), ())
    assert (date.depends, date.for_person, look.for_person) == (("01-01.1",), False, True)


def test_an_unclosed_gsd_task_is_named(load):
    text = gsd_plan(gsd_task("One").replace("</task>", ""), gsd_task("Two"))
    with pytest.raises(PlanError, match=r"01-01-PLAN\.md, line 12: this <task> is never closed"):
        load(".planning", {PLAN: text})


def test_a_gsd_task_in_a_comment_or_an_example_is_no_task(load):
    example = "<action>\n```xml\n<task>\n<name>Example</name>\n</task>\n```\n</action>"
    text = gsd_plan(
        f"<task>\n<name>One</name>\n{example}\n</task>\n",
        f"<!--\n{gsd_task('Old')}-->\n",
        '<task id="2" title="Two">Do it.</task>\n',
    )
    assert [task.title for task in load(PLAN, {PLAN: text}).tasks] == ["One", "Two"]


def test_an_icon_before_a_backlog_status_does_not_hide_it(load):
    statuses = ["To Do", "✅ Done", "❌ Cancelled"]
    files = {"backlog/config.yml": f"statuses: [{', '.join(statuses)}]\n"}
    for number, status in enumerate(statuses, 1):
        files[f"backlog/tasks/task-{number}.md"] = (
            f"---\nid: task-{number}\ntitle: A\nstatus: {status}\n---\n"
        )
    assert [task.state for task in load("backlog", files).tasks] == ["open", "done", "skipped"]


def test_gsd_plans_wait_for_earlier_waves_and_phases(load):
    files = {
        PLAN: gsd_plan(gsd_task("A"), matter="wave: 2"),
        f"{PHASE}/01-02-PLAN.md": gsd_plan(gsd_task("B"), matter="wave: 1"),
        f"{PHASE}/01-03-PLAN.md": gsd_plan(gsd_task("C"), matter="wave: 1"),
        ".planning/phases/10-end/10-01-PLAN.md": gsd_plan(gsd_task("E")),
        ".planning/phases/2.1-fix/2.1-01-PLAN.md": gsd_plan(gsd_task("D")),
    }
    assert [(task.title, task.epic, task.depends) for task in load(".planning", files).tasks] == [
        ("B", "1", ()),
        ("C", "1", ()),
        ("A", "1", ("01-02.1", "01-03.1")),
        ("D", "2.1", ("01-01.1",)),
        ("E", "10", ("2.1-01.1",)),
    ]


@pytest.mark.parametrize("name", [".planning", ".planning/phases", PHASE])
def test_gsd_sees_a_summary_only_when_a_plan_is_done_and_its_roadmap_stays_true(load, tmp_path, name):
    files = {PLAN: gsd_plan(gsd_task("A"), gsd_task("B")), f"{PHASE}/01-02-PLAN.md": gsd_plan(gsd_task("C"))}
    plan = before = load(name, files | {".planning/ROADMAP.md": ROADMAP})
    seen = []
    for task in before.tasks:
        plan = apply(plan, plans.tick(plan, task))
        records = sorted(path.name for path in (tmp_path / PHASE).iterdir() if "PLAN" not in path.name)
        seen.append(
            (len(open_ids(plan)), records, (tmp_path / ".planning/ROADMAP.md").read_text().count("[x]"))
        )
    assert seen == [
        (2, ["01-01-PROGRESS.md"], 0),
        (1, ["01-01-SUMMARY.md"], 1),
        (0, ["01-01-SUMMARY.md", "01-02-SUMMARY.md"], 3),
    ]
    assert (tmp_path / PLAN).read_text() == files[PLAN]
    assert apply(plan, plans.restore_marks(plan, before, open_ids(before))).raw == before.raw


def test_what_depends_on_a_blocked_task_is_not_run(load):
    files = backlog_task(1, "One", "Blocked") | backlog_task(2, "Two", more="dependencies: [TASK-1]")
    files |= backlog_task(3, "Three", "Cancelled") | backlog_task(4, "Four", more="dependencies: [TASK-3]")
    plan = load("backlog", files)
    assert open_ids(plan) == ["TASK-4"]
    assert "TASK-1" in plan.warnings[0]


@pytest.mark.parametrize(("name", "whole"), [("backlog", "TASK-1"), (".planning", "01-01")])
def test_a_parent_can_be_one_task(load, name, whole):
    files = backlog_task(1, "Parent") | backlog_task(2, "Next", more="dependencies: [TASK-1.2]")
    files |= backlog_task(1.1, "Alpha", more="parent_task_id: TASK-1")
    files |= backlog_task(1.2, "Beta", more="parent_task_id: TASK-1\ndependencies: [TASK-1.1]")
    files[PLAN] = gsd_plan(gsd_task("Alpha"), gsd_task("Beta"))
    files[f"{PHASE}/01-02-PLAN.md"] = gsd_plan(gsd_task("Next"), matter='depends_on: ["01-01"]')
    leaves = load(name, files)
    plan = plans.load(leaves.path, leaves.root, plans.Choices(unit="parent"))
    first, second = plan.tasks
    assert plans.prerequisites(plan) == {whole: (), second.id: (whole,)}
    assert "Alpha" in first.block and "Beta" in first.block
    ticked = plans.tick(plan, first)
    assert open_ids(plans.parse(ticked, plan.path, plan.root)) == [second.id]
    assert (
        plans.restore_marks(plans.parse(ticked, plan.path, plan.root, plan.choices), plan, [whole])
        == plan.raw
    )


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("backlog", backlog_task(1, "Sow", more="issue: '#7'", body="Issue: #7\n- Issue: #7")),
        (".planning", {PLAN: gsd_plan(gsd_task("Sow", verify="true\nIssue: #7\n"), matter="issue: '#7'")}),
        (".beads", {".beads/issues.jsonl": bead("a-1", "Sow").replace("}", ', "issue": "#7"}')}),
    ],
)
def test_an_issue_field_closes_nothing_where_an_agents_could_not_be_taken_back(load, name, files):
    (task,) = load(name, files).tasks
    assert (task.issues, task.closes) == ((), ())
