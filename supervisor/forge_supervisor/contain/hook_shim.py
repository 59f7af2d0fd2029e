"""What git starts in place of a hook: `hook_shim.py ORDER NAME ARGUMENTS...`. It runs outside the cage.

The real hook runs inside, on a throwaway copy of the repository's own folder. So it may stage and stash as
it likes. Only the index, the message and new objects are taken back, and git hashes each object afresh.

This is run as a script, with the standard library alone.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OBJECTS_BEFORE = "objects-before"
"""Where the real objects are seen, beside the copy's empty folder of them."""
_FROM_GIT = ("GIT_AUTHOR_", "GIT_EDITOR", "GIT_PREFIX", "GIT_DIR", "GIT_REFLOG_ACTION")
_MESSAGES = ("COMMIT_EDITMSG", "MERGE_MSG")


def _copy_repository(common: Path, own: Path, copy: Path) -> None:
    """`own` is the work tree's folder in it, which for the main one is the whole."""
    for folder in {Path(), own}:
        (copy / folder).mkdir(parents=True, exist_ok=True)
        for path in (common / folder).iterdir():
            if path.name in ("refs", "reftable"):
                shutil.copytree(path, copy / folder / path.name, ignore=shutil.ignore_patterns("*.lock"))
            elif path.is_file() and path.suffix != ".lock":
                shutil.copy2(path, copy / folder / path.name)
    (copy / "objects/info").mkdir(parents=True)
    (copy / "objects/info/alternates").write_text(f"../{OBJECTS_BEFORE}\n")


def _is_plain(path: Path) -> bool:
    """Whether it is an ordinary file, reached through no link."""
    return os.path.realpath(path) == str(path) and path.is_file()


def _take_objects(git: str, copy: Path, clean: Path) -> None:
    made = [path for path in copy.glob("objects/*/*") if path.parent.name != "info" and _is_plain(path)]
    if not made:
        return
    for path in made:
        (clean / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(clean / path.parent.name / path.name)
    theirs = {**os.environ, "GIT_OBJECT_DIRECTORY": str(clean)}
    names = subprocess.check_output(
        [git, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"], env=theirs
    )
    pack = subprocess.check_output([git, "pack-objects", "-q", "--stdout"], input=names, env=theirs)
    subprocess.run([git, "unpack-objects", "-q"], input=pack, check=True)


def _take_file(source: Path, target: Path) -> None:
    if _is_plain(source) and target.exists() and source.read_bytes() != target.read_bytes():
        # By a rename, as git does it: an index may be a hard link to another.
        staged = target.with_name(f"{target.name}.hooked")
        shutil.copy2(source, staged)
        staged.replace(target)


def main(order_file: str, name: str, *arguments: str) -> int:
    order = json.loads(Path(order_file).read_text())
    common, git_dir, copy = (Path(order[key]) for key in ("common_dir", "git_dir", "copy"))
    own = git_dir.relative_to(common)
    env = order["env"] | {key: value for key, value in os.environ.items() if key.startswith(_FROM_GIT)}
    taken = {copy / own / message: git_dir / message for message in _MESSAGES}
    with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
        try:
            _copy_repository(common, own, copy)
            if index := os.environ.get("GIT_INDEX_FILE"):
                shutil.copy2(index, copy / own / "index")
                env["GIT_INDEX_FILE"] = str(git_dir / "index")
                taken[copy / own / "index"] = Path(index)
            # The shell runs a hook that has no `#!` line, as git would.
            hook = ["/bin/sh", "-c", '"$0" "$@"', str(Path(order["hooks"], name)), *arguments]
            status = subprocess.run([*order["cage"], *hook], env=env).returncode
            _take_objects(order["git"], copy, Path(scratch, "objects"))
            for source, target in taken.items():
                _take_file(source, target)
        finally:
            copy.rename(Path(scratch, "used"))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
