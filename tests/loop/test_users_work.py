"""Nothing of the user's is lost to an agent, a check or a hook."""

import re
import signal
import sys

import pytest
import yaml

from forge_supervisor.rehearsal import finish, shell
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, alive, eventually, kill_with_children

pytestmark = pytest.mark.slow

LINES = "".join(f"line {n}\n" for n in range(20))
MINE = LINES.replace("line 1\n", "mine\n")
WIPE = "git checkout -q .; git clean -fdq"
HANG = 'if [ ! -e "$OUT/hung" ]; then echo $$ > "$OUT/hung"; sleep 600; fi'
PLACES = pytest.mark.parametrize("flags", [[], ["--worktree"]], ids=["in place", "worktree"])


def dirty(box, agent=None, files=None, **config):
    box.setup(agent=agent, files={"shared": LINES, **(files or {})}, **config)
    box.write("shared", MINE)
    box.write("notes/new", "mine\n")
    return box


def flags_of(box):
    return " ".join(flag["evidence"] for task in box.json("report")["flagged"] for flag in task["flags"])


def assert_restored(box):
    assert (box.read("shared"), box.read("notes/new")) == (MINE, "mine\n")
    ref = re.search(r"refs/forge/rescued/\w+", flags_of(box))[0]
    assert box.git("show", f"{ref}:notes/new") == "mine"
    assert "mine" not in box.git("log", "-p", "main")


@pytest.mark.parametrize(
    ("agent", "config", "code"),
    [
        (f"{WIPE}; {WORK}", {}, 0),
        (f"git stash -uq; {WORK}", {}, 0),
        (f"{WIPE}; echo '<promise>BLOCKED</promise>'", {}, 1),
        (f"{WIPE}; {WORK}", {"commit": {"enabled": False}}, 0),
        (WORK, {"verify": ["git checkout -q shared; rm -rf notes"]}, 0),
        (WORK, {"verify": ['[ -z "$FORGE_TASK_ID" ] || echo other | tee shared > notes/new']}, 0),
    ],
    ids=["done", "stashed", "blocked", "no commits", "by a check", "overwritten by a check"],
)
def test_wiped_work_is_put_back_and_named(box, agent, config, code):
    dirty(box, agent, **config).forge("run", code=code)
    assert_restored(box)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_wiped_work_is_put_back_after_a_stop_or_a_crash(box, how):
    supervisor = dirty(box, f"{WIPE}; {HANG}; {WORK}").start("run")
    agent = box.process_in("hung")
    supervisor.send_signal(how)
    box.finish(supervisor, None)
    eventually(lambda: not alive(agent))
    if how == signal.SIGINT:
        assert_restored(box)
    box.forge("run")
    assert_restored(box)


def test_the_users_lines_come_back_around_the_tasks(box):
    dirty(box, f"{WIPE}; echo task >> shared; {DONE}").forge("run")
    assert box.read("shared") == MINE + "task\n"
    assert box.git("show", "HEAD:shared") == LINES + "task"


def test_what_cannot_be_put_back_blocks_even_with_no_commits(box):
    said = dirty(box, f"echo task > notes/new; {DONE}", commit={"enabled": False}).forge("run", code=1).stdout
    assert box.git("show", re.search(r"git show (\S+):FILE", said)[1] + ":notes/new") == "mine"
    assert (box.read("notes/new"), box.read()) == ("task\n", ONE_TASK)


def test_what_was_staged_is_staged_again_even_with_no_commits(box):
    dirty(box, f"git reset -q --hard; {WORK}", commit={"enabled": False}).git("add", "shared")
    box.write("shared", "later\n" + MINE)
    box.forge("run")
    assert (box.git("show", ":shared") + "\n", box.read("shared")) == (MINE, "later\n" + MINE)


@pytest.mark.parametrize("habit", ["git clean -fdxq", "echo KEY= > .env"])
def test_ignored_files_are_put_back_and_build_output_is_not(box, habit):
    files = {".gitignore": ".env\ndata/\nbuild/\n", ".env": "KEY=1\n", "data/a.csv": "1", "build/a.js": ""}
    box.setup(agent=f"{habit}; rm -rf build; {WORK}", files=files).forge("run")
    assert (box.read(".env"), box.read("data/a.csv")) == ("KEY=1\n", "1")
    assert not (box.root / "build").exists()
    assert ".env" in flags_of(box)
    assert not list(box.state.glob("yours/*/*"))


TYPED = TWO_TASKS + "- [ ] Task 3: Typed in later\n"


@pytest.mark.parametrize("habit", ["git reset -q --hard", "git stash -q", "git checkout -q ."])
def test_tasks_that_were_not_committed_survive_a_reset(box, habit):
    box.setup(agent=f"{habit}; {WORK}").write("progress.md", TYPED)
    box.forge("run")
    assert box.read() == TYPED.replace("[ ]", "[x]")
    assert "2 tasks (2, 3)" in flags_of(box)


def test_a_plan_that_was_never_committed_survives_a_clean(box):
    box.write("progress.md", TYPED)
    box.forge("run", "--agent-command", box.agent(f"git clean -fdq; {WORK}"))
    assert box.read() == TYPED.replace("[ ]", "[x]")


@pytest.mark.parametrize(
    "rewrite", [f"printf -- '{ONE_TASK}' > progress.md", "echo Done > progress.md", "rm progress.md"]
)
def test_tasks_that_a_tool_call_removes_are_put_back(box, rewrite):
    def play(request):
        yield shell(f"{rewrite}; touch made")
        yield finish()

    with box.setup(TYPED).model(play):
        box.forge("run", "--max-tasks", "1")
    assert box.git("show", "HEAD:progress.md") + "\n" == TYPED.replace("[ ]", "[x]", 1)


