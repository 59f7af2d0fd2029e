"""Reading tasks' files and diffs from git. Nothing is changed, and no program of the repository's is run."""

import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forge_supervisor.project import git_names, own_environment
from forge_supervisor.views.shapes import File, FileDiff
from forge_supervisor.workspace.secrets import is_secret

FILE_LINES = 1000
FILE_BYTES = 100_000
DIFF_BYTES = 500_000
# Git takes a larger file for a binary one, and so does not compare its lines.
_GIT = ("-c", "core.bigFileThreshold=2m", "-c", "log.showRoot=true")
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-renames", "--no-color")
_LOG = ("log", "-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8")


def files_of_commits(top: Path, commits: Sequence[str]) -> dict[str, list[File]]:
    if not commits:
        return {}
    options = ("--no-walk", "--ignore-missing", "--numstat", "--format=%H", *_PLAIN)
    found: dict[str, list[File]] = {}
    files: list[File] = []
    for record in git_names(top, *_GIT, *_LOG, *options, *dict.fromkeys(commits), "--"):
        if "\t" in record:
            files.append(_file(record))
        else:
            files = found[record.strip()] = []
    return found


def _compare(span: Sequence[str], *options: str) -> list[str]:
    return [*_GIT, "diff-tree", "-r", "--root", "--no-commit-id", *_PLAIN, *options, *span, "--"]


def files_in(top: Path, span: Sequence[str]) -> list[File]:
    """`span` is a commit, or two trees. There are none if git no longer has it."""
    return list(map(_file, git_names(top, *_compare(span, "--numstat", "-z"))))


def _file(record: str) -> File:
    added, removed, path = record.strip("\n").split("\t", 2)
    if added == "-":
        return {"path": path, "added": None, "removed": None}
    return {"path": path, "added": int(added), "removed": int(removed)}


def diff(top: Path, span: Sequence[str], wanted: Sequence[File]) -> list[FileDiff]:
    """The patches of the `wanted` files, each cut to what a person would read."""
    paths, names = [file["path"] for file in files_in(top, span)], {file["path"] for file in wanted}
    patches: dict[str, tuple[bytes, bool]] = {}
    room = DIFF_BYTES
    if paths:
        with subprocess.Popen(
            ["git", *_compare(span, "--patch")],
            cwd=top,
            env=own_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as git:
            for path, patch in zip(paths, _patches(git.stdout or ()), strict=False):
                if path in names:
                    patches[path] = patch
                    room -= len(patch[0])
                if room < 0:
                    break
    whole = (
        f"`git {'show' if len(span) == 1 else 'diff'} {' '.join(name[:12] for name in span)}` has all of it."
    )
    shown: list[FileDiff] = []
    for file in wanted:
        text, cut = patches.get(file["path"], (b"", True))
        notice = None
        if file["path"] not in paths:
            notice = "Git no longer has this change."
        elif file["added"] is None:
            notice = "A binary file, or one of over 2 MB. It is not shown."
        elif len(span) == 2 and is_secret(top, file["path"]):
            text, notice = b"", "It looks like a secrets file, so it is not shown."
        elif cut:
            notice = f"The diff is too large, and is cut here. {whole}"
        shown.append({**file, "patch": text.decode(errors="replace"), "notice": notice})
    return shown


def _patches(lines: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each file's hunks, and whether they were cut. A cut falls between lines, and so halves no secret."""
    header, size = b"", 0
    kept: list[bytes] = []
    cut = False
    for line in lines:
        # A file that becomes a link has the same header twice.
        if line.startswith(b"diff --git ") and line != header:
            if header:
                yield b"".join(kept), cut
            header, size, kept, cut = line, 0, [], False
        elif kept or line.startswith(b"@@"):
            size += len(line)
            cut = size > FILE_BYTES or len(kept) >= FILE_LINES
            if not cut:
                kept.append(line)
    if header:
        yield b"".join(kept), cut
