"""The git settings and hooks that decide how a commit is made."""

import base64
import contextlib
import os
import re
from pathlib import Path

from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.text import some
from forge_supervisor.workspace.safety.record import Aftermath, Finding, GitSetup

_WATCHED = re.compile(
    r"core\.(hookspath|worktree|bare|excludesfile|sshcommand|fsmonitor)|(commit|gpg|user|hook|include)\..*"
)
HOOKS_PATH = "local core.hookspath"
LARGEST_HOOK = 1 << 20


async def read(repo: Repo) -> GitSetup:
    listing = await repo.attempt("config", "--list", "--show-scope", "--no-includes", "-z")
    fields, settings = os.fsdecode(listing.stdout).split("\0"), dict[str, list[str]]()
    for scope, entry in zip(fields[0::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        if scope in ("local", "global") and _WATCHED.fullmatch(key):
            settings.setdefault(f"{scope} {key}", []).append(value)
    hooks = {}
    for path in _hooks_in(repo.common_dir / "hooks"):
        with contextlib.suppress(OSError):
            if path.stat().st_size <= LARGEST_HOOK:
                hooks[path.name] = (path.stat().st_mode & 0o777, base64.b64encode(path.read_bytes()).decode())
    return GitSetup(settings, hooks)


async def has_hooks(repo: Repo) -> bool:
    named = await repo.attempt("config", "--get-regexp", r"^(core\.hookspath|hook\.)")
    return bool(named.stdout) or any(path.suffix != ".sample" for path in repo.common_dir.glob("hooks/*"))


def _hooks_in(folder: Path) -> list[Path]:
    """A link leads to a file of the project, which a task may change."""
    return [path for path in folder.glob("*") if path.suffix != ".sample" and not path.is_symlink()]


async def put_back(repo: Repo, after: Aftermath) -> list[Finding]:
    then, now = after.record.setup, await read(repo)
    keys = [key for key in then.settings | now.settings if then.settings.get(key) != now.settings.get(key)]
    if _installs_first_hooks(repo, then, now):
        keys.remove(HOOKS_PATH)
    files = {"local": repo.common_dir / "config", "global": Path(repo.env.get("HOME", "/"), ".gitconfig")}
    keys = [key for key in keys if not after.is_later(files[key.split()[0]])]
    for scope, key in (key.split(" ", 1) for key in keys):
        await repo.attempt("config", f"--{scope}", "--unset-all", key)
        for value in then.settings.get(f"{scope} {key}", ()):
            await repo.git("config", f"--{scope}", "--add", key, value)
    folder = repo.common_dir / "hooks"
    hooks = [
        name
        for name, hook in then.hooks.items()
        if now.hooks.get(name) != hook and not after.is_later(folder / name)
    ]
    for name in hooks:
        mode, data = then.hooks[name]
        folder.mkdir(exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        write_atomic(folder / name, base64.b64decode(data), durable=False)
        (folder / name).chmod(mode)
    changed = [*(key.split(" ", 1)[1] for key in keys), *(f"the {name} hook" for name in hooks)]
    if not changed:
        return []
    message = f"Your git set-up changed during a task, and is put back: {some(changed)}. To change it, `pause` first."
    return [Finding("restored", message)]


def _installs_first_hooks(repo: Repo, then: GitSetup, now: GitSetup) -> bool:
    """As husky does. Where there were no hooks, none is got past."""
    had_hooks = then.hooks or any(key.endswith("core.hookspath") for key in then.settings)
    linked = any(path.is_symlink() for path in (repo.common_dir / "hooks").glob("*"))
    folders = [repo.top / folder for folder in now.settings.get(HOOKS_PATH, ())]
    return not had_hooks and not linked and any(_hooks_in(folder) for folder in folders if folder.is_dir())
