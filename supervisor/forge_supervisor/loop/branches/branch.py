"""The branch that tasks land on, kept in step with the checkout that stands in for it.

The branch is the truth. A commit made in the stand-in counts once the branch has been moved to it, by
compare-and-swap, and is taken back if that fails. Callers hold the turn at landing.
"""

import asyncio
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError, GitError
from forge_supervisor.git import Repo
from forge_supervisor.git.commits import NO_HOOKS
from forge_supervisor.loop.branches import names, record, refs, stand_in, users_plan
from forge_supervisor.loop.branches.pushing import Pushing
from forge_supervisor.loop.branches.users_plan import Files, UsersPlan
from forge_supervisor.project import Project, git_output
from forge_supervisor.store import Ledger
from forge_supervisor.text import one_line, some

PLAN_MESSAGE = "chore: update the plan"


class Branch:
    def __init__(
        self,
        project: Project,
        repo: Repo,
        settings: Settings,
        ledger: Ledger,
        bus: events.Bus,
        pushing: Pushing,
    ) -> None:
        self.setting = settings.commit.branch or ""
        self.turn = asyncio.Lock()
        """Held while the loop works on the branch that the stand-in is for."""
        self.visit = asyncio.Lock()
        """Held during a change to the plan, which turning to another branch would lose."""
        self.prepared = False
        """Whether the stand-in has what git hooks need."""
        self._project = project
        self._users = project.users
        self._repo = repo
        self._settings = settings
        self._ledger = ledger
        self._bus = bus
        self._pushing = pushing
        self._in_step = False
        self._tips_at_start = refs.tips(self._users)
        self._tips_at_start.pop(refs.checked_out(self._users) or "", None)

    @property
    def name(self) -> str:
        return self._repo.stands_for or ""

    @property
    def _label(self) -> Path:
        return self._project.git_dir / "stands-for"

    async def open(self, epic: str | None) -> None:
        """A stand-in that a crash left stays as it is, for recovery to look at."""
        if self._label.is_file() and (name := os.fsdecode(self._label.read_bytes())):
            self._repo.stands_for = name
            stand_in.create(self._project, (self._project.git_dir / "HEAD").read_text().strip())
            for lock in self._project.git_dir.glob("*.lock"):
                lock.unlink()
            return
        await self.remove()
        name = names.name_for(self.setting, epic)
        stand_in.create(self._project, stand_in.start_of(self._users, name, self._settings.commit.remote))
        await self._pushing.look_once(name)
        await self.turn_to(name)

    async def close(self, is_plan: Callable[[str], bool]) -> None:
        """The stand-in stays if its plan holds a change that could not be committed."""
        if not await self._edited(is_plan):
            await self.remove()

    async def remove(self) -> None:
        self._label.unlink(missing_ok=True)
        await asyncio.to_thread(shutil.rmtree, self._project.top.parent, ignore_errors=True)

    async def turn_to(self, name: str) -> None:
        """Nothing is committed: the user's plan is only laid over the branch's, so that it can be read."""
        self._label.unlink(missing_ok=True)
        self._repo.stands_for = name
        await self._reset(self._start())
        self._pick_up()
        self._label.write_bytes(os.fsencode(name))

    def _start(self) -> str:
        base = refs.checked_out(self._users)
        if base != self.name and refs.commit_of(self._users, f"refs/heads/{self.name}") is None:
            record.update(self._ledger, self.name, base=base)
        return stand_in.start_of(self._users, self.name, self._settings.commit.remote)

    async def _reset(self, commit: str) -> None:
        await self._repo.git(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", commit)
        await self._repo.git("reset", "--quiet", "--hard")
        await self._repo.git("clean", "-fdq")
        self._project.root.mkdir(parents=True, exist_ok=True)
        self._in_step = True

    def require_free(self) -> None:
        if folder := refs.holder_of(self._users, self.name):
            fix = (
                "Switch to another branch there, or run there with it checked out. Unfinished work is saved."
            )
            raise GitError(f"The branch {self.name} is checked out in {folder}, so it is left alone.", fix)

    async def publish(self, commit: str, parent: str | None) -> bool:
        """Move the branch from `parent` to `commit`. False if somebody has moved it, or has it checked out."""
        ref, repo = f"refs/heads/{self.name}", self._repo
        tip = refs.commit_of(self._users, ref)
        if tip is None or (await repo.attempt("merge-base", "--is-ancestor", commit, tip)).status:
            if tip not in (None, parent) or refs.holder_of(self._users, self.name):
                return False
            try:
                await repo.git("update-ref", "--create-reflog", "-m", "forge: land", ref, commit, tip or "")
            except GitError:
                if refs.commit_of(self._users, ref) == tip:
                    raise
                return False
        self._pushing.want(self.name, commit)
        return True

    async def follow(self, is_plan: Callable[[str], bool], *, idle: bool) -> None:
        """Bring the stand-in to the branch's tip, with the edits of its plan that are not committed."""
        repo, remote = self._repo, self._settings.commit.remote
        head, tip = (await repo.head()).commit, refs.tip_of(self._users, self.name, remote)
        if tip is None:
            tip = self._start() if idle else head
        if head == tip and self._in_step:
            return
        edited = await self._edited(is_plan)
        before = users_plan.committed(repo.top, head, edited)
        after = users_plan.on_disk(repo.top, edited)
        await self._reset(tip or "")
        users_plan.carry(repo.top, before, after)

    async def _edited(self, is_plan: Callable[[str], bool]) -> list[str]:
        changes = await git.diff(self._repo, "HEAD", await git.snapshot(self._repo))
        return [change.path for change in changes if is_plan(change.path)]

    async def save_plan(self, is_plan: Callable[[str], bool]) -> None:
        """Commit what commands and the user have changed in the plan."""
        repo, theirs = self._repo, self._pick_up()
        if edited := await self._edited(lambda name: is_plan(name) or bool(theirs and name in theirs.files)):
            self.require_free()
            parent = (await repo.head()).commit
            await repo.require_identity()
            await repo.git("--literal-pathspecs", "add", "--all", "--", *edited)
            await repo.git(*NO_HOOKS, "commit", "--quiet", "--message", PLAN_MESSAGE)
            if not await self.publish((await repo.head()).commit or "", parent):
                await repo.git("reset", "--quiet", parent or "")
                return
        if theirs:
            seen = record.read(self._ledger, self.name).seen | {theirs.branch: theirs.stored}
            record.update(self._ledger, self.name, seen=seen, seen_on=theirs.branch)

    def _pick_up(self) -> UsersPlan | None:
        """The user's plan, if the stand-in's now has its changes. Doing it twice changes nothing more."""
        theirs = users_plan.read(self._users, self._settings, self._ledger)
        if theirs is None:
            return None
        self._refuse_ignored(theirs.files)
        tip = refs.tip_of(self._users, self.name, self._settings.commit.remote)
        known = record.read(self._ledger, self.name)
        if tip is None:
            if known.seen:
                record.update(self._ledger, self.name, seen={}, seen_on=None)
            top, head = self._repo.top, refs.commit_of(self._project, "HEAD")
            if head == refs.commit_of(self._users, "HEAD"):
                users_plan.carry(top, users_plan.committed(top, head, theirs.files), theirs.files)
                return theirs
            return None
        base = users_plan.last_seen(theirs, known, tip, self._tips_at_start.get(theirs.branch))
        if base == theirs.files:
            return theirs
        lost = users_plan.pick_up(self._project, theirs, base, known, self._settings, self._ledger)
        if lost is None:
            self._bus.caution(
                f"Your changes to the plan cannot be merged with those on {self.name}, and are not picked up. "
                f"Merge {self.name} into your branch, or make them there."
            )
            return None
        for line in lost:
            self._bus.caution(
                f"{self.name} has changed a line too, so your edit is left out: {one_line(line)}"
            )
        return theirs

    def _refuse_ignored(self, files: Files) -> None:
        feed, top = os.fsencode("\0".join(files)), self._users.top
        ignored = os.fsdecode(git_output(top, "check-ignore", "-z", "--stdin", feed=feed) or b"").split("\0")
        if ignored := list(filter(None, ignored)):
            cause = f"git ignores {some(ignored)}, so its ticks cannot be committed on {self.name}."
            raise ConfigError(cause, "Stop ignoring it, or keep the plan outside the repository.")
