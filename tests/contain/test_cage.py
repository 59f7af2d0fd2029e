"""Single launches in a real cage."""

import asyncio
import subprocess

import pytest

from forge_supervisor.checks import run_check
from forge_supervisor.errors import ContainmentError
from forge_supervisor.git import Repo
from forge_supervisor.plan import Check
from forge_supervisor.process import Reaper
from forge_supervisor.text import Redactor

slow = pytest.mark.slow


def cage_of(caged, **contain):
    return caged.containment(**contain).cage(caged.root, caged.root / ".git")


def inside(caged, script, **contain):
    argv, env = cage_of(caged, **contain).wrap(["sh", "-c", script], caged.root, caged.env)
    return subprocess.run(argv, env=env, capture_output=True, text=True).stdout


def program(caged, name, script):
    path = caged.plant(name, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_toolchains_on_path_work_and_the_credentials_beside_them_are_hidden(caged):
    secrets = [".cargo/credentials.toml", ".local/share/keyrings/login", ".nvm/.npmrc", ".netrc", "tool/.env"]
    for name in secrets:
        caged.plant(name)
    for name in (".rustup/toolchains/rust", ".pyenv/versions/3/python", ".local/share/pipx/a/lib/pipx"):
        caged.plant(name, f"{name.rpartition('/')[2]}\n")
    caged.plant(".nvm/versions/node/v1/lib/node", "node\n")
    program(caged, ".cargo/bin/rustup", "cat ~/.rustup/toolchains/rust")
    program(caged, ".pyenv/shims/snake", "cat ~/.pyenv/versions/3/python")
    program(caged, ".nvm/versions/node/v1/bin/knot", "cat ~/.nvm/versions/node/v1/lib/node")
    linked = [
        program(caged, ".local/share/pipx/a/bin/piped", "cat ~/.local/share/pipx/a/lib/pipx"),
        program(caged, "tool/loose", "echo loose"),
    ]
    (caged.home / ".local/bin").mkdir()
    for target in linked:
        (caged.home / ".local/bin" / target.name).symlink_to(target)
    folders = [".cargo/bin", ".pyenv/shims", ".nvm/versions/node/v1/bin", ".local/bin", ""]
    caged.env["PATH"] = ":".join([*(str(caged.home / each) for each in folders), "/usr/bin", "/bin"])
    output = inside(caged, f"rustup; snake; knot; piped; loose; cd; cat {' '.join(secrets)}")
    assert output.split() == ["rust", "python", "node", "pipx", "loose"]


def test_a_link_made_in_the_tree_opens_nothing(caged):
    key = caged.plant(".ssh/id_test")
    (caged.root / ".venv/bin").mkdir(parents=True)
    (caged.root / ".venv/bin/tool").symlink_to(key)
    for name in ("data", "programs", ".forge"):
        (caged.root / name).symlink_to(key.parent)
    caged.env["PATH"] += f":{caged.root}/programs:{caged.root}/.venv/bin"
    assert inside(caged, "cat ~/.ssh/id_test; echo end", read=["data"], write=["data"]) == "end\n"


@slow
def test_a_virtual_environment_finds_the_python_that_uv_manages(caged):
    python = program(caged, ".local/share/uv/python/cpython/bin/python", "echo managed")
    (caged.root / ".venv/bin").mkdir(parents=True)
    (caged.root / ".venv/bin/python").symlink_to(python)
    assert inside(caged, ".venv/bin/python") == "managed\n"


@slow
def test_paths_may_be_under_home_relative_linked_or_missing(caged):
    caged.plant("dotfiles/rc", "rc\n")
    (caged.home / ".rc").symlink_to("dotfiles/rc")
    (caged.beyond / "sibling").write_text("sibling\n")
    script = "cat ~/.rc ../sibling; echo no > ../sibling; echo kept > ~/new/file"
    assert (
        inside(caged, script, read=["~/.rc", "../sibling", "~/missing"], write=["~/new"]) == "rc\nsibling\n"
    )
    assert (caged.beyond / "sibling").read_text() == "sibling\n"
    assert (caged.home / "new/file").read_text() == "kept\n"


@slow
def test_the_cache_lasts_and_the_temporary_folder_does_not(caged):
    caged.plant(".cache/other")
    inside(caged, "echo cached > $XDG_CACHE_HOME/file; echo lost > $TMPDIR/file")
    assert inside(caged, "cat $XDG_CACHE_HOME/file $TMPDIR/file ~/.cache/other") == "cached\n"


@slow
def test_git_has_the_users_name_and_ignores_but_not_their_tokens(caged, monkeypatch):
    monkeypatch.setenv("HOME", str(caged.home))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    caged.plant(".ignores", "*.log\n")
    caged.plant(
        ".gitconfig",
        '[user]\nname = "A \\"B\\""\n[core]\nexcludesfile = ~/.ignores\n[http]\nextraheader = x\n',
    )
    caged.write("a.log", "")
    script = (
        "git status --short; git config --global user.name; git config http.extraheader; cat ~/.gitconfig"
    )
    assert inside(caged, script) == 'A "B"\n'


@slow
def test_a_plan_beside_the_config_can_be_written(caged):
    caged.write(".forge/progress.md", "")
    inside(caged, "echo plan > .forge/progress.md; mkdir .forge/prompts")
    assert [path.name for path in (caged.root / ".forge").iterdir()] == ["progress.md"]
    assert caged.read(".forge/progress.md") == "plan\n"


@slow
def test_proc_shows_no_process_from_outside(caged):
    key = caged.plant("key")
    assert inside(caged, f"cat /proc/*/root{key}; echo /proc/[0-9]*").count("/proc/") == 2
    assert "planted" not in inside(caged, f"cat /proc/*/root{key}")


def launch(caged, argv, cwd):
    async def run():
        reaper = Reaper(str(caged.root), 1)
        try:
            return await reaper.run(argv, cwd=cwd, env=caged.env, merge=True, cage=cage_of(caged))
        finally:
            await reaper.close()

    return asyncio.run(run())


def test_bubblewraps_failure_is_not_taken_for_the_commands(caged):
    done = launch(caged, ["sh", "-c", "echo 'bwrap: pretend'; exit 1"], caged.root)
    assert (done.status, done.stdout) == (1, b"bwrap: pretend\n")
    with pytest.raises(ContainmentError, match=r"`true` was not run.*chdir"):
        launch(caged, ["true"], caged.outside)
    with pytest.raises(OSError, match=r"contain\.read"):
        launch(caged, [str(program(caged, "hidden/agent", ":"))], caged.root)


def check(caged, command, cwd=None, **contain):
    async def run():
        reaper, git_dir = Reaper(str(caged.root), 1), caged.root / ".git"
        repo = Repo(caged.root, git_dir, git_dir, reaper, caged.env, caged.containment(**contain))
        try:
            return await run_check(Check(command), repo, cwd or caged.root, caged.env, 30, Redactor())
        finally:
            await reaper.close()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("command", "setting"),
    [
        ("touch ~/bin/new", "contain.write"),
        ("touch .git/new", "contain.enabled: false"),
        ("echo > .git/new", "contain.enabled: false"),
        ("echo ${ANTHROPIC_API_KEY?}", "contain.env"),
        ("echo > /dev/tcp/127.0.0.1/9", "contain.check_network"),
    ],
)
def test_a_failed_check_is_told_the_setting(caged, command, setting):
    assert f"`{setting}`" in check(caged, command, check_network=False).advice


def test_a_file_that_is_missing_outside_too_is_not_blamed_on_containment(caged):
    result = check(caged, "cat ~/nowhere missing /tmp/nowhere/at/all")
    assert (result.passed, result.advice) == (False, "")


def test_a_check_can_write_to_a_copy_of_the_files(caged):
    copy = caged.beyond / "copy"
    copy.mkdir()
    assert check(caged, "touch made; ! ls ../out", cwd=copy).passed
    assert (copy / "made").exists()
