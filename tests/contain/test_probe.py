"""A machine that cannot contain a run refuses it before any session."""

import shutil
import sys

import pytest

from forge_supervisor.errors import ContainmentError
from tests.support import WORK


def refused(caged):
    said = caged.forge("run", code=2).stderr
    assert not caged.state.exists()
    assert not list(caged.outside.glob("prompt-*"))
    return said


def test_without_bubblewrap_nothing_runs_and_a_copy_in_the_tree_does_not_count(caged):
    caged.setup(agent=WORK)
    caged.write("tools/bwrap", '#!/bin/sh\ntouch "$OUT/ran"\n', executable=True)
    (caged.home / "bin/git").symlink_to(shutil.which("git"))
    caged.env["PATH"] = f"{caged.root}/tools:tools:{caged.home}/bin"
    assert "apt install bubblewrap" in refused(caged)
    assert not (caged.outside / "ran").exists()
    caged.forge("skip", "1")


@pytest.mark.slow
def test_restricted_user_namespaces_are_refused_with_the_remedy(caged):
    caged.setup(agent=WORK)
    restricted = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    said = caged.forge("run", code=2, prefix=restricted).stderr
    assert "user.max_user_namespaces" in said
    assert not list(caged.outside.glob("prompt-*"))


def test_macos_is_pointed_to_the_sandbox_setting(caged, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(ContainmentError, match="`sandbox: true`"):
        caged.containment()


@pytest.mark.parametrize("paths", [{"write": [".git/hooks"]}, {"write": ["/"]}, {"read": [".git/forge"]}])
def test_a_path_that_would_undo_containment_is_refused(caged, paths):
    with pytest.raises(ContainmentError, match="would undo containment"):
        caged.containment(**paths)
