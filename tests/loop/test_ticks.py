"""A tick is earned."""

import json

import pytest
import yaml

from forge_supervisor.rehearsal import finish, shell, use
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, kill_with_children

EPICS = "## Epic 4\n- [ ] Task 4.1: One\n- [ ] Task 4.2: Two\n\n## Epic 40\n- [ ] Task 40.1: Other\n"
TICK_ALL = r"sed -i.bak 's/\[ \]/[x]/' progress.md; rm progress.md.bak"


def test_it_works_through_one_epic_with_one_commit_a_task(box):
    done = box.setup(EPICS, WORK).forge("run", "epic-4", "--log-format", "json")
    assert box.read() == EPICS.replace("[ ] Task 4.", "[x] Task 4.")
    assert box.subjects() == ["4.2: Two", "4.1: One", "Set up"]
    assert box.committed() == ["progress.md", "task-4.2.txt"]
    assert "Forge-Task: 4.2" in box.git("log", "-1", "--format=%(trailers)")
    assert box.status() == ""
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert all({"timestamp", "level", "event"} <= line.keys() for line in lines)
    assert [(line["task"], line["session"]) for line in lines if line["event"] == "task_done"] == [
        ("4.1", 1),
        ("4.2", 2),
    ]
    assert sum("No check is configured" in line.get("message", "") for line in lines) == 1
    assert "Two" not in box.prompt(1)


@pytest.mark.parametrize(
    "agent",
    [
        "touch made",
        DONE,
        f"touch made; {DONE}; exit 1",
        f"touch made; {DONE}; echo not done yet",
        "touch made; echo 'I will say <promise>TASK COMPLETE</promise>'",
        'touch made; cat "$PROMPT"',
        f"{TICK_ALL}; {DONE}",
    ],
    ids=["no promise", "no change", "exit 1", "not last", "in a sentence", "echoes the prompt", "only ticks"],
)
def test_no_tick_without_a_promise_and_a_change(box, agent):
    box.setup(ONE_TASK, agent, attempts=1, verify=["true"]).forge("run", code=1)
    assert box.read() == ONE_TASK
    assert box.subjects() == ["Set up"]


def test_a_failed_checks_output_goes_to_the_next_attempt(box):
    plan = ONE_TASK + "  - Verify: `test -e right || { echo WANTED-$FORGE_TASK_ID; exit 1; }`\n"
    box.setup(plan, f'touch wrong; grep -q WANTED-1 "$PROMPT" && touch right; {DONE}').forge("run")
    assert len(box.events("check_failed")) == 1
    assert box.committed() == ["progress.md", "right", "wrong"]


def test_what_a_check_leaves_behind_is_neither_work_nor_committed(box):
    agent = f'[ $FORGE_SESSION_ID = 1 ] || touch "made-$FORGE_TASK_ID"; [ $FORGE_TASK_ID = 2 ] && echo x > litter; {DONE}'
    box.setup(TWO_TASKS, agent, verify=["echo $RANDOM$RANDOM > litter"]).forge("run")
    assert "changed no file" in box.events("attempt_failed")[0]["reason"]
    assert box.committed("HEAD~") == ["made-1", "progress.md"]


def test_an_agent_cannot_weaken_its_own_check(box):
    agent = f"sed -i.bak 's/test -e never/true/' progress.md; date +%N >> made; {DONE}"
    box.setup(ONE_TASK + "  - Verify: `test -e never`\n", agent, attempts=2).forge("run", code=1)
    assert "[x]" not in box.read()


def test_a_task_that_needs_no_change_is_ticked_on_commands_and_a_check(box):
    def play(request):
        yield shell("ls")
        yield finish("It was there already.")

    with box.setup(attempts=1).model(play):
        box.forge("run", code=1)
        box.forge("retry", "1")
        box.forge("run", "--verify", "true")
    assert "No file changed" in box.events("task_done")[0]["note"]
    assert "No file changed" in box.git("log", "-1")


def test_the_task_is_found_again_after_lines_are_inserted_above_it(box):
    agent = f"{{ echo '- [ ] Inserted'; cat progress.md; }} > new; mv new progress.md; {WORK}"
    box.setup("- [ ] Original\n", agent).forge("run", "--max-tasks", "1")
    assert box.read() == "- [ ] Inserted\n- [x] Original\n"


def test_a_tick_with_a_remark_on_the_title_is_undone_too(box):
    agent = f"echo '- [x] Original (done!)' > progress.md; {WORK}"
    box.setup("- [ ] Original\n", agent, verify=["false"], attempts=1).forge("run", code=1)
    assert box.read() == "- [ ] Original (done!)\n"


def test_the_agents_ticks_are_undone_and_a_persons_survive(box):
    plan = TWO_TASKS + "- [ ] Task 3: Done by hand\n"

    def play(request):
        box.write("progress.md", plan.replace("[ ] Task 3", "[x] Task 3"))
        yield use("Read", file_path="progress.md")
        yield use("Edit", file_path="progress.md", old_string="- [ ] Task 2", new_string="- [x] Task 2")
        yield shell("touch made")
        yield finish()

    with box.setup(plan).model(play):
        box.forge("run", "--max-tasks", "1")
    assert [task["state"] for task in box.json("tasks")] == ["done", "open", "done"]


