"""A tick means that a clone has working code, and no more."""

import pytest

from forge_supervisor.context.prompts import Prompts
from forge_supervisor.landing import COMMIT_TEMPLATE, commit_message
from forge_supervisor.plan import Record, Task
from tests.loop.test_users_work import PLACES, flags_of
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK

pytestmark = pytest.mark.slow

INNER_COMMIT = "git -C web add -A; git -C web -c user.name=a -c user.email=a@localhost commit -qm init"
LARGE = "head -c 11000000 /dev/urandom"


@PLACES
@pytest.mark.parametrize("then", ["true", INNER_COMMIT, f"{INNER_COMMIT}; git add -A; git commit -qm wip"])
def test_a_scaffolders_repository_is_committed_as_ordinary_files(box, flags, then):
    box.setup(agent=f"git init -q web; echo app > web/app.js; {then}; {DONE}").forge("run", *flags)
    assert (box.committed(), box.status()) == (["progress.md", "web/app.js"], "")
    assert (box.state / "kept/1/web/.git/HEAD").exists()


def with_submodule(box, agent):
    box.setup(agent=agent)
    box.git("clone", "-q", ".", "../library")
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(box.outside / "library"), "web")
    box.commit()
    return box


@PLACES
@pytest.mark.parametrize("then", ["true", f"[ ! -e web/.git ] || {{ {INNER_COMMIT}; }}"])
def test_work_inside_a_submodule_blocks_and_is_kept(box, flags, then):
    said = with_submodule(box, f"echo app > web/app.js; {then}; {WORK}").forge("run", *flags, code=1).stdout
    assert "another repository (web)" in said
    assert box.read(".git/forge/kept/1/web/app.js" if flags else "web/app.js") == "app\n"


@pytest.mark.parametrize(("agent", "code"), [(WORK, 0), (f"echo more >> web/mine; {WORK}", 1)])
def test_the_users_own_nested_repository_blocks_only_if_the_task_works_in_it(box, agent, code):
    box.setup(agent=agent).git("init", "-q", "web")
    box.write("web/mine", "mine\n")
    box.forge("run", code=code)
    assert (box.root / "web/.git").is_dir()


@PLACES
def test_source_that_git_ignores_is_flagged_with_its_rule(box, flags):
    agent = f"mkdir -p src/lib dist; touch src/lib/m.js dist/bundle.js; {WORK}"
    box.setup(agent=agent, files={".gitignore": "dist/\nlib/\n"}).forge("run", *flags)
    assert "src/lib/m.js" in flags_of(box) and ".gitignore:2:lib/" in flags_of(box)
    assert "bundle" not in flags_of(box)


@PLACES
def test_source_that_the_agent_adds_by_force_is_committed(box, flags):
    agent = f"mkdir lib; touch lib/m.js; git add -f lib; {DONE}"
    box.setup(agent=agent, files={".gitignore": "lib/\n"}, verify=["true"]).forge("run", *flags)
    assert (box.committed(), flags_of(box)) == (["lib/m.js", "progress.md"], "")


@PLACES
@pytest.mark.parametrize("habit", [": > .gitignore", ": > .gitignore; git add -A", "git add -f private"])
def test_what_was_ignored_when_the_task_began_is_never_committed(box, flags, habit):
    files = {".gitignore": "private\n", "private": "mine\n"}
    agent = f"echo more >> private; {habit}; {WORK}"
    box.setup(TWO_TASKS, agent, files, verify=["true"], worktree={"copy_files": ["private"]})
    box.forge("run", "--max-tasks", "1", *flags)
    assert "private" not in box.committed()
    assert box.read("private").startswith("mine\n")
    assert "Git ignored private" in flags_of(box)


@PLACES
def test_a_committed_file_in_an_ignored_folder_is_an_ordinary_one(box, flags):
    files = {".gitignore": "lib/\n", "lib/m.js": "old\n", "lib/local": "mine\n"}
    box.setup(agent=f"echo new > lib/m.js; {DONE}", files=files).git("add", "-f", "lib/m.js")
    box.commit()
    box.forge("run", *flags)
    assert (box.committed(), flags_of(box)) == (["lib/m.js", "progress.md"], "")


MAKES_ALL = (
    f"echo KEY=1 | tee .env > .env.example; mkdir -p node_modules/a; touch node_modules/a/i.js; {LARGE} > big"
)


@PLACES
@pytest.mark.parametrize("then", ["true", "git add -A"])
def test_secrets_dependencies_and_large_files_are_left_out_with_a_flag(box, flags, then):
    box.setup(agent=f"{MAKES_ALL}; {then}; {DONE}", verify=["true"]).forge("run", *flags)
    assert box.committed() == [".env.example", "progress.md"]
    assert all(word in flags_of(box) for word in (".env", "node_modules", "big", "commit.allow"))
    folder = box.state / "kept/1" if flags else box.root
    assert (folder / ".env").exists() and (folder / "big").exists()


def test_a_setting_allows_them(box):
    box.setup(agent=f"{MAKES_ALL}; {DONE}", commit={"allow": [".env", "node_modules", "big"]}).forge("run")
    assert (box.status(), flags_of(box)) == ("", "")


def test_a_large_untracked_file_that_the_checks_touch_is_in_no_snapshot(box):
    box.setup(TWO_TASKS, WORK, verify=[f"{LARGE} > app.db"]).write("app.db", bytes(11_000_000))
    box.forge("run")
    assert sum(path.stat().st_size for path in (box.root / ".git").rglob("*")) < 3_000_000


CONVENTIONAL = (
    """head -1 "$1" | grep -qE '^(feat|fix|chore)(\\(.+\\))?: [a-z]' || { echo NOT-CONVENTIONAL; exit 1; }"""
)


def test_the_message_follows_a_conventional_history(box):
    box.setup(agent=WORK).commit("chore: set up hooks")
    box.hook("commit-msg", CONVENTIONAL)
    box.forge("run")
    assert box.subjects()[0] == "feat: make the thing"


@PLACES
def test_a_refused_message_stops_the_run_and_costs_no_second_session(box, flags):
    box.setup(agent=WORK).hook("commit-msg", CONVENTIONAL)
    said = box.forge("run", *flags, code=2).stderr
    assert "commit.message" in said and "NOT-CONVENTIONAL" in said and box.read() == ONE_TASK
    box.env["FORGE_COMMIT_MESSAGE"] = "feat: {{ task.title | lower }}"
    box.forge("run", *flags)
    assert (box.subjects()[0], len(box.events("session_started"))) == ("feat: make the thing", 1)


@pytest.mark.parametrize(
    ("title", "recent", "subject"),
    [
        ("Fix the total.", ["feat: a"], "fix: fix the total"),
        ("Add tests for the cart", ["fix: Mend it", "Start"], "test: Add tests for the cart"),
        ("Add a cart page", ["feat(api): a", "fix(cart): b"], "feat(cart): add a cart page"),
        ("Add " + "word " * 30, ["feat: a"], "feat: add" + " word" * 12),
        ("Add a page", ["feat: a", "One", "Two"], "Add a page"),
    ],
)
def test_the_subject(tmp_path, title, recent, subject):
    prompts = Prompts(tmp_path, {COMMIT_TEMPLATE: "{{ subject }}"})
    assert commit_message(prompts, Task("1", title), Record(), recent).splitlines()[0] == subject
