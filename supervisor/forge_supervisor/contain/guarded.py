"""What lies in a tree and is run outside the cage: by us, by the user's git, or by an agent that they start.

Those that exist are read-only inside. Those that appear are set aside by `workspace.safety.planted`.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from forge_supervisor.project import git_names

AGENT_SETTINGS = (
    *(".claude", ".mcp.json", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc", ".pi"),
    *(f".github/{name}" for name in ("hooks", "mcp.json", "lsp.json", "copilot", "extensions")),
    *(".cursor/hooks.json", ".cursor/mcp.json", ".cursor/cli.json", ".windsurf/hooks.json", ".devin"),
)
_PROGRAMS = re.compile(
    r"filter\..+\.(clean|smudge|process)|diff\.(external|.+\.(command|textconv))|merge\..+\.driver|alias\..+"
    r"|core\.(fsmonitor|sshcommand|askpass|editor|pager)|(gpg|hook)\..*(program|command)|credential\..*helper"
)
"""The git settings that name a program."""
_INCLUDES = re.compile(r"include(if\..+)?\.path")
_SCRIPT = re.compile(r"\.\.?/.+|.+\.(sh|bash|py|[cm]?js|ts|rb|pl)")
_IN_AGENT_SETTINGS = re.compile(rf"(.*?/(?:{'|'.join(map(re.escape, AGENT_SETTINGS))}))(?:/|$)")
_GITLINK = "160000 "
_OUR_PROGRAMS = ("git", "bwrap", "bd", "backlog", "gh", "forge-supervisor")


def guarded_paths(
    top: Path, root: Path, write: Sequence[str], notify_command: str, env: Mapping[str, str]
) -> list[Path]:
    """They need not exist. `root` is where the agent starts, and what `contain.write` is relative to."""
    folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    named = [
        *(folder / name for folder in folders for name in (".git", *AGENT_SETTINGS)),
        root / ".beads/hooks",
        *_among_files(top),
        *_named_by_git(top),
        *_scripts_in(notify_command, root),
        *_on_path(top, root, env),
    ]
    # A link is guarded along with what it leads to.
    forms = [Path(form(path)) for path in named for form in (os.path.normpath, os.path.realpath)]
    allowed = [Path(os.path.normpath(root / _expanded(path))) for path in write]
    allowed = [path for path in allowed if top in path.parents]
    return [
        path
        for path in dict.fromkeys(forms)
        if top in path.parents and not root.is_relative_to(path)
        # The repository's own folder has mounts of its own.
        if not (path.is_relative_to(top / ".git") and (top / ".git").is_dir())
        if not any(path.is_relative_to(each) for each in allowed)
    ]


def _expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111  (pathlib raises for an unknown user)


def _among_files(top: Path) -> Iterator[Path]:
    """Agents' settings at any depth, and the `.git` of each repository inside this one."""
    folders = set()
    for entry in git_names(top, "ls-files", "-z", "--stage", "--others", "--exclude-standard"):
        name = entry.split("\t", 1)[-1]
        folders.add(name.rpartition("/")[0])
        if entry.startswith(_GITLINK):
            yield top / name / ".git"
            if (top / name / ".git").exists() and not (top / name).is_symlink():
                yield from (path for path in _among_files(top / name) if path.name == ".git")
        elif ("/." in name or "/opencode." in name) and (found := _IN_AGENT_SETTINGS.match(name)):
            yield top / found[1]
    # `git status` says nothing of a `.git` in a folder that it tracks.
    folders |= {str(parent) for folder in folders for parent in Path(folder).parents}
    for folder in folders:
        if os.path.lexists(f"{top}/{folder}/.git"):
            yield top / folder / ".git"


def _named_by_git(top: Path) -> Iterator[Path]:
    fields = git_names(top, "config", "--list", "--show-origin", "-z")
    hooks = top / ".git/hooks"
    for origin, entry in zip(fields[0::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        file = top / origin.removeprefix("file:")
        if origin.startswith("file:"):
            yield file
        if _INCLUDES.fullmatch(key):
            yield file.parent / _expanded(value)
        elif key == "core.hookspath":
            hooks = top / _expanded(value)
            # Husky's own folder only passes each hook on to the one above.
            yield hooks.parent if hooks.name == "_" else hooks
        elif _PROGRAMS.fullmatch(key):
            yield from _scripts_in(value.removeprefix("!"), top)
    yield from (hook for hook in hooks.glob("*") if hook.is_symlink())


def _scripts_in(command: str, cwd: Path) -> Iterator[Path]:
    """The files that a shell command names, but for those that its output goes to."""
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        words = list(reader)
    except ValueError:
        words = command.split()
    for before, word in zip(["", *words], words, strict=False):
        path = cwd / _expanded(os.path.expandvars(word.replace("$PWD", ".")))
        with contextlib.suppress(OSError):
            if ">" not in before and (path.is_file() or (_SCRIPT.fullmatch(word) and not path.is_dir())):
                yield path


def _on_path(top: Path, root: Path, env: Mapping[str, str]) -> Iterator[Path]:
    """The user's shell takes any program from these, and our next start takes git."""
    for entry in env.get("PATH", "").split(os.pathsep):
        folder = Path(os.path.realpath(root / entry))
        if folder.is_relative_to(top):
            is_own_folder = folder.is_dir() and not root.is_relative_to(folder)
            yield from [folder] if is_own_folder else (folder / name for name in _OUR_PROGRAMS)