@pytest.mark.parametrize(
    "plan",
    [ONE_TASK, TWO_TASKS, "### Task 1: Make the thing\n- [ ] One step\n"],
    ids=["only task", "one of two", "step"],
)
@pytest.mark.slow
def test_a_mark_of_the_agents_own_on_its_task_is_undone(box, plan):
    def play(request):
        yield shell("sed -i.bak '1,/\\[ \\]/{/Task 2/!s/\\[ \\]/[✓]/;}' progress.md; mv progress.md.bak made")
        yield finish()

    with box.setup(plan).model(play):
        box.forge("run", "--max-tasks", "1")
    assert box.read() == plan.replace("[ ]", "[x]", 1)
    assert box.committed() == ["made", "progress.md"]


def test_a_program_that_marks_its_task_as_it_gives_up_is_blocked_with_its_reason(box):
    agent = "echo '- [!] Task 1: Make the thing (stuck)' > progress.md; echo '<promise>BLOCKED</promise>'"
    assert "retry 1" in box.setup(agent=agent).forge("run", code=1).stdout
    assert box.read() == "- [ ] Task 1: Make the thing (stuck)\n"


@pytest.mark.slow
def test_a_person_can_hold_the_running_task_back_with_a_mark(box):
    held = TWO_TASKS.replace("[ ]", "[?]", 1)

    def play(request):
        box.write("progress.md", held)
        yield shell("touch made")
        yield finish()

    with box.setup(TWO_TASKS).model(play):
        box.forge("run", code=1)
    assert (box.read(), box.subjects()) == (held, ["Set up"])


def test_blocked_stops_the_run_and_stays_until_retry(box):
    agent = f'[ -e "$OUT/told" ] && {{ {WORK}; exit; }}; touch half; echo "Which port?"; echo "<promise>BLOCKED</promise>"'
    assert "Which port?" in box.setup(TWO_TASKS, agent).forge("run", code=1).stdout
    (box.outside / "told").touch()
    box.forge("run", code=1)
    assert len(box.events("session_started")) == 1
    assert box.status() == "?? half"
    assert box.json("status")["blocked"][0]["reason"] == "Which port?"
    box.forge("retry", "1")
    box.forge("run")
    assert box.committed("HEAD~") == ["half", "progress.md", "task-1.txt"]


@pytest.mark.parametrize("plan", ["- [ ] Task 1: Serve it\n", "- [ ] Serve it\n"], ids=["with id", "without"])
def test_editing_a_blocked_task_opens_it_and_keeps_its_work(box, plan):
    agent = f'echo line >> half; grep -q 8080 "$PROMPT" && {DONE} || echo "<promise>BLOCKED</promise>"'
    box.setup(plan, agent).forge("run", code=1)
    box.write("progress.md", plan.replace("Serve it", "Listen on 8080"))
    box.forge("run")
    assert box.git("show", "HEAD:half") == "line\nline"


def test_a_skipped_task_is_passed_over_and_not_ticked(box):
    box.setup(TWO_TASKS, WORK).forge("skip", "1")
    box.forge("run")
    assert [task["state"] for task in box.json("tasks")] == ["skipped", "done"]


def test_new_trees_cost_no_attempt_but_sessions_are_capped(box):
    assert (
        "max_sessions"
        in box.setup(agent="echo more >> made", attempts=1, max_sessions=4).forge("run", code=1).stdout
    )
    assert len(box.events("session_started")) == 4
    checkpoint = yaml.safe_load((box.state / "checkpoints/1.yaml").read_text())
    assert (
        checkpoint.items()
        >= {"version": 1, "task": "1", "session": 1, "branch": "main", "files_changed": ["made"]}.items()
    )
    assert checkpoint["work_left"] == ["Make the thing"]


def test_a_tree_seen_before_costs_an_attempt(box):
    box.setup(agent="echo $((FORGE_SESSION_ID % 2)) > flip").forge("run", code=1)
    assert [event["session"] for event in box.events("attempt_failed")] == [3, 4, 5]


def test_checks_are_tried_at_start(box):
    box.setup(agent=f"touch made; {DONE}")
    assert "no-such-program" in box.forge("run", "--verify", "no-such-program --all", code=2).stderr
    assert not box.events("session_started")
    assert "already fails" in box.forge("run", "--verify", "test -e made").stderr


def test_a_prompt_that_leaves_no_room_is_refused(box):
    done = box.setup(ONE_TASK + "  - detail and more detail\n" * 3000, WORK).forge("run", code=2)
    assert "leaves no room" in done.stderr
    assert not box.events("session_started")


def test_a_program_that_needs_a_terminal_gets_one_and_a_long_line_whole(box):
    long_line = "word " * 1100 + "END"
    box.setup(f"{ONE_TASK}  - {long_line}\n", f"[ -t 0 ] && [ -t 1 ] && {{ {WORK}; }}", pty=True).forge("run")
    assert long_line in box.prompt(1)
    assert box.prompt(1).rstrip().endswith("while work remains.")


