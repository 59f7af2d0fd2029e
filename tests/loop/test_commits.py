"""One commit a task, and the user's own work left as it was."""

import pytest

from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK

LINES = "".join(f"line {n}\n" for n in range(20))


def edit(name, old, new):
    return f"sed -i.bak 's/^{old}$/{new}/' {name}; rm {name}.bak"


@pytest.mark.parametrize(
    "also", ["", "git add -A;", "git add -A; git commit -qm one; git commit -qm two --allow-empty;"]
)
def test_the_users_uncommitted_and_staged_work_stays_so(box, also):
    agent = f"{edit('shared', 'line 18', 'task')}; touch made; {also} {DONE}"
    box.setup(agent=agent, files=dict.fromkeys(("shared", "staged", "loose"), LINES))
    box.write("staged", "staged\n")
    box.git("add", "staged")
    box.write("staged", "staged, then edited\n")
    box.write("loose", "mine\n")
    box.write("untracked", "mine\n")
    box.write("shared", LINES.replace("line 1\n", "mine\n"))
    before = box.status()
    box.forge("run")
    assert box.subjects() == ["1: Make the thing", "Set up"]
    assert box.committed() == ["made", "progress.md", "shared"]
    assert box.git("show", "HEAD:shared") + "\n" == LINES.replace("line 18", "task")
    assert box.status() == before
    assert box.git("show", ":staged") == "staged"


def test_a_task_that_changes_the_users_lines_is_blocked(box):
    box.setup(agent=f"{edit('shared', 'mine', 'task')}; {DONE}", files={"shared": LINES})
    box.write("shared", LINES.replace("line 1\n", "mine\n"))
    said = box.forge("run", code=1).stdout
    assert box.read() == ONE_TASK
    assert "mine" in box.git("show", said.partition("`git show ")[2].partition("FILE")[0] + "shared")
    box.commit("Keep both")
    box.forge("retry", "1")
    box.forge("run")


def test_work_that_git_status_is_set_to_hide_is_still_the_users(box):
    box.setup(agent=WORK)
    box.git("config", "status.showUntrackedFiles", "no")
    box.write("notes/mine", "mine\n")
    box.forge("run")
    assert box.committed() == ["progress.md", "task-1.txt"]


def test_an_empty_file_that_the_user_means_to_add_stays_so(box):
    box.setup(agent=WORK).write("soon", "")
    box.git("add", "--intent-to-add", "soon")
    box.forge("run")
    assert box.status() == " A soon"


def test_an_ignored_plan_stays_out_of_the_commit_though_the_agent_adds_it(box):
    box.setup(agent=f"git add --force progress.md; {WORK}", files={".gitignore": "progress.md\n"}).forge(
        "run"
    )
    assert (box.committed(), box.status()) == (["task-1.txt"], "")


def test_the_users_commits_and_pushed_ones_are_never_rewritten(box):
    box.git("init", "-q", "--bare", "../remote")
    box.git("remote", "add", "origin", "../remote")
    agent = (
        "echo 1 > a; git add a; git commit -qm pushed; git push -q origin main\n"
        "touch b; git add b; env -u GIT_REFLOG_ACTION git commit -qm users\n"
        f"echo 2 > a; git commit -qam folded; {DONE}"
    )
    box.setup(agent=agent).forge("run")
    assert box.subjects() == ["1: Make the thing", "users", "pushed", "Set up"]
    assert box.committed() == ["a", "progress.md"]


def test_a_hooks_refusal_is_a_failed_check(box):
    box.setup(agent=f'grep -q UNTIDY "$PROMPT" && touch tidy; {WORK}')
    box.hook("pre-commit", "git diff --cached --name-only | grep -q tidy || { echo UNTIDY; exit 1; }")
    box.forge("run")
    assert [event["command"] for event in box.events("check_failed")] == ["git commit"]
    assert len(box.subjects()) == 2


@pytest.mark.parametrize("flags", [[], ["--worktree"]], ids=["in place", "worktree"])
def test_a_hook_that_stages_everything_does_not_commit_the_users_work(box, flags):
    agent = f"{edit('shared', 'line 18', 'task')}; touch made; {DONE}"
    box.setup(agent=agent, files=dict.fromkeys(("shared", "loose", "gone"), LINES))
    box.hook("pre-commit", "echo tidied >> made; touch generated; git add -A")
    box.hook("commit-msg", 'echo "Change-Id: 1" >> "$1"')
    box.write("loose", "mine\n")
    box.write("untracked", "mine\n")
    box.write("shared", LINES.replace("line 1\n", "mine\n"))
    (box.root / "gone").unlink()
    before = box.status()
    box.forge("run", *flags)
    assert box.subjects() == ["1: Make the thing", "Set up"]
    assert box.committed() == ["generated", "made", "progress.md", "shared"]
    assert box.git("show", "HEAD:shared") + "\n" == LINES.replace("line 18", "task")
    assert box.git("show", "HEAD:made") == "tidied"
    assert box.git("log", "-1", "--format=%B").count("Change-Id") == 1
    assert box.status() == before
    assert box.query("SELECT commit_id FROM tasks") == [(box.git("rev-parse", "HEAD"),)]


