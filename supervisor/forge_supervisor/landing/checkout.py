"""The user's checkout as a target: their files, their branch and their hooks."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.checks import CheckResult
from forge_supervisor.config import Settings
from forge_supervisor.errors import Blocked, ConfigError, GitError
from forge_supervisor.git import Head, Repo
from forge_supervisor.landing.message import trailer
from forge_supervisor.landing.target import Fixes, Landed
from forge_supervisor.landing.ticking import PlanEdit, Tick
from forge_supervisor.plan import Record
from forge_supervisor.snapshots import Change
from forge_supervisor.store import StateFolder
from forge_supervisor.task import Chain, CheckedTree, CommitIntent
from forge_supervisor.text import one_line, printable, some
from forge_supervisor.workspace import Checkout
from forge_supervisor.workspace.branches import branch_name
from forge_supervisor.workspace.safety.uncommitted import hold


@dataclass(frozen=True)
class CheckoutTarget:
    checkout: Checkout
    state: StateFolder
    settings: Settings
    env: Mapping[str, str]
    """For the hooks."""

    @property
    def _repo(self) -> Repo:
        return self.checkout.repo

    def _tick(self, chain: Chain) -> Tick:
        return Tick(PlanEdit(self.checkout.plan, self.state.session(chain.session or 0)), chain.task)

    async def head(self) -> Head:
        return await self._repo.head()

    async def plan_landing(
        self, checked: CheckedTree, changes: list[Change], *, in_place: bool
    ) -> CommitIntent:
        baseline, head = checked.work.baseline, await self.head()
        files = tuple(change.path for change in changes)
        if not self.settings.commit.enabled:
            return CommitIntent(checked, files, commits=False, parent=head.commit, entries={}, onto=baseline)
        if head.branch != baseline.branch:
            then, now = branch_name(baseline.branch), branch_name(head.branch)
            raise Blocked(f"It began on {then}, but the repository is now on {now}. Switch back.")
        if operation := self._repo.operation():
            raise Blocked(f"The repository is in the middle of {operation}. Finish or abort it.")
        merged = await git.separate(self._repo, baseline, changes, head.commit)
        if merged.conflicts:
            ref = await hold(self.checkout, baseline, f"rescued/{baseline.tree[:12]}")
            raise Blocked(
                f"It changed or deleted lines that you had not committed, in {some(merged.conflicts)}. Commit "
                f"what you want to keep. `git show {ref}:FILE` prints a file as you had it."
            )
        intent = CommitIntent(checked, files, True, head.commit, merged.entries, baseline)
        if in_place:
            return intent
        try:
            onto = await self.checkout.baseline()
        except GitError as error:
            raise Blocked(str(error)) from None
        writes, conflicts = await writes_beside(self._repo, changes, baseline.tree, onto.tree)
        if conflicts:
            raise Blocked(
                f"Its changes would overwrite yours, which are not committed, in {some(conflicts)}. "
                "Commit or stash them."
            )
        # The work was checked on its baseline's commit. If the head has just moved on, the commit is refused.
        return replace(intent, parent=baseline.commit, onto=onto, writes=writes)

    async def land(
        self, chain: Chain, intent: CommitIntent, record: Record, message: str
    ) -> CheckResult | None:
        await git.write_out(self._repo, {change.path: change.new for change in intent.writes})
        await self._tick(chain).make(record, bookkeeping=self.settings.bookkeeping)
        if not intent.commits:
            return None
        began = time.time()
        refusal = await git.commit(
            self._repo,
            intent.parent,
            intent.entries or {},
            await self._plan_files(intent),
            message,
            env=self.env,
            timeout=self.settings.timeouts.check,
            redo=chain.vetting.hooked_commit,
        )
        if refusal is None:
            return None
        said = printable((refusal.stdout + refusal.stderr).decode(errors="replace"))
        if "failed to write commit object" in said:
            # Signing is broken, which no session can mend.
            raise GitError(f"git cannot commit: {one_line(said)}", "Mend that, then run again.")
        # Git writes the message out only once the hook that looks at the files has passed.
        if not refusal.timed_out and self._repo.written_since(self._repo.git_dir / "COMMIT_EDITMSG", began):
            cause = f"A hook refused the commit message `{message.splitlines()[0]}`: {one_line(said, 400)}"
            raise ConfigError(cause, "Set `commit.message` in .forge/config.yaml to a form that it accepts.")
        return CheckResult("git commit", refusal.status, said, refusal.timed_out)

    async def _plan_files(self, intent: CommitIntent) -> list[str]:
        """Of a plan that may have thousands, only those that differ from the last commit's."""
        repo, names = self._repo, self.checkout.plan.tracked_paths
        if not names.several:
            return list(names)
        changes = await git.diff(repo, await repo.tree_of(intent.parent), await git.snapshot(repo))
        return [change.path for change in changes if change.path in names]

    async def uncommitted_fixes(self, intent: CommitIntent) -> Fixes | None:
        repo, base = self._repo, intent.checked.work.tree
        if intent.writes:
            base = await git.overlay(repo, intent.onto.tree, {c.path: c.new for c in intent.writes})
        changes = [c for c in await git.diff(repo, base, await git.snapshot(repo)) if c.path in intent.files]
        return Fixes(base, changes) if changes else None

    async def find(self, chain: Chain, intent: CommitIntent) -> Landed | None:
        if not intent.commits:
            return Landed(None) if await self._tick(chain).stands() else None
        repo, branch = self._repo, intent.checked.work.baseline.branch
        await repo.clear_stale_locks(chain.busy_since or 0, branch)
        commit = await git.find_commit(repo, intent.parent, branch, trailer(chain.history.sessions))
        if commit is None:
            return None
        landed = await self._without_users_work(intent, commit)
        if landed.warning or intent.entries is None:
            return landed
        return replace(landed, fixes=await self._committed_fixes(intent, Head(branch, landed.commit)))

    async def _without_users_work(self, intent: CommitIntent, commit: str) -> Landed:
        """A hook that runs `git add -u` stages the user's work with the task's."""
        repo, theirs, work = self._repo, intent.onto, intent.checked.work
        shared = {
            path: was for path, was in theirs.dirty.items() if path not in self.checkout.plan.tracked_paths
        }
        shared |= dict.fromkeys(await self.checkout.secrets(work))
        if not shared:
            return Landed(commit)
        changes = [change for change in await self.checkout.changes_to_commit(work) if change.path in shared]
        intended = (await git.separate(repo, work.baseline, changes, intent.parent)).entries
        swept = await git.swept_in(repo, replace(theirs, dirty=shared), intended, intent.parent, commit)
        if not swept:
            return Landed(commit)
        made = Head(theirs.branch, commit)
        if await git.amend(repo, made, swept, env=self.env, timeout=self.settings.timeouts.check):
            return Landed((await self.head()).commit)
        warning = (
            f"A hook put your uncommitted work in {some(list(swept))} into the commit {commit[:12]}, and it "
            "could not be taken out again. Have the hook stage only the files that it changes."
        )
        return Landed(commit, warning=warning)

    async def _committed_fixes(self, intent: CommitIntent, made: Head) -> Fixes | None:
        repo, intended, plan = self._repo, intent.entries or {}, self.checkout.plan.tracked_paths
        parent, commit = await repo.tree_of(intent.parent), made.commit or ""
        committed = {c.path: c.new for c in await git.diff(repo, parent, commit) if c.path not in plan}
        if committed == intended or not await git.may_rewrite(repo, made):
            return None
        base = await git.overlay(repo, parent, intended)
        changes = [change for change in await git.diff(repo, base, commit) if change.path not in plan]
        return Fixes(base, changes) if changes else None

    async def take_back(self, chain: Chain, intent: CommitIntent, landed: Landed | None) -> None:
        if landed is not None:
            await git.rewind(self._repo, Head(intent.onto.branch, landed.commit), intent.parent)
        await self._settle_index(intent, intent.parent)
        if intent.writes:
            await self.checkout.write_late([change.reversed() for change in intent.writes])
        await self._tick(chain).take_back(self._repo)

    async def finish(self, chain: Chain, intent: CommitIntent, landed: Landed) -> None:
        await self._settle_index(intent, landed.commit)
        incidental = intent.checked.work.incidental
        left = {path: entry for path, entry in incidental.items() if path not in intent.files}
        if intent.commits and any(
            self._repo.written_since(path, chain.busy_since or 0) for path in intent.files
        ):
            # A hook that rewrites a file without staging it leaves changes that are not the user's.
            unstaged = await git.diff(self._repo, "HEAD", await git.snapshot(self._repo))
            left |= {change.path: change.new for change in unstaged if change.path in intent.files}
        if not intent.commits:
            self.checkout.note_made_by_task(await self.checkout.own_changes(intent.checked.work))
        self.checkout.keep_byproducts(left, intent.onto)
        self._tick(chain).edit.forget()

    async def _settle_index(self, intent: CommitIntent, commit: str | None) -> None:
        # Once somebody has moved on from that commit, the index is theirs.
        if intent.commits and await self.head() == Head(intent.checked.work.baseline.branch, commit):
            await git.settle_index(self._repo, intent.onto, commit)


async def writes_beside(
    repo: Repo, changes: list[Change], base: str, users: str
) -> tuple[tuple[Change, ...], list[str]]:
    """How the files in `users` must change to take changes made on `base`, and where they are in the way."""
    merged = await git.replay(repo, changes, base, users)
    writes = await git.diff(repo, users, await git.overlay(repo, users, merged.entries))
    displaced = [change.path for change in writes if change.path not in merged.entries]
    # A file that git ignores is in no snapshot, so nothing could bring it back.
    leaving = {repo.top / change.path for change in writes if change.new is None}
    unseen = [c.path for c in writes if c.old is None and _in_the_way(repo.top, c.path) - leaving]
    return tuple(writes), merged.conflicts + displaced + unseen


def _in_the_way(top: Path, name: str) -> set[Path]:
    """The files that would have to go for a new one: there, inside it, or where its folders must be."""
    path = top / name
    found = [path, *(folder for folder in path.parents if top in folder.parents)]
    if path.is_dir() and not path.is_symlink():
        found += path.rglob("*")
    return {each for each in found if each.is_symlink() or each.is_file()}