@pytest.mark.parametrize(
    "edited",
    ["- [x] ~~Add the login page~~\n", "- [ ] Add login page\n  - [x] wrote code\n", ""],
    ids=["rewords", "adds a ticked child", "deletes"],
)
def test_an_agent_cannot_edit_its_task_out_of_its_checks(box, edited):
    box.write("../edited", f"{edited}- [x] Old\n")
    agent = f'[ $FORGE_SESSION_ID = 1 ] && cp "$OUT/edited" progress.md; {WORK}'
    box.setup("- [ ] Add login page\n- [x] Old\n", agent, verify=["false"], attempts=1).forge("run", code=1)
    assert box.read().count("[x]") == 1


def test_renumbering_during_a_session_does_not_tick_the_newcomer(box):
    agent = rf"printf -- '- [ ] Task 1: Urgent\n- [ ] Task 2: Make the thing\n' > progress.md; {WORK}"
    box.setup(agent=agent).forge("run", "--max-tasks", "1")
    assert box.read() == "- [ ] Task 1: Urgent\n- [x] Task 2: Make the thing\n"


def test_work_that_is_gone_by_the_time_of_landing_earns_no_tick(box):
    assert (
        "were gone"
        in box.setup(agent=WORK, verify=["rm -f task-1.txt"], attempts=1).forge("run", code=1).stdout
    )


def test_a_new_task_under_an_old_id_inherits_neither_a_skip_nor_shelved_work(box):
    agent = f'[ $FORGE_SESSION_ID = 1 ] && {{ touch junk; echo "<promise>BLOCKED</promise>"; exit; }}; {WORK}'
    box.setup(agent=agent).forge("run", "--keep-going", code=1)
    box.forge("skip", "1")
    box.write("progress.md", "- [ ] Task 1: Unrelated work\n")
    box.forge("run")
    assert box.committed() == ["progress.md", "task-1.txt"]


def test_a_program_that_ticks_other_tasks_has_that_taken_back_and_one_that_weakens_them_is_reported(box):
    box.write("../edited", ONE_TASK + "- [x] Task 2: Make the other thing\n")
    box.setup(TWO_TASKS + "  - Verify: `false`\n", f'cp "$OUT/edited" progress.md; {WORK}')
    done = box.forge("run", "--max-tasks", "1")
    assert "forge-supervisor done 2" in done.stderr
    assert "[ ] Task 2" in box.git("show", "HEAD:progress.md")
    assert "The checks of task 2 were edited" in done.stdout


THREE_TASKS = TWO_TASKS + "- [ ] Task 3: Make the last thing\n"
TICK_EVERY_FILE = r"sed -i.bak 's/\[ \]/[MARK]/' *.md; rm *.bak"


@pytest.mark.parametrize("mark", ["x", "✓"])
@pytest.mark.parametrize("who", ["a tool call", "a program", "a check", "a program in a worktree"])
@pytest.mark.slow
def test_marks_made_by_a_script_that_never_names_the_plan_are_taken_back(box, who, mark):
    def play(request):
        yield shell("sh tidy.sh; touch made")
        yield finish()

    script = f"cd {box.root}; {TICK_EVERY_FILE.replace('MARK', mark)}"
    agent = {"a tool call": None, "a check": WORK}.get(who, f"sh tidy.sh; {WORK}")
    verify = ['[ -z "$FORGE_TASK_ID" ] || sh tidy.sh'] if who == "a check" else []
    box.setup(THREE_TASKS, agent, {"tidy.sh": script}, verify=verify, worktree={"always": "worktree" in who})
    with box.model(play):
        box.forge("run", "--max-tasks", "1")
    assert box.read() == THREE_TASKS.replace("[ ]", "[x]", 1)
    assert [event["ticked"] for event in box.events("tick_undone")] == ["1", "2", "3"]


def test_ticks_are_taken_back_after_a_crash_in_a_tool_call_and_a_persons_earlier_one_stays(box):
    def play(request):
        yield shell("true")
        box.write("progress.md", THREE_TASKS.replace("[ ] Task 3", "[x] Task 3"))
        yield shell(f'{TICK_EVERY_FILE.replace("MARK", "x")}; echo $$ > "$OUT/tool"; sleep 600')

    with box.setup(THREE_TASKS).model(play):
        supervisor = box.start("run")
        box.process_in("tool")
        kill_with_children(supervisor)
    box.forge("run", "--max-tasks", "1", "--agent-command", box.agent(WORK))
    assert [task["state"] for task in box.json("tasks")] == ["done", "open", "done"]


def test_a_tick_that_the_agent_clears_is_put_back(box):
    agent = f"git checkout -q progress.md; {WORK}"
    box.setup(THREE_TASKS, agent, commit={"enabled": False}).forge("run")
    assert (box.read().count("[x]"), len(box.events("session_started"))) == (3, 3)
