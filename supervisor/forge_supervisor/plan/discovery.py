"""Finding the plans that a project has. A file is judged by loading it."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import disk, usual_places
from forge_supervisor.plan.markdown.folders import listing
from forge_supervisor.plan.usual_places import Standing
from forge_supervisor.project import not_ignored
from forge_supervisor.text import plural, some

STARTER = """\
# Progress

Say here, in a sentence or two, what this project is. Every session is told.

## Epic 1: First steps

- [ ] Task 1.1: Describe in the README how to run this project's tests
  - Replace this task with your own. Keep each to one or two files and about ten minutes.
  - Verify: `grep -qi test README.md`
"""
MOST_FILES = 300
MOST_BYTES = 2_000_000
"""No more is loaded after so much. The likeliest files come first."""
_MOST_NAMED = 8


@dataclass(frozen=True)
class Candidate:
    name: str
    """Its path from the project's root."""
    standing: Standing
    open: int = 0
    total: int = 0
    refusal: PlanError | None = None

    @property
    def is_broken(self) -> bool:
        """It may well hold tasks, which we cannot read."""
        return self.refusal is not None and not isinstance(self.refusal, NoTasksError)

    def __str__(self) -> str:
        state = "cannot be read" if self.refusal else f"{self.open:,} of {plural(self.total, 'task')} open"
        return f"{shlex.quote(self.name)} ({state})"


def is_starter(path: Path) -> bool:
    """Whether it is the placeholder that `init` writes, and nobody has touched it."""
    try:
        small = path.is_file() and path.stat().st_size < 2 * len(STARTER)
        return small and path.read_bytes().split() == STARTER.encode().split()
    except OSError:
        return False


def _likely_names(root: Path) -> list[tuple[Standing, str]]:
    """The places where tools keep plans count even if git ignores them, as it often does."""
    folders = [
        name for name in usual_places.FOLDERS if (root / name).is_dir() and disk.is_one_plan(root / name)
    ]
    folders = [name for name in folders if name.rpartition("/")[0] not in folders]
    names = {name for name in usual_places.TRACKERS if os.path.lexists(root / name)}
    names |= {str(path.relative_to(root)) for pattern in usual_places.SERIES for path in root.glob(pattern)}
    names |= {path.name for path in listing(root)}
    names |= set(not_ignored(root, *(f":(icase)*{suffix}" for suffix in usual_places.SUFFIXES)))
    parts_of_folders = tuple(f"{name}/" for name in folders)
    likely = [(Standing.TRACKER, name) for name in folders]
    tracked = {name.rpartition("/")[0] for name in names.intersection(usual_places.TRACKERS)} - {"", "docs"}
    for name in names:
        standing = usual_places.standing_of(name)
        # What lies beside a tracker, as BMAD's stories do, is a part of it and may keep stale boxes.
        if standing == Standing.USUAL and name.rpartition("/")[0] in tracked:
            standing = Standing.NAMED
        if standing is not None and not name.startswith(parts_of_folders):
            likely.append((standing, name))
    return sorted(likely, key=lambda each: (each[0], each[1].count("/"), each[1]))


def _judge(root: Path, name: str, standing: Standing) -> Candidate | None:
    try:
        plan = disk.load(root / name, root)
    except PlanError as error:
        refused = Candidate(name, standing, refusal=error)
        is_named_prose = standing == Standing.NAMED and name.lower().endswith(".md")
        is_telling = is_named_prose and (refused.is_broken or "/" not in name)
        return refused if standing <= Standing.USUAL or is_telling else None
    waiting = sum(task.state == "open" for task in plan.tasks)
    if standing == Standing.OTHER:
        if not waiting:
            return None
        title = plan.raw.lstrip().partition(b"\n")[0].decode(errors="replace")
        if "/" not in name or usual_places.says_plan(title):
            standing = Standing.NAMED
    return Candidate(name, standing, waiting, len(plan.tasks))