def test_a_hook_may_reformat_the_staged_part_of_a_file_that_the_user_edited_too(box):
    box.setup(agent=f"{edit('shared', 'line 18', 'task')}; {DONE}", files={"shared": LINES})
    tidied = "$(git show :shared | sed s/task/TASK/ | git hash-object -w --stdin)"
    box.hook("pre-commit", f"git update-index --cacheinfo 100644,{tidied},shared")
    box.write("shared", LINES.replace("line 1\n", "mine\n"))
    box.forge("run")
    assert box.git("show", "HEAD:shared") + "\n" == LINES.replace("line 18", "TASK")


def test_the_users_work_that_hooks_staged_and_pushed_is_reported_and_not_rewritten(box):
    box.git("init", "-q", "--bare", "../remote")
    box.git("remote", "add", "origin", "../remote")
    box.setup(agent=WORK).write("untracked", "mine\n")
    box.hook("pre-commit", "git add -A")
    box.hook("post-commit", "git push -q origin main")
    box.forge("run")
    assert box.git("rev-parse", "HEAD") == box.git("rev-parse", "origin/main")
    assert any("uncommitted work in untracked" in event.get("message", "") for event in box.events())


def test_a_hook_that_hangs_is_ended_and_the_tick_taken_back(box):
    box.setup(agent=WORK, attempts=1, timeouts={"check": "0.5s"})
    box.hook("pre-commit", "echo '- [ ] Added meanwhile' >> progress.md; sleep 600")
    assert "timed out" in box.forge("run", code=1).stdout
    assert box.read() == ONE_TASK + "- [ ] Added meanwhile\n"


def test_it_commits_only_on_the_branch_where_the_task_began(box):
    assert "other" in box.setup(agent=f"git checkout -qb other; {WORK}").forge("run", code=1).stdout
    assert box.git("rev-list", "--count", "main", "other") == "1"


def test_committing_can_be_turned_off(box):
    box.setup(TWO_TASKS, f"echo $FORGE_TASK_ID > same; {DONE}", commit={"enabled": False}).forge("run")
    assert box.read().count("[x]") == 2
    assert box.subjects() == ["Set up"]


def test_an_ignored_plan_is_ticked_and_not_committed_and_the_message_is_a_template(box):
    box.setup(
        agent=WORK,
        files={".gitignore": "progress.md\n"},
        commit={"message": "feat({{ task.id }}): {{ files[0:1] | join }}"},
    )
    box.forge("run")
    assert (box.subjects()[0], box.committed()) == ("feat(1): task-1.txt", ["task-1.txt"])
    assert "[x]" in box.read()


def test_a_repository_with_no_commit_and_a_project_in_a_subfolder(box):
    box.write("app/progress.md", ONE_TASK)
    box.forge("-C", "app", "run", "--agent-command", box.agent(WORK))
    assert box.committed() == ["app/progress.md", "app/task-1.txt"]


def test_odd_names_deletions_and_shell_syntax_in_a_title_stay_text(box):
    agent = f"rm old; mkdir old; touch old/inner 'sp ace' ':(glob)*' é; ln -s old link; {DONE}"
    box.setup("- [ ] Fix $(touch owned) `touch owned` {{ 7 * 7 }}\n", agent, files={"old": "x"}).forge("run")
    assert box.status() == ""
    assert not (box.root / "owned").exists()
    assert box.subjects()[0] == "Fix $(touch owned) `touch owned` {{ 7 * 7 }}"


def test_edits_made_between_runs_are_the_users(box):
    box.setup(
        agent=f'[ $FORGE_SESSION_ID = 1 ] && {{ touch half; echo "<promise>BLOCKED</promise>"; exit; }}; {WORK}'
    )
    box.forge("run", code=1)
    box.write("mine", "mine")
    box.forge("retry", "1")
    box.forge("run")
    assert box.committed() == ["half", "progress.md", "task-1.txt"]
    assert box.status() == "?? mine"


@pytest.mark.parametrize("rewrite", ["git add -A; git commit -q --amend -m mine", "git reset -q HEAD~"])
def test_a_commit_that_the_agent_rewrote_is_put_back(box, rewrite):
    box.setup(agent=f"touch made; {rewrite}; {DONE}").write("theirs", "theirs")
    box.commit("The user's")
    theirs = box.git("rev-parse", "HEAD")
    box.forge("run")
    assert (box.git("rev-parse", "HEAD~"), box.committed(), box.status()) == (
        theirs,
        ["made", "progress.md"],
        "",
    )


def test_editing_gitignore_neither_takes_nor_trips_over_the_users_files(box):
    box.setup(agent=f"echo '*.log' > .gitignore; {DONE}", files={".gitignore": ".env\n", ".env": "secret"})
    box.write("my.log", "mine")
    box.forge("run")
    assert (box.committed(), box.status(), box.read("my.log")) == (
        [".gitignore", "progress.md"],
        "?? .env",
        "mine",
    )


def test_what_a_hook_reformats_does_not_block_the_next_task(box):
    box.setup(TWO_TASKS, f"echo $FORGE_TASK_ID > same; {DONE}").hook("pre-commit", "echo tidied >> same")
    box.forge("run")
    assert box.git("show", "HEAD:same") == "2"


def test_broken_signing_stops_the_run_and_costs_no_second_session(box):
    box.setup(agent=WORK).git("config", "gpg.program", "false")
    box.git("config", "commit.gpgsign", "true")
    assert "git cannot commit" in box.forge("run", code=2).stderr
    box.git("config", "commit.gpgsign", "false")
    box.forge("run")
    assert box.git("show", "HEAD:task-1.txt") == "1"
