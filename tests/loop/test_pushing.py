import pytest

from tests.loop.test_branches import PLAN, WRITE, files, plan_on

slow = pytest.mark.slow
BOTH = pytest.mark.parametrize("branch", ["work", "main"])


def with_remote(box, **config):
    box.setup(PLAN, WRITE, **config)
    box.git("init", "-q", "--bare", "../remote.git")
    box.git("remote", "add", "origin", "../remote.git")
    return box


def remote(box, branch):
    return box.git("-C", "../remote.git", "rev-parse", branch)


def run(box, branch, *args, code=0):
    return box.forge("run", "--push", *(["--branch", branch] * (branch != "main")), *args, code=code)


def somebody_pushes(box, branch, name, text):
    box.git("clone", "-q", "-b", branch, "../remote.git", "../theirs")
    box.write(f"../theirs/{name}", text)
    box.git("-C", "../theirs", "add", "-A")
    box.git("-C", "../theirs", "-c", "user.name=x", "-c", "user.email=x@localhost", "commit", "-qm", "Theirs")
    box.git("-C", "../theirs", "push", "-q")
    return remote(box, branch)


def test_no_such_remote(box):
    box.setup(PLAN, WRITE)
    assert "no remote called origin" in run(box, "work", code=2).stderr


@slow
@BOTH
def test_their_commits_are_merged_and_checked(box, branch):
    with_remote(box, verify='ls >> "$OUT/checked"; echo >> "$OUT/checked"')
    run(box, branch, "--max-tasks", "1")
    theirs = somebody_pushes(box, branch, "progress.md", plan_on(box, branch) + "- [ ] 3. Write three\n")
    box.forge("run", "--branch", branch)
    run(box, branch)
    box.forge("undo", "1")
    assert remote(box, branch) == box.git("rev-parse", branch) == box.git("rev-parse", f"origin/{branch}")
    assert files(box, branch) == ["file-2", "file-3"] and theirs in box.git("rev-list", branch)
    assert not box.status()


@slow
@BOTH
@pytest.mark.parametrize(("name", "said"), [("file-2", "conflict"), ("bad", "fails")])
def test_what_conflicts_or_fails_is_not_pushed(box, branch, name, said):
    with_remote(box, verify="test ! -e bad -o ! -e file-2")
    run(box, branch, "--max-tasks", "1")
    box.forge("run", "--branch", branch)
    theirs = somebody_pushes(box, branch, name, "theirs\n")
    assert said in run(box, branch, code=1).stdout
    assert remote(box, branch) == theirs and files(box, branch) == ["file-1", "file-2"]
    box.git("switch", "-q", branch)
    box.git("merge", "-q", "-s", "ours", "--no-edit", f"origin/{branch}")
    run(box, branch)
    assert remote(box, branch) == box.git("rev-parse", branch)


@slow
@pytest.mark.parametrize("fault", ["exit 1", "sleep 600"])
def test_a_remote_that_fails_delays_only_the_push(box, fault):
    hook = with_remote(box).write("../remote.git/hooks/pre-receive", f"#!/bin/sh\n{fault}\n", executable=True)
    assert "work is not pushed" in run(box, "work").stdout
    assert files(box) == ["file-1", "file-2"]
    hook.unlink()
    assert "not pushed" not in run(box, "work").stdout
    assert remote(box, "work") == box.git("rev-parse", "work")


@slow
def test_a_branch_that_is_only_on_the_remote_is_continued(box):
    run(with_remote(box), "work", "--max-tasks", "1")
    box.git("branch", "-qD", "work")
    box.git("branch", "-qrD", "origin/work")
    run(box, "work")
    assert files(box) == ["file-1", "file-2"] and len(box.events("session_started")) == 2
