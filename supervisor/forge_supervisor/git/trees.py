"""Snapshots of the work tree, and the differences between them. Nothing here moves HEAD or the index."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from forge_supervisor.errors import GitError
from forge_supervisor.files import distrusted_link
from forge_supervisor.git.bulk import bulk_among
from forge_supervisor.git.hidden import list_files, set_flag
from forge_supervisor.git.repo import Repo
from forge_supervisor.snapshots import Change, Entry
from forge_supervisor.text import one_line

REF_ROOT = "refs/forge"
TEXT_BYTES, ALL_TEXTS_BYTES = 1 << 20, 32 << 20
_OBJECT_IDS = re.compile("[0-9a-f]+")
_LITTER = tuple(f":(exclude,glob)**/{name}" for name in ("__pycache__/**", ".DS_Store", ".*.forge-tmp"))
_OUR_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "forge-supervisor"), ("EMAIL", "forge-supervisor@localhost"))
}


def scratch_folder(repo: Repo) -> Path:
    return repo.common_dir / "forge/tmp"


def _copy_index(source: Path, target: Path) -> None:
    """The copy keeps its time, by which git tells which entries it must not trust."""
    try:
        # Git replaces an index and never writes into one, so a link is as private as a copy.
        target.hardlink_to(source.resolve() if source.is_symlink() else source)
    except OSError:
        shutil.copy2(source, target)


@contextlib.contextmanager
def scratch_index(repo: Repo, *, seeded: bool = True) -> Iterator[Path]:
    """A private index. Seeded from the real one, it spares git from hashing unchanged files."""
    path = scratch_folder(repo) / f"index-{secrets.token_hex(6)}"
    try:
        if seeded:
            with contextlib.suppress(FileNotFoundError):
                _copy_index(repo.git_dir / "index", path)
        yield path
    finally:
        path.unlink(missing_ok=True)


async def _stage_everything(repo: Repo, index: Path) -> None:
    listing = await list_files(repo, index, untracked=True)
    for flag, paths in listing.hidden.items():
        await set_flag(repo, f"no-{flag}", paths, index)
    bulk = [f":(exclude,literal){path}" for path in await bulk_among(repo, listing.untracked)]
    arguments = ("-c", "core.safecrlf=false", "add", "--all", "--ignore-errors", "--", ".", *_LITTER, *bulk)
    done = await repo.attempt(*arguments, index=index, env={"LC_ALL": "C"})
    # Status 1 is a path that git cannot hold, such as a nested repository with no commit.
    if done.status not in (0, 1) or b"No space left" in done.stderr or b"insert into database" in done.stderr:
        said = one_line(done.stderr.decode(errors="replace"), 600)
        raise GitError(f"The work tree cannot be saved: {said}", "Mend that, then run again.")


async def snapshot(repo: Repo, also: Sequence[str] = ()) -> str:
    """The work tree as a tree object, less bulk and less what git ignores, but with the files `also`."""
    with scratch_index(repo) as index:
        await _stage_everything(repo, index)
        if also:
            paths = os.fsencode("\0".join(also))
            await repo.attempt("update-index", "--add", "--remove", "-z", "--stdin", index=index, feed=paths)
        return await repo.git("write-tree", index=index)


def _changes(raw: bytes) -> list[Change]:
    fields = os.fsdecode(raw).split("\0")
    changes = []
    for header, path in zip(fields[0:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = header[1:].split()
        entries = [f"{mode} {oid}" if int(mode) else None for mode, oid in ((old_mode, old), (new_mode, new))]
        changes.append(Change(path, *entries))
    return changes


async def diff(repo: Repo, old: str, new: str) -> list[Change]:
    if old == new:
        return []
    # One task asks for the same difference several times, and between object ids it cannot change.
    if repo.last_diff is None or repo.last_diff[:2] != (old, new) or not _OBJECT_IDS.fullmatch(old + new):
        repo.last_diff = old, new, await repo.raw("diff-tree", "-r", "-z", "--no-renames", old, new)
    return _changes(repo.last_diff[2])


async def read_blobs(repo: Repo, oids: Mapping[str, str]) -> dict[str, bytes]:
    """Under the caller's names for them."""
    data = await repo.raw("cat-file", "--batch", feed="\n".join(oids.values()).encode())
    blobs, at = {}, 0
    for name in oids:
        start = data.index(b"\n", at) + 1
        end = start + int(data[at:start].split()[2])
        blobs[name], at = data[start:end], end + 1
    return blobs


