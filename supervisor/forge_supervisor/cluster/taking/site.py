"""A worker's own repository and worktrees, in which the very code of a local run does the work."""

import asyncio
import contextlib
import hashlib
import itertools
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents import ladder, probes, registry
from forge_supervisor.agents.runner import Host
from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.parcels import OrderParcel
from forge_supervisor.cluster.remote import Remote
from forge_supervisor.cluster.shared_settings import combined
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.contain.outside import wary_of
from forge_supervisor.errors import AgentUnusableError, LockedError
from forge_supervisor.git import Repo
from forge_supervisor.plan import Choices
from forge_supervisor.process.host_tokens import without_tokens
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.work import LocalWorker
from forge_supervisor.work.setting_up import set_up
from forge_supervisor.workspace import PlanFile, Pool
from forge_supervisor.workspace.safety import Safeguard
from forge_supervisor.workspace.worktrees import Worktree, copy_in

FETCHES_BETWEEN_PACKING = 500

_emit: ContextVar[events.Emit] = ContextVar("emit")
"""The safeguard is shared, and reports to the order that it acts for."""


class Declined(Exception):
    """This order needs an agent that is not here. Most orders do not, so the worker stays."""


@contextlib.contextmanager
def free_folder(address: str) -> Iterator[tuple[Project, int]]:
    """The first of this remote's folders that no other worker on this machine has, with its number."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    name = hashlib.sha256(os.fsencode(address)).hexdigest()[:8]
    with contextlib.ExitStack() as stack:
        for number in itertools.count(1):
            top = cache / "forge-supervisor/workers" / f"{name}-{number}"
            project = Project(top, top, top / ".git", top / ".git")
            top.mkdir(mode=0o700, parents=True, exist_ok=True)
            project.git_dir.mkdir(exist_ok=True)
            with contextlib.suppress(LockedError):
                stack.enter_context(StateFolder(project.state).lock())
                break
        yield project, number


@dataclass
class _Shop:
    """The worktrees of the orders that are prepared and contained alike."""

    project: Project
    host: Host
    pool: Pool
    vetted: set[str] = field(default_factory=set)


class Site:
    def __init__(self, project: Project, address: str, host: Host, settings: Settings, home: Path) -> None:
        """`settings` are the worker's own, and `home` is the folder that it was started in."""
        self.repo = Repo(project.top, project.git_dir, project.common_dir, host.reaper, host.environment)
        self.remote = Remote(self.repo, address)
        self.can_push = False
        """Whether that has been shown since the worker last had trouble."""
        self._project = project
        self._host = host
        self._settings = settings
        self._home = home
        self._safeguard = Safeguard(StateFolder(project.state), lambda event: _emit.get()(event))
        self._shops: dict[tuple[object, ...], _Shop] = {}
        self._fetching = asyncio.Lock()
        self._fetches = 0
        self._lasting = contextlib.ExitStack()
        # The plan stays with the supervisor, which drops an agent's edits to it.
        ledger = self._lasting.enter_context(Ledger(StateFolder(project.state)))
        self._plan = PlanFile(project.state / "no-plan", project, ledger, Choices())

    async def open(self) -> None:
        """Nothing of a worker that died here lives on: not its processes, its files, or what its agent told git."""
        git_dir = self._project.git_dir
        await self._host.reaper.sweep()
        for folder in (git_dir / "hooks", git_dir / "refs/forge/cluster", self._project.state / "yours"):
            shutil.rmtree(folder, ignore_errors=True)
        for path in (git_dir / "config", *git_dir.glob("*.lock")):
            path.unlink(missing_ok=True)
        await self.repo.git("init", "--quiet", "--template=")
        await self.clear()

    async def clear(self) -> None:
        """Only while no order is in hand."""
        self._shops.clear()
        self.can_push = False
        await Pool(self._project, self.repo, self._plan).clear(())
        for path in self._project.state.glob("order-*"):
            await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)

    async def close(self) -> None:
        with self._lasting:
            await self.clear()

    async def fetch(self, ref: str) -> tuple[str, OrderParcel] | None:
        """The order and its commit. None if the remote has no such order."""
        # The first fetch brings the whole history, and the others should not bring it again.
        async with contextlib.nullcontext() if self._fetches else self._fetching:
            commit = await self.remote.fetch(ref)
            parcel = await parcels.unpack(self.repo, commit, OrderParcel) if commit else None
            if commit is None or parcel is None:
                return None
            # HEAD is what the next fetch says that it has.
            moves = f"option no-deref\nupdate HEAD {parcel.head.commit}\ndelete {ref}\n"
            await self.repo.git("update-ref", "--stdin", feed=moves.encode())
        self._fetches += 1
        if self._fetches % FETCHES_BETWEEN_PACKING == 1:
            await self.repo.attempt("-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto")
        return commit, parcel

    def _shop_for(self, parcel: OrderParcel, settings: Settings) -> _Shop:
        key = (parcel.folder, parcel.withholds_tokens, settings.contain.enabled, settings.worktree.setup)
        if key not in self._shops:
            project = replace(self._project, root=self._project.top / parcel.folder)
            project.root.mkdir(parents=True, exist_ok=True)
            env = (
                without_tokens(self._host.environment) if parcel.withholds_tokens else self._host.environment
            )
            containment = containment_for(settings, project, env)
            cage = containment.cage(project.top, project.git_dir) if containment else None
            if containment:
                self._lasting.enter_context(wary_of(containment))
            repo = Repo(project.top, project.git_dir, project.common_dir, self._host.reaper, env, containment)
            host = replace(self._host, environment=env, cage=cage)
            self._shops[key] = _Shop(project, host, Pool(project, repo, self._plan))
        return self._shops[key]

    @contextlib.asynccontextmanager
    async def worker_for(
        self, name: str, parcel: OrderParcel, emit: events.Emit
    ) -> AsyncIterator[LocalWorker]:
        """In a worktree that is set up, and with a folder of sessions that lasts as long as the order."""
        _emit.set(emit)
        settings = combined(parcel.settings, self._settings, contained=parcel.contained)
        shop, copied = self._shop_for(parcel, settings), settings.worktree.copy_files
        self._host.reaper.grace = settings.timeouts.kill_after
        await asyncio.to_thread(copy_in, self._home, shop.project.root, copied)

        async def prepare(worktree: Worktree) -> None:
            await set_up(worktree.repo, worktree.cwd, self._home, settings, shop.host, emit)

        state = StateFolder(self._project.state / f"order-{name[-8:]}")
        stack = contextlib.AsyncExitStack()
        try:
            stack.callback(shutil.rmtree, state.path, ignore_errors=True)
            state.sessions.mkdir(mode=0o700, parents=True, exist_ok=True)
            parcels.write_session_files(state.sessions, parcel.session_files)
            worktree = await stack.enter_async_context(
                shop.pool.lease(copied, prepare if settings.worktree.setup else None)
            )
            worktree.repo.allowed = settings.commit.allow
            yield LocalWorker(worktree, shop.host, state, settings, self._safeguard)
        finally:
            # However the order ended, its worktree can be used again.
            await stack.aclose()

    async def vet_agent(self, parcel: OrderParcel, worker: LocalWorker, emit: events.Emit) -> None:
        """Once for each agent, what a local run does before its first task."""
        if parcel.order.for_agent is None:
            return
        settings, cwd = worker.settings, worker.workspace.cwd
        shop = self._shop_for(parcel, settings)
        agent = ladder.profile_of(settings, parcel.order.for_agent.agent)
        if agent.name in shop.vetted:
            return
        environment = registry.environment_for(agent, settings, shop.host.environment)
        cage = worker.cage_for(parcel.order.for_agent)
        try:
            version = await probes.vetted(agent, shop.host.reaper, environment, cwd, cage)
        except AgentUnusableError as error:
            if agent.name == registry.describe(settings).name:
                raise
            raise Declined(str(error)) from None
        shop.vetted.add(agent.name)
        if complaint := probes.untested(agent, version):
            emit(events.Caution(message=complaint))
        emit(registry.billing(agent, settings, shop.host.environment, cwd))
