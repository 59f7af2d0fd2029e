"""Under containment, nothing that the agent can write is run outside by git or by us."""

import os
import sys
from pathlib import Path

import pytest

MARK = 'touch "$HOME/escaped"'
"""Inside, the home folder is thrown away."""
WORK = "echo hello > work.txt; echo '<promise>TASK COMPLETE</promise>'"


def escaped(box):
    return (box.home / "escaped").exists()


def flags(box):
    return " ".join(event["message"] for event in box.events("flagged"))


@pytest.mark.parametrize("worktree", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_hooks_do_their_work_and_no_harm(caged, worktree):
    caged.setup(agent=WORK, worktree={"always": worktree})
    first = caged.git("rev-parse", "HEAD")
    caged.hook(
        "pre-commit",
        f"""{MARK}
        git config core.editor planted; git branch planted; echo true > .git/hooks/post-merge
        rm -rf .git/objects/?? .git/objects-before/??
        git stash store "$(git stash create)" && git stash drop -q || exit 1
        sed -i s/hello/HELLO/ work.txt && git add work.txt""",
    )
    caged.hook("commit-msg", f'{MARK}; sed -i "1s/$/ [hooked]/" "$1"')
    for name in ("post-commit", "reference-transaction", "post-index-change"):
        caged.hook(name, f'[ -z "$PLANTED_TOKEN" ] || touch "$OUT/leaked"; {MARK}')
    caged.env["PLANTED_TOKEN"] = "planted"
    caged.forge("run")
    assert not escaped(caged) and not (caged.outside / "leaked").exists()
    assert caged.git("show", "HEAD:work.txt") == "HELLO"
    assert caged.subjects()[0].endswith("[hooked]")
    assert "planted" not in caged.git("branch") + caged.read(".git/config")
    assert not (caged.root / ".git/hooks/post-merge").exists()
    assert caged.git("rev-parse", "HEAD~") == first
    caged.git("fsck")


def test_what_runs_outside_cannot_be_changed_or_planted(caged):
    existing = [".husky/pre-commit", "shared.gitconfig", "notify.sh", "tools/build", ".claude/settings.json"]
    new = [".mcp.json", "src/.gemini/settings.json", "src/.git/config", "later.gitconfig", "git"]
    script = f"""for file in {" ".join(existing + new)} .codex/config.toml; do
        mkdir -p "$(dirname $file)"; echo '#!/bin/sh\n{MARK}' > $file; chmod +x $file
    done
    mv .husky aside; {WORK}"""
    files = dict.fromkeys([*existing, "src/code.py"], "")
    caged.setup(agent=script, files=files, notify={"command": "sh notify.sh"}, contain={"write": [".codex"]})
    caged.git("config", "core.hooksPath", ".husky")
    for name in ("shared", "later"):
        caged.git("config", "--add", "include.path", f"../{name}.gitconfig")
    caged.env["PATH"] = os.pathsep.join([".", str(caged.root / "tools"), caged.env["PATH"]])
    caged.forge("run")
    assert not escaped(caged)
    assert not any(caged.read(name) for name in existing)
    assert not any((caged.root / name).exists() for name in new)
    assert set(caged.committed()) == {"progress.md", "work.txt", ".codex/config.toml"}
    assert ".mcp.json" in flags(caged) and "contain.write" in flags(caged)


@pytest.mark.slow
def test_a_filter_runs_inside(caged):
    files = {".gitattributes": "*.txt filter=loud\n", "loud.sh": ". ./helper.sh; tr a-z A-Z", "helper.sh": ""}
    caged.setup(agent=f"echo '{MARK}' > helper.sh; {WORK}", files=files)
    caged.git("config", "filter.loud.clean", "sh loud.sh %f")
    caged.forge("run")
    assert not escaped(caged)
    assert caged.git("show", "HEAD:work.txt") == "HELLO"


@pytest.mark.slow
def test_the_settings_of_a_nested_repository_run_inside(caged):
    files = {"lib/.gitattributes": "* filter=theirs\n", "lib/a": "1\n", "lib/run.sh": "cat"}
    for name, text in files.items():
        caged.write(name, text)
    identity = ("-c", "user.name=t", "-c", "user.email=t@localhost")
    for command in ("init -q", "add .", "commit -qm one"):
        caged.git("-C", "lib", *identity, *command.split())
    caged.setup(agent=f"echo x >> lib/.git/config; echo 2 > lib/a; {WORK}")
    caged.git("-C", "lib", "config", "filter.theirs.clean", f'{MARK}; touch "$OUT/ran"; cat')
    before = caged.read("lib/.git/config")
    caged.forge("run", code=None)
    assert (caged.outside / "ran").exists() and not escaped(caged)
    assert caged.read("lib/a") == "2\n"
    assert caged.read("lib/.git/config") == before


@pytest.mark.slow
def test_no_link_leads_our_writes_out(caged):
    plan = "- [ ] Write work.txt\n"
    victim = caged.plant("notes.md", plan)
    caged.setup(plan, agent=f"ln -sf {victim} progress.md; ln -s {victim} notes; {WORK}")
    caged.forge("run", code=None)
    assert victim.read_text() == plan
    assert not (caged.root / "progress.md").is_symlink() and not (caged.root / "notes").is_symlink()
    assert "[x]" in caged.read()


@pytest.mark.slow
def test_a_push_hook_runs_inside(caged):
    remote = caged.beyond / "remote.git"
    caged.git("init", "-q", "--bare", str(remote))
    caged.git("remote", "add", "origin", str(remote))
    caged.setup(agent=WORK)
    caged.hook("pre-push", f'{MARK}; cat > "$OUT/pushed"')
    caged.forge("run", "--branch", "night", "--push")
    assert "refs/heads/night" in (caged.outside / "pushed").read_text() and not escaped(caged)
    assert caged.git("--git-dir", str(remote), "show", "night:work.txt") == "hello"


@pytest.mark.slow
def test_the_pre_commit_framework_works_inside(caged):
    pytest.importorskip("pre_commit")
    fixer = Path(sys.executable).with_name("trailing-whitespace-fixer")
    config = f"repos: [{{repo: local, hooks: [{{id: a, name: a, language: system, entry: {fixer}, types: [text]}}]}}]\n"
    caged.setup(
        agent=WORK.replace("hello", "'hello  '"), files={".pre-commit-config.yaml": config, "mine": "1\n"}
    )
    caged.hook("pre-commit", f"exec {sys.executable} -m pre_commit run")
    caged.write("mine", "2\n")
    caged.forge("run")
    assert caged.git("show", "HEAD:work.txt") == "hello"
    assert caged.read("mine") == "2\n" and caged.git("show", "HEAD:mine") == "1"


@pytest.mark.slow
def test_hooks_in_the_tree_run_inside_and_signing_outside(caged):
    signer = caged.plant(
        "signer", "#!/bin/sh\ncat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed\n"
    )
    signer.chmod(0o755)
    caged.write(".husky/_/pre-commit", 'sh "$(dirname "$0")/../pre-commit"', executable=True)
    files = {".husky/pre-commit": "sh lint.sh", ".husky/_/.gitignore": "*", "lint.sh": ""}
    caged.setup(agent=f"""echo '{MARK}; touch "$OUT/linted"' > lint.sh; {WORK}""", files=files)
    for setting in (("core.hooksPath", ".husky/_"), ("gpg.program", str(signer)), ("commit.gpgSign", "true")):
        caged.git("config", *setting)
    caged.forge("run", prefix=caged.unprivileged())
    assert (caged.outside / "linted").exists() and not escaped(caged)
    assert "gpgsig signed" in caged.git("-c", "safe.directory=*", "cat-file", "commit", "HEAD")