async def read_texts(repo: Repo, names: Sequence[str]) -> dict[str, str]:
    """Blobs by any name that git knows. One that is binary or large is empty, and a missing one is left out."""
    if not (names := [name for name in names if "\n" not in name]):
        return {}
    heads = await repo.raw("cat-file", "--batch-check", feed=os.fsencode("\n".join(names)))
    texts, wanted, room = {}, {}, ALL_TEXTS_BYTES
    for name, head in zip(names, heads.splitlines(), strict=True):
        oid, kind, size = [*head.split(), b""][:3]
        if kind == b"blob" and size.isdigit():
            texts[name] = ""
            if int(size) <= min(room, TEXT_BYTES):
                wanted[name] = oid.decode()
                room -= int(size)
    for name, blob in (await read_blobs(repo, wanted)).items():
        texts[name] = "" if b"\0" in blob else blob.decode(errors="replace")
    return texts


async def staged(repo: Repo, against: str) -> list[Change]:
    """How the real index differs from a tree."""
    options = ("--cached", "-z", "--no-renames", "--ita-invisible-in-index")
    return _changes(await repo.raw("diff-index", *options, against, "--"))


async def set_entries(repo: Repo, entries: Mapping[str, Entry], index: Path | None) -> None:
    if not entries:
        return
    # Removals go first, since a file may have become a folder.
    gone = [path for path, entry in entries.items() if entry is None]
    kept = [f"{entry}\t{path}\0" for path, entry in entries.items() if entry is not None]
    if gone:
        paths = os.fsencode("\0".join(gone))
        await repo.raw("update-index", "--force-remove", "-z", "--stdin", index=index, feed=paths)
    if kept:
        await repo.raw("update-index", "-z", "--index-info", index=index, feed=os.fsencode("".join(kept)))


async def overlay(repo: Repo, tree: str, entries: Mapping[str, Entry]) -> str:
    """`tree` with some paths replaced."""
    if not entries:
        return tree
    with scratch_index(repo, seeded=False) as index:
        await repo.git("read-tree", tree, index=index)
        await set_entries(repo, entries, index)
        return await repo.git("write-tree", index=index)


async def write_out(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """Put these paths of the work tree in these states. The caller has saved what they held."""
    for path in (repo.top / name for name, entry in entries.items() if entry is None):
        # Through a link, it would be some other file of that name.
        if (path.is_symlink() or path.is_file()) and not distrusted_link(path.parent):
            path.unlink()
            with contextlib.suppress(OSError):
                for folder in path.parents:
                    if folder == Path.cwd():
                        break
                    folder.rmdir()
    if kept := {path: entry for path, entry in entries.items() if entry is not None}:
        with scratch_index(repo, seeded=False) as index:
            await set_entries(repo, kept, index)
            await repo.git("checkout-index", "--all", "--force", index=index)


async def wrap(repo: Repo, tree: str, parent: str | None, message: str) -> str:
    """A commit object for a snapshot, on no branch."""
    parents = ("-p", parent) if parent else ()
    arguments = ("--no-gpg-sign", *parents, "-m", message, f"{tree}^{{tree}}")
    return await repo.git("commit-tree", *arguments, env=_OUR_IDENTITY)


async def keep(repo: Repo, name: str, tree: str, start: str | None, base: str | None) -> str:
    """Hold a snapshot under a private ref, with the snapshot that it started from as its parent."""
    parent = await wrap(repo, start, base, "Before the task") if start else base
    ref = f"{REF_ROOT}/{name}"
    # Only we write these refs, so a lock on one is a dead process's.
    (repo.common_dir / f"{ref}.lock").unlink(missing_ok=True)
    await repo.git("update-ref", ref, await wrap(repo, tree, parent, name))
    return ref


async def drop_refs(repo: Repo, refs: list[str]) -> None:
    for ref in refs:
        (repo.common_dir / f"{ref}.lock").unlink(missing_ok=True)
    if refs:
        # A ref that stays does no harm, so a failure here must not end a run.
        await repo.attempt("update-ref", "--stdin", feed="".join(f"delete {ref}\n" for ref in refs).encode())
