"""Keeping a daemon to the branch and the billing source that it was started with."""

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.agents.runner import Order
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run
from forge_supervisor.workspace.branches import branch_name

DETACHED = "HEAD"


class Pinning:
    def __init__(self, run: Run, branch: str, billing: str | None) -> None:
        self._run = run
        self._branch = branch
        self._billing = billing or self._expected()
        self._reported: str | None = None
        """A source that the agent itself named, and that its environment did not show."""
        # With nothing recorded, whatever the first session reports is the source at start.
        self._learning = billing is None
        self._accepted = {self._billing, *run.ledger.fact(f"billing:{self._billing}", [])}

    def _expected(self) -> str:
        run = self._run
        return registry.account_for(
            registry.profile(run.settings), run.settings, run.host.environment, run.project.users.root
        ).description

    def _strange(self) -> str | None:
        """A worker bills its own account, which is not ours to pin."""
        if self._run.cluster:
            return None
        for source in (self._expected(), self._reported):
            if source and source not in self._accepted:
                return source
        return None

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.SessionEnded):
            self._learning = False
        elif isinstance(event, events.Billing) and event.session is not None and event.worker is None:
            if self._learning:
                self._accepted.add(event.account)
            elif event.account not in self._accepted:
                self._reported = event.account
                self._run.live.order(Order.STOP, "The billing source has changed.")

    def accept_billing(self) -> None:
        if source := self._strange():
            self._accepted.add(source)
            self._run.ledger.set_fact(f"billing:{self._billing}", sorted(self._accepted))

    async def unpinned(self) -> Hold | None:
        """A condition for the gate."""
        now = (await self._run.repo.head()).branch
        if self._run.branch is None and (now or DETACHED) != self._branch:
            own = branch_name(None if self._branch == DETACHED else self._branch)
            return Hold(
                "branch",
                f"The repository is on {branch_name(now)}; work goes on only on {own}. "
                "To land tasks on a branch that is not checked out, serve with --land-on NAME.",
                needs_person=True,
            )
        if source := self._strange():
            detail = f"Work would be billed to {source}, not to {self._billing}. Mend that, or `resume` to accept it."
            return Hold("billing", detail, needs_person=True)
        return None
