"""Keeping one pull request for each branch: what should be on the host, against what is.

Nothing here relies on the ledger. The host says whether there is one, and its description holds the rest.
"""

import asyncio
import re
from collections.abc import Sequence
from functools import partial

from forge_supervisor import events, hosts
from forge_supervisor.daemon.hosting import description, targets
from forge_supervisor.daemon.hosting.following import Follower
from forge_supervisor.daemon.hosting.survey import Survey, survey
from forge_supervisor.errors import ForgeError
from forge_supervisor.hosts import Host, Pull
from forge_supervisor.loop.branches import refs
from forge_supervisor.loop.run import Run

READY = "ready"
"""A key in the description: it was marked ready, so if it is a draft, a person has made it one."""
AFTER = "after:"
"""A key in the description: the last commit that an earlier pull request from the branch has merged."""
_AFTER_A_COMMIT = re.compile(AFTER + "[0-9a-f]{40,64}")
_WORDS = {
    "merged": "is merged",
    "closed": "was closed, so no other is opened for the branch. Reopen it, or name another branch",
}


class Pulls:
    def __init__(self, run: Run, *, follows: bool) -> None:
        self._run = run
        self._epic = run.epic
        self._follows = follows
        self._safe = partial(hosts.safe, redact=run.host.redact)
        self._followers: dict[int, Follower] = {}
        self._merged_at: dict[str, str] = {}
        self.latest: dict[str, Pull] = {}
        """By branch, as last seen."""

    def left_to_a_person(self, pull: Pull) -> str:
        follower = self._followers.get(pull.number)
        return follower.gave_up if follower and pull.state == "open" else ""

    def report(self) -> list[str]:
        lines = []
        for pull in self.latest.values():
            state = _WORDS.get(pull.state) or ("is a draft" if pull.draft else "is ready for review")
            lines.append(f"The pull request of {pull.branch} {state}: {pull.url}")
            lines += filter(None, [self.left_to_a_person(pull)])
        return lines

    async def keep(self, run: Run, host: Host) -> None:
        """A chore. Trouble with one branch does not hold up the others."""
        faults = []
        for branch in await targets.branches_of(run, self._epic):
            try:
                await self._keep(host, branch)
            except hosts.UnavailableError:
                raise
            except ForgeError as error:
                faults.append(error)
        if faults:
            raise faults[0]

    async def _keep(self, host: Host, branch: str) -> None:
        run = self._run
        tracking = f"refs/remotes/{run.settings.commit.remote}/{branch}"
        pushed = await asyncio.to_thread(refs.commit_of, run.project.users, tracking) or run.pushing.pushed(
            branch
        )
        if pushed is None or self._merged_at.get(branch) == pushed:
            return
        me, pull = await host.identity(), await host.find_pull(branch)
        if pull is None or pull.state != "open":
            base = targets.base_of(run, branch, me.default_branch)
            pull = await self._open(host, branch, base, pushed, pull) if base != branch else None
        if pull is None:
            return
        self._note(pull)
        if pull.state == "merged":
            self._merged_at[branch] = pushed
        if pull.state == "open":
            await self._update(host, pull, pushed)

    async def _survey(self, branch: str, base: str, pushed: str, after: Sequence[str]) -> Survey:
        run = self._run
        merged = [targets.revision_of(run, base), *after]
        return await asyncio.to_thread(
            survey, run.project.users, run.settings, self._epic, branch, pushed, merged
        )

    async def _open(self, host: Host, branch: str, base: str, pushed: str, old: Pull | None) -> Pull | None:
        """Gives `old`, which has ended, if there is to be no new one."""
        found = await self._survey(branch, base, pushed, [])
        listed = [task.commit for task in found.done if old and task.commit[:12] in old.body]
        after = []
        if old and old.state == "merged":
            # We lack its last commit if somebody else pushed that.
            after = [old.commit, *listed[-1:]]
            found = await self._survey(branch, base, pushed, after)
        elif old and (listed or old.commit in found.commits):
            return old
        if not found.done:
            return old
        title = description.title(found.epic_title, found.done, found.left, self._safe)
        body = description.describe("", found.done, found.left, [AFTER + each for each in after], self._safe)
        pull = await host.open_pull(branch, base, title, body)
        self._run.bus.emit(events.PullRequest(action="opened", branch=branch, url=pull.url))
        return pull

    def _note(self, pull: Pull) -> None:
        before, self.latest[pull.branch] = self.latest.get(pull.branch), pull
        if before is None or (before.url, before.state) != (pull.url, pull.state):
            seen = [{"branch": p.branch, "url": p.url, "state": p.state} for p in self.latest.values()]
            self._run.ledger.set_fact("pulls", {"version": 1, "seen": seen})
        if before and before.state == "open" and pull.state != "open":
            self._run.bus.emit(events.PullRequest(action=pull.state, branch=pull.branch, url=pull.url))

    async def _update(self, host: Host, pull: Pull, pushed: str) -> None:
        old_keys = hosts.keys_in([pull], pull.author)
        keys = sorted(key for key in old_keys if _AFTER_A_COMMIT.fullmatch(key))
        found = await self._survey(pull.branch, pull.base, pushed, [key.removeprefix(AFTER) for key in keys])
        follower = self._followers.setdefault(pull.number, Follower(self._run, host))
        await follower.reply(pull, found)
        if not (self._follows and await follower.take(pull, found)) and found.finished:
            keys.append(READY)
        if READY in keys and READY not in old_keys:
            if pull.draft:
                pull = await host.set_draft(pull, False)
            self._run.bus.emit(events.PullRequest(action="ready", branch=pull.branch, url=pull.url))
        self._note(pull)
        if self._body(pull, found, keys) != pull.body.replace("\r\n", "\n"):
            # Read again, since a person may have been writing in it meanwhile.
            pull = await host.pull(pull.number)
            self._note(await host.update_pull(pull, pull.title, self._body(pull, found, keys)))

    def _body(self, pull: Pull, found: Survey, keys: Sequence[str]) -> str:
        return description.describe(pull.body.replace("\r\n", "\n"), found.done, found.left, keys, self._safe)
