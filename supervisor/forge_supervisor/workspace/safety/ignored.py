"""Files that no snapshot holds, since git ignores them or they are large: the user's, and a task's."""

import contextlib
import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from forge_supervisor.git.bulk import DEPENDENCIES, bulk_among, is_within
from forge_supervisor.git.survey import Survey
from forge_supervisor.text import some
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.safety.record import Aftermath, Finding
from forge_supervisor.workspace.secrets import is_secret

MOST_FILES = 1000
MOST_COPIED_BYTES = 1 << 18
_OUTPUT_FOLDER = re.compile(
    r"(^|/)(\.git|[\w.-]*cache\w*|\.hypothesis|\.next|\.nuxt|\.turbo|\.svelte-kit|[\w.-]+\.egg-info)(/|$)"
    r"|^(?!(.*/)?src/)(.*/)?(_?build|dist|target|out|obj|coverage|htmlcov|test-results|[\w-]*reports?|te?mp|logs?)/"
)
_OUTPUT_FILE = re.compile(
    r"(\.(py[co]|o|a|so|class|log|pid|lock|sock|tmp|sw[op]|coverage|tsbuildinfo)|-(wal|shm|journal)|~)$"
)
_SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|cs|cc?|cpp|hp?p?|swift|php|vue|svelte|exs?|dart|scala|lua|sh|sql|s?css|html)$"
)


def _files(top: Path, places: Sequence[str]) -> Iterator[str]:
    """The files at and under these places, less those that a tool can make again."""
    waiting = [place.removesuffix("/") for place in places]
    # Breadth first, so that a huge folder does not use up the limit before a lone `.env` is reached.
    for name in waiting:
        path = top / name
        if DEPENDENCIES.match(name) or path.is_symlink():
            continue
        if path.is_file() and not _OUTPUT_FILE.search(name) and not _OUTPUT_FOLDER.search(name):
            yield name
        elif path.is_dir() and not _OUTPUT_FOLDER.search(f"{name}/") and len(waiting) < 10 * MOST_FILES:
            with contextlib.suppress(OSError):
                children = sorted(child.name for child in path.iterdir())
                if not {"pyvenv.cfg", "CACHEDIR.TAG"}.intersection(children):
                    waiting += [f"{name}/{child}" for child in children]


def _duplicate(source: Path, target: Path) -> None:
    """A link to a large file costs no room. It outlasts the file's deletion, though not a write into it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.stat().st_size > MOST_COPIED_BYTES:
        target.hardlink_to(source)
    else:
        shutil.copy2(source, target)


def copy(top: Path, places: Sequence[str], folder: Path, older_than: float) -> list[str]:
    """What has been written since the supervisor began is taken for the output of its tasks and checks."""
    copied = []
    for name in itertools.islice(_files(top, places), MOST_FILES):
        with contextlib.suppress(OSError):
            if (top / name).stat().st_mtime < older_than or is_secret(top, name):
                _duplicate(top / name, folder / name)
                copied.append(name)
    return copied


def put_back(top: Path, folder: Path, after: Aftermath) -> list[Finding]:
    """What was deleted, and a secrets file that lost lines. Other such files are there to be written to."""
    restored, kept = [], []
    for name in after.record.copies:
        path, saved = top / name, folder / name
        if not saved.exists() or after.is_later(path):
            continue
        missing = not os.path.lexists(path)
        if not missing and not (is_secret(top, name) and _lost_lines(saved, path)):
            continue
        try:
            if name in after.record.foreign.asked and not (missing and is_secret(top, name)):
                raise FileExistsError("The task is about this very file.")
            if after.record.guarded is not None and top not in path.resolve().parents:
                raise PermissionError("A link would lead it out of the tree.")
            if not missing:
                _move(path, after.kept / name)
            _move(saved, path)
            restored.append(name if missing else f"{name} (its version is in {after.kept})")
        except OSError:
            _move(saved, after.kept / name)
            kept.append(name)
    findings = []
    if restored:
        message = f"{after.who} deleted or overwrote {some(restored)}, which no commit holds. Yours is back in place."
        findings.append(Finding("restored", message))
    if kept:
        message = (
            f"{after.who} deleted or overwrote {some(kept)}, which no commit holds. Yours is in {after.kept}."
        )
        findings.append(Finding("overwritten", message))
    return findings


def _lost_lines(saved: Path, path: Path) -> bool:
    if not path.is_file() or filecmp.cmp(saved, path, shallow=False):
        return False
    return not set(saved.read_bytes().splitlines()) <= set(path.read_bytes().splitlines())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


async def note_unseen_work(workspace: Workspace, after: Aftermath, found: Survey) -> list[Finding]:
    """What an agent made that will not be committed, and that a clone will therefore lack."""
    repo, record, findings = workspace.repo, after.record, []
    written = [
        name
        for name in itertools.islice(_files(repo.top, found.ignored), 10 * MOST_FILES)
        if (_SOURCE.search(name) or name in record.foreign.asked) and repo.written_since(name, record.began)
        if not is_secret(repo.top, name)
    ]
    if written:
        rules = await repo.attempt("check-ignore", "--verbose", "--", *written[:20])
        named = dict.fromkeys(
            line.partition("\t")[0] for line in rules.stdout.decode(errors="replace").splitlines()
        )
        message = f"Git ignores {some(written)}, which the agent wrote, so a clone will lack that."
        message += f" The rule: {some(list(named))}"
        findings.append(Finding("ignored_work", message))
    visible, was_ignored = found.untracked + found.changed, set(record.baseline.ignored)
    if uncovered := [
        name for name in visible if is_within(name, was_ignored) and name not in record.baseline.dirty
    ]:
        message = f"Git ignored {some(uncovered)} when the task began, so that is not committed. Add what should be."
        findings.append(Finding("left_out", message))
    if bulk := [name for name in await bulk_among(repo, visible) if name not in record.bulk]:
        new = [
            name for name in bulk if (await repo.attempt("cat-file", "-e", f"{record.tree}:{name}")).status
        ]
        findings += [_left_out(workspace, after, new)] if new else []
    return findings


def keep_copies(top: Path, names: Sequence[str], folder: Path) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(top / name, folder / name, follow_symlinks=False)


def _left_out(workspace: Workspace, after: Aftermath, names: list[str]) -> Finding:
    message = (
        f"Dependency folders and files over 10 MB are not committed: {some(names)}. "
        "Have git ignore them, or list them in `commit.allow`."
    )
    large = [name for name in names if workspace.isolated and (workspace.repo.top / name).is_file()]
    keep_copies(workspace.repo.top, large, after.kept)
    return Finding("left_out", f"{message} The files are in {after.kept}." if large else message)
