"""Which tasks still stand in a line of commits, told from the messages alone. No I/O.

Hashes change in a rebase and messages do not, so a task is known by its story.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from forge_supervisor.context.story import SESSION, Story, parse

UNDOES = "Forge-Undoes"
TELLING_LINES = (f"{SESSION}: ", f"{UNDOES}: ", "This reverts commit ")
"""A commit with none of these neither teaches nor withdraws."""

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})(, reversing\s)?", re.MULTILINE)
_UNDOES = re.compile(rf"^{UNDOES}: (\d+ .+)$", re.MULTILINE)
_END_OF_A_PART = re.compile(rf"^(?:{'|'.join(TELLING_LINES)})", re.MULTILINE)
_LISTED_COMMIT = re.compile(r"^commit [0-9a-f]{40,64}\n(?:\w+: .*\n)+\n", re.MULTILINE)

Effects = dict[Story, bool]
"""For each task, whether it stands afterwards."""


@dataclass(frozen=True)
class Part:
    """A commit's message, or one of those that a squash has joined."""

    headlines: Sequence[str]
    """Its subject is among them."""
    stories: Sequence[Story]
    reverts: Mapping[str, bool]
    """By hash, whether it is a merge's."""
    undoes: Sequence[str]

    def subject(self, story: Story) -> str:
        """A code host puts a title of its own above the first message of a squash."""
        return next(
            (line for line in self.headlines if line.startswith(f"{story.task}: ")), self.headlines[0]
        )


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    parts: Sequence[Part]

    @cached_property
    def stories(self) -> set[Story]:
        return {story for part in self.parts for story in part.stories}


@dataclass
class History:
    """Each task's story with its commit, oldest first."""

    standing: dict[Story, str] = field(default_factory=dict)
    reverted: dict[Story, str] = field(default_factory=dict)
    subjects: dict[Story, str] = field(default_factory=dict)
    """The subject of each one's own message, which in a squash is not the commit's."""

    def of_task(self, task: str) -> list[tuple[Story, str]]:
        """Those under this id, whatever their plan: first what stands, then what was reverted, each newest first."""
        return self._by_task.get(task, [])

    @cached_property
    def _by_task(self) -> dict[str, list[tuple[Story, str]]]:
        found: dict[str, list[tuple[Story, str]]] = {}
        for story, commit in reversed((self.reverted | self.standing).items()):
            found.setdefault(story.task, []).append((story, commit))
        return found

    @cached_property
    def squashes(self) -> set[str]:
        """The commits that hold more than one task."""
        return {commit for commit, count in Counter(self.standing.values()).items() if count > 1}


def read_commit(commit: str, message: str) -> Commit:
    messages = [message]
    if listed := _LISTED_COMMIT.split(message)[1:]:
        # `git merge --squash` indents them, and puts the newest first.
        messages = [*map(textwrap.dedent, reversed(listed))]
    parts = [part for each in messages for part in _parts(each)]
    return Commit(commit, message.partition("\n")[0], parts)


def _parts(message: str) -> Iterator[Part]:
    paragraphs: list[str] = []
    for paragraph in re.split(r"\n\s*\n", message.replace("\r\n", "\n").strip()):
        paragraphs.append(paragraph)
        if _END_OF_A_PART.search(paragraph):
            text = "\n\n".join(paragraphs)
            yield Part(
                headlines=[each.partition("\n")[0].removeprefix("* ") for each in paragraphs],
                stories=parse(text),
                reverts={name: bool(is_merge) for name, is_merge in _REVERTS.findall(text)},
                undoes=_UNDOES.findall(text),
            )
            paragraphs = []


def replay(commits: Iterable[Commit], targets: Mapping[str, Sequence[Commit]]) -> History:
    """`commits` come oldest first. `targets` has what each reverted hash stands for, if git still knows."""
    history, reader = History(), _Reader(targets)
    for commit in commits:
        effects = reader.take_in(commit)
        history.subjects |= {story: part.subject(story) for part in commit.parts for story in part.stories}
        for story, stands in effects.items():
            home = history.standing.pop(story, None) or history.reverted.pop(story, None)
            if story in commit.stories:
                home = commit.id
            if home:
                (history.standing if stands else history.reverted)[story] = home
    return history


class _Reader:
    """It keeps the effects of the commits so far, since a revert has the opposite ones."""

    def __init__(self, targets: Mapping[str, Sequence[Commit]]) -> None:
        self._targets = targets
        self._by_hash: dict[str, Effects] = {}
        self._by_revert_subject: dict[str, Effects] = {}
        self._by_trailer: dict[str, Story] = {}

    def take_in(self, commit: Commit) -> Effects:
        effects: Effects = {}
        for part in commit.parts:
            of_part = self._effects(part)
            effects |= of_part
            self._by_trailer |= {f"{story.session} {story.task}": story for story in part.stories}
            for headline in part.headlines:
                self._note_subject(headline, of_part)
        # A squash of a task with its revert has changed nothing, so reverting it brings nothing back.
        changes = {
            story: stands for story, stands in effects.items() if stands or story not in commit.stories
        }
        self._note_subject(commit.subject, changes)
        self._by_hash[commit.id] = changes
        return effects

    def _note_subject(self, subject: str, effects: Effects) -> None:
        self._by_revert_subject[f'Revert "{subject}"'] = effects
        if subject.startswith('Revert "'):
            # As git words it since 2.43.
            self._by_revert_subject[f"Reapply {subject.removeprefix('Revert ')}"] = effects

    def _effects(self, part: Part) -> Effects:
        effects = dict.fromkeys(part.stories, True)
        for name in part.reverts:
            effects |= {story: not stands for story, stands in self._reverted(name, part).items()}
        for name in part.undoes:
            if name in self._by_trailer:
                effects[self._by_trailer[name]] = False
        return effects

    def _reverted(self, name: str, part: Part) -> Effects:
        if name in self._by_hash:
            return self._by_hash[name]
        if name in self._targets:
            # Noted first, so that no made-up message can lead round in a circle.
            effects = self._by_hash[name] = {}
            for commit in self._targets[name]:
                for each in commit.parts:
                    effects |= self._effects(each)
            return effects
        known = [line for line in part.headlines if line in self._by_revert_subject]
        return self._by_revert_subject[known[-1]] if known else {}