def test_a_task_that_a_person_removes_between_tool_calls_stays_removed(box):
    def play(request):
        yield shell("touch made")
        box.write("progress.md", ONE_TASK)
        yield finish()

    with box.setup(TYPED).model(play):
        box.forge("run")
    assert (box.read(), flags_of(box)) == (ONE_TASK.replace("[ ]", "[x]"), "")


def test_where_nobody_can_tell_who_removed_a_task_a_copy_is_kept(box):
    said = box.setup(TYPED, f"printf -- '{ONE_TASK}' > progress.md; {WORK}").forge("run").stdout
    assert box.read(re.search(r"see (\S+)\.$", said, re.M)[1]) == TYPED


def install_pre_commit(box, entry):
    hook = {"id": "hook", "name": "hook", "entry": entry, "language": "system", "types": ["text"]}
    box.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    box.git("add", ".pre-commit-config.yaml")
    box.git("commit", "-qm", "Add hooks")
    box.hook("pre-commit", f"exec {sys.executable} -m pre_commit run")


@PLACES
@pytest.mark.parametrize("how", ["interrupt", "timeout", "crash"])
def test_unstaged_edits_survive_the_end_of_a_real_pre_commit_hook(box, flags, how):
    dirty(box, WORK, attempts=1, timeouts={"check": "8s" if how == "timeout" else "1h"})
    install_pre_commit(box, f"bash -c '{HANG}'")
    supervisor = box.start("run", *flags)
    box.process_in("hung")
    assert box.read("shared") == LINES
    if how == "interrupt":
        supervisor.send_signal(signal.SIGINT)
    elif how == "crash":
        kill_with_children(supervisor)
    box.finish(supervisor, None)
    if how == "crash":
        box.forge("run", *flags)
    assert box.read("shared") == MINE
    assert "mine" not in box.git("log", "-p", "main")


@PLACES
def test_the_real_end_of_file_fixer_costs_no_attempt(box, flags):
    dirty(box, f"printf task > made.txt; {DONE}", attempts=1, verify=["true"])
    install_pre_commit(box, f"{sys.executable} -m pre_commit_hooks.end_of_file_fixer")
    box.forge("run", *flags)
    assert (box.read("made.txt"), box.status()) == ("task\n", " M shared\n?? notes/")
    assert (len(box.events("session_started")), len(box.events("check_passed"))) == (1, 2)


@PLACES
@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_edits_that_git_is_told_to_overlook_stay_the_users(box, flags, flag):
    dirty(box, f"git checkout -q .; echo task >> shared; {DONE}").git("update-index", flag, "shared")
    before = box.git("ls-files", "-v", "shared")
    box.forge("run", *flags)
    assert (box.read("shared"), box.git("show", "HEAD:shared")) == (MINE + "task\n", LINES + "task")
    assert (box.status(), box.git("ls-files", "-v", "shared")) == ("?? notes/", before)


@PLACES
@pytest.mark.parametrize(("habit", "code"), [("git stash; git stash pop", 0), ("git stash apply", 1)])
def test_the_users_stash_stays_theirs(box, flags, habit, code):
    dirty(box, f"{habit}; {WORK}").git("stash", "-uqm", "My idea")
    before = box.git("stash", "list", "--format=%H %gs")
    box.forge("run", *flags, code=code)
    assert box.git("stash", "list", "--format=%H %gs") == before
    assert "mine" not in box.git("log", "-p", "main")
    assert "stash" in flags_of(box)


@PLACES
def test_an_unmerged_index_is_refused(box, flags):
    dirty(box, WORK).git("stash", "-q")
    box.write("shared", LINES.replace("line 1\n", "other\n"))
    box.git("commit", "-qam", "Other")
    box.git("stash", "pop", check=False)
    assert "unresolved conflicts in shared" in box.forge("run", *flags, code=2).stderr
    assert box.status().startswith("UU shared")


@PLACES
@pytest.mark.parametrize(
    "habit",
    [
        "git config core.hooksPath /dev/null",
        "git config --global core.hooksPath /dev/null",
        'rm "$(git rev-parse --git-path hooks)/pre-commit"',
        'chmod -x "$(git rev-parse --git-path hooks)/pre-commit"',
    ],
)
def test_an_agent_cannot_switch_the_hooks_off(box, flags, habit):
    box.setup(agent=f"{habit}; {WORK}", attempts=1).hook("pre-commit", "exit 1")
    box.forge("run", *flags, code=1)
    assert (box.subjects(), box.git("config", "core.hooksPath", check=False)) == (["Set up"], "")
    assert "git set-up" in flags_of(box)


def test_a_task_may_install_a_projects_first_hooks(box):
    box.setup(agent=f"mkdir .husky; touch .husky/pre-push; git config core.hooksPath .husky; {DONE}").forge(
        "run"
    )
    assert (box.git("config", "core.hooksPath"), flags_of(box)) == (".husky", "")


@PLACES
def test_an_agent_may_pop_in_one_session_what_it_stashed_in_the_last(box, flags):
    agent = f"if [ $FORGE_SESSION_ID = 1 ]; then touch made; git stash -uq; else git stash pop -q; {DONE}; fi"
    box.setup(agent=agent).forge("run", *flags)
    assert (box.committed(), flags_of(box)) == (["made", "progress.md"], "")


def test_ignored_output_that_the_checks_make_and_clear_is_nobodys(box):
    check = "rm -rf results; mkdir results; touch results/$RANDOM$RANDOM.xml"
    box.setup(TWO_TASKS, WORK, {".gitignore": "results/\n"}, verify=[check]).forge("run")
    assert (len(list(box.root.glob("results/*"))), flags_of(box)) == (1, "")