def survey(root: Path) -> list[Candidate]:
    """The plans, and the files in a plan's place that we refuse. Trackers come first, then what is open."""
    found: list[Candidate] = []
    seen, loaded = set(), 0
    for standing, name in _likely_names(root)[:MOST_FILES]:
        path = root / name
        try:
            status = path.stat()
        except OSError:
            continue
        # A link, or a file system that ignores case, gives one file two names.
        if (
            (status.st_dev, status.st_ino) in seen
            or is_starter(path)
            or (path.is_file() and not status.st_size)
        ):
            continue
        if standing > Standing.TRACKER and loaded > MOST_BYTES:
            break
        if standing == Standing.OTHER and any(
            each.open and each.standing <= Standing.USUAL for each in found
        ):
            break
        seen.add((status.st_dev, status.st_ino))
        if candidate := _judge(root, name, standing):
            found.append(candidate)
        if standing > Standing.TRACKER:
            loaded += min(status.st_size, MOST_BYTES // 4)
    return sorted(found, key=lambda each: (each.standing > Standing.TRACKER, not each.open, each.standing))


def obvious(found: Sequence[Candidate]) -> Candidate | None:
    """The one that a person would mean, unless there is a doubt."""
    readable = [each for each in found if not each.refusal and each.standing < Standing.OTHER]
    contenders = [each for each in readable if each.open] or readable
    if not contenders:
        return None
    best, *others = sorted(
        contenders, key=lambda each: (each.name not in usual_places.DEFAULTS, each.standing)
    )
    if best.name in usual_places.DEFAULTS and best.open:
        return best
    if any(each.standing == best.standing for each in others):
        return None
    return None if any(_casts_doubt(each, best) for each in found) else best


def _casts_doubt(other: Candidate, best: Candidate) -> bool:
    if other.is_broken:
        return other.standing <= best.standing
    if other.refusal:
        # Markdown without tasks is often a log, beside the real plan. A tracker's data never is.
        return other.standing < best.standing and not other.name.endswith(".md")
    # Beside a finished plan, a stray note with an open box is no sure successor.
    return other.standing < best.standing == Standing.NAMED


def likeliest(readable: Sequence[Candidate]) -> Candidate:
    """For an example, where none is obvious."""
    return next((each for each in readable if each.open), readable[0])


def candidates(root: Path) -> list[Path]:
    return [root / each.name for each in survey(root) if not each.refusal]


def _suggestion(found: Sequence[Candidate]) -> str:
    if readable := [each for each in found if not each.refusal]:
        first = shlex.quote(likeliest(readable).name)
        return (
            f"These look like plans: {some(list(map(str, readable)), _MOST_NAMED)}. "
            f"Name one, as in --plan {first}, or have `forge-supervisor init` put it in the config."
        )
    if found:
        return f"{found[0].name} may be one, but is refused: {found[0].refusal}"
    return (
        'Have one written with `forge-supervisor plan "an idea"`, start one with `forge-supervisor init`, '
        "or name yours with --plan FILE."
    )


def locate(root: Path, explicit: Path | None) -> Path:
    """A relative `explicit` is taken from `root`."""
    if explicit:
        if os.path.lexists(root / explicit):
            return root / explicit
        raise PlanError(f"The plan {root / explicit} does not exist.", _suggestion(survey(root)))
    present = [root / name for name in usual_places.DEFAULTS if os.path.lexists(root / name)]
    if real := [path for path in present if not is_starter(path)]:
        return real[0]
    found = survey(root)
    if not present:
        neither = " nor ".join(usual_places.DEFAULTS)
        raise PlanError(f"There is no plan: {root} has neither {neither}.", _suggestion(found))
    if hidden := [each for each in found if each.is_broken or (each.open and each.standing < Standing.OTHER)]:
        raise PlanError(f"{present[0]} is only the starter that `init` wrote.", _suggestion(hidden))
    return present[0]
