"""The parts that one supervisor is made of. They hold their own state: this only brings them together."""

from asyncio import Lock
from dataclasses import dataclass, field, replace

from forge_supervisor import events, git
from forge_supervisor.agents.runner import Host, Order
from forge_supervisor.config import Settings
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.git import Repo
from forge_supervisor.happening import Happening
from forge_supervisor.loop.branches.branch import Branch
from forge_supervisor.loop.branches.pushing import Pushing
from forge_supervisor.loop.budgets import Budgets
from forge_supervisor.loop.gate import Gate
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.live import LiveSessions
from forge_supervisor.loop.merge_queue import MergeQueue
from forge_supervisor.loop.plan_list import PlanList
from forge_supervisor.loop.undos import Undos
from forge_supervisor.plan import Plan
from forge_supervisor.process.host_tokens import without_tokens
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.task import Place, Rules
from forge_supervisor.work import Cluster, LocalWorker, Worker
from forge_supervisor.workspace import Checkout, PlanFile, Pool, Workspace
from forge_supervisor.workspace.safety import Safeguard


@dataclass
class Run:
    project: Project
    settings: Settings
    prompts: Prompts
    """A reload replaces these and the settings."""
    epic: str | None
    ledger: Ledger
    bus: events.Bus
    host: Host
    repo: Repo
    plans: PlanList
    plan: PlanFile
    """The one that is being worked on."""
    pool: Pool
    gate: Gate
    safeguard: Safeguard
    pushing: Pushing
    branch: Branch | None = None
    """Set if tasks land on a branch that is not checked out. `project` and `repo` are then its stand-in's."""
    cluster: Cluster | None = None
    """Set if sessions and checks run on other machines."""
    withholds_tokens: bool = False
    """Whether a code host's tokens are kept from agents and checks."""
    only_epicless: bool = False
    """Whether the work at hand is only the tasks that are in no epic."""
    live: LiveSessions = field(default_factory=LiveSessions)
    happening: Happening = field(default_factory=Happening)
    jobs: list[Job] = field(default_factory=list)
    landing: Lock = field(default_factory=Lock)
    merge_queue: MergeQueue = field(default_factory=MergeQueue)
    undos: Undos = field(default_factory=Undos)

    @property
    def state(self) -> StateFolder:
        return StateFolder(self.project.state)

    @property
    def isolated(self) -> bool:
        """Whether tasks work in worktrees."""
        return self.settings.isolated or self.branch is not None

    @property
    def rules(self) -> Rules:
        return Rules(self.settings.attempts, self.settings.max_sessions, len(self.settings.escalate))

    @property
    def checkout(self) -> Checkout:
        place, commits = Place(self.project.git_dir.name), self.settings.commit.enabled
        return Checkout(self.repo, self.project.root, self.plan, place, self.ledger, commits)

    @property
    def budgets(self) -> Budgets:
        return Budgets(self.settings, self.ledger, self.plan.key, self.plan_keys, self.bus)

    @property
    def plan_keys(self) -> list[str]:
        return list(dict.fromkeys([*self.plans.latest.by_key, self.plan.key]))

    def name_of(self, task: str) -> str:
        """What a person types for a task of the plan at hand."""
        return self.plans.latest.name(self.plan.key, task)

    def turn_to(self, plan: PlanFile) -> None:
        """Only while no job is running."""
        if plan is not self.plan:
            self.plan, self.pool = plan, Pool(self.project, self.repo, plan)
            self.ledger.set_fact("plan", plan.key)

    def withhold_tokens_for(self, plan: Plan) -> None:
        """A plan that names issues may hold outside text, though no setting names a host."""
        if any(task.issues for task in plan.tasks):
            self.withholds_tokens = True
            self.host = replace(self.host, environment=without_tokens(self.host.environment))
            self.repo.env = without_tokens(self.repo.env)

    def stop_task(self, task: str, reason: str) -> None:
        """A task of another plan may be running under the same id."""
        if all(job.workspace.plan is self.plan for job in self.jobs):
            self.live.order(Order.STOP, reason, task=task)

    async def same_code(self, one: str | None, other: str | None) -> bool:
        """Whether two commits differ only in the plan. No check sees a task's own tick either."""
        if one is None or other is None:
            return False
        return all(change.path in self.plan.tracked_paths for change in await git.diff(self.repo, one, other))

    def worker(self, workspace: Workspace) -> Worker:
        if self.cluster:
            return self.cluster.worker(workspace)
        return LocalWorker(workspace, self.host, self.state, self.settings, self.safeguard)

    def stop(self) -> None:
        self.gate.stop()
        self.live.order(Order.STOP, "The supervisor was told to stop.")
