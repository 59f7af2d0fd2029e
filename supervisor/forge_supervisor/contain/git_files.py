"""What git needs from outside the repository, so that it answers inside as it does outside."""

import contextlib
import os
from pathlib import Path

from forge_supervisor.contain.cage import Cage
from forge_supervisor.errors import StorageError
from forge_supervisor.project import Project, git_names, git_word

_HARMLESS = (
    r"^(user\.(name|email)|safe\.directory|init\.defaultbranch|filter\.lfs\..*"
    r"|core\.(autocrlf|eol|filemode|ignorecase|quotepath|excludesfile|attributesfile))$"
)
"""The user's own file is not shown, since it may hold tokens."""


def borrowed_objects(project: Project) -> list[Path]:
    objects = project.common_dir / "objects"
    with contextlib.suppress(OSError):
        return [
            objects / os.fsdecode(line) for line in (objects / "info/alternates").read_bytes().splitlines()
        ]
    return []


def _as_config(entry: str) -> str:
    key, has_value, value = entry.partition("\n")
    section, _, name = key.rpartition(".")
    quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'[{section}]\n{name} = "{quoted if has_value else "true"}"\n'


def with_users_settings(cage: Cage, project: Project, home: Path, private: Path) -> Cage:
    entries = git_names(project.top, "config", "--global", "--includes", "-z", "--get-regexp", _HARMLESS)
    copy, text = private / "gitconfig", os.fsencode("".join(map(_as_config, entries)))
    try:
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not copy.exists() or copy.read_bytes() != text:
            copy.write_bytes(text)
    except OSError as error:
        cause = f"Containment cannot write to {private}: {error.strerror}."
        raise StorageError(cause, "Set XDG_CACHE_HOME to a folder that you can write to.") from None
    lists = [home / ".config/git/ignore", home / ".config/git/attributes"]
    for key in ("core.excludesfile", "core.attributesfile"):
        if any(entry.startswith(key) for entry in entries):
            lists.append(project.top / (git_word(project.top, "config", "--path", key) or ""))
    return cage.reading(copy, *filter(os.path.isfile, lists)).setting({"GIT_CONFIG_GLOBAL": str(copy)})
