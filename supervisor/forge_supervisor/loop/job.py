"""A task that is in hand. This is the one place where a chain is changed and saved."""

from dataclasses import dataclass

from forge_supervisor import events
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.spec import Outcome
from forge_supervisor.landing import UNCHANGED_NOTE
from forge_supervisor.loop.interruptions import Vanished, Withdrawn
from forge_supervisor.plan import Plan
from forge_supervisor.store import BY_HAND, Ledger, TaskRow
from forge_supervisor.store.stories import Stories
from forge_supervisor.task import Chain, Stage, advance, facts
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.plan_file import successor


@dataclass(eq=False)
class Job:
    chain: Chain
    workspace: Workspace
    ledger: Ledger
    emit: events.Emit
    last_session: tuple[Choice, Outcome] | None = None
    """Until its handoff has been made."""
    tells_story: bool = True
    """Whether its commit has the summary and the remarks. A hook may refuse them."""

    @property
    def _key(self) -> str:
        return self.workspace.plan.key

    def record(self, *happened: facts.Fact) -> None:
        """Facts that are recorded together are saved together, or not at all."""
        before = chain = self.chain
        for fact in happened:
            chain = advance(chain, fact)
        with self.ledger.db.transaction():
            self._save(chain)
            if chain.stage is Stage.HANDING_OFF and before.stage is not Stage.HANDING_OFF:
                self.ledger.note_handoff(chain.session, chain.handoff.why)
            if chain.task.id != before.task.id:
                self.ledger.forget_task(self._key, before.task.id)
        self.chain = chain
        if chain.effort.attempts > before.effort.attempts:
            task, why = chain.task.id, chain.handoff.why
            self.ledger.add_attempt(self._key, task, chain.session, why)
            self.emit(
                events.AttemptFailed(
                    task=task, session=chain.session, attempt=chain.effort.attempts, reason=why
                )
            )

    def _save(self, chain: Chain) -> None:
        task, old = chain.task, self.ledger.task(self._key, chain.task.id)
        row = TaskRow(self._key, task.id, "open", task.title, task.epic, task.fingerprint, chain=chain)
        if chain.stage is Stage.DONE and chain.intent:
            row.state, row.chain, row.commit, row.files = "done", None, chain.commit, list(chain.intent.files)
            Stories(self.ledger.db, self._key).keep(chain)
            row.reason = "" if row.files else UNCHANGED_NOTE
            in_body = chain.commit is not None and self.tells_story
            for kind, texts in (("decision", chain.handoff.decisions), ("lesson", chain.handoff.lessons)):
                self.ledger.add_remarks(
                    self._key, task.id, kind, texts, chain.commit, chain.session, in_body=in_body
                )
        elif old and old.reason == BY_HAND and old.title == task.title:
            return
        elif old and old.state == "skipped":
            row.state = "skipped"
        elif chain.stage is Stage.BLOCKED:
            row.state, row.reason = "blocked", chain.reason
        self.ledger.put_task(row)

    async def reread(self) -> Plan:
        """Follow the task into the plan as it is now. Raises Withdrawn if it is no longer to be done."""
        plan = await self.workspace.plan.read()
        old, checks = self.chain.task, self.chain.checks
        task, row = successor(plan, old), self.ledger.task(self._key, old.id)
        if task is None:
            raise Vanished(
                f"Task {old.id} ({old.title}) was taken out of the plan while it ran, so its work is not committed."
            )
        if task.state != "open" or (row and row.state == "skipped"):
            raise Withdrawn(
                f"Task {old.id} is no longer open in the plan. Its work is kept, and not committed."
            )
        if task.for_person:
            raise Withdrawn(f"Task {old.id} is now a step for a person. Its work is kept, and not committed.")
        if self.chain.stage is Stage.OPEN and task.fingerprint != old.fingerprint:
            # Only an edit made between sessions is surely a person's, and may take a check away.
            checks = (*plan.checks, *task.checks)
        elif old.title not in task.title:
            checks = tuple(dict.fromkeys([*checks, *task.checks]))
        if task != old or task.landmarks != old.landmarks:
            self.record(facts.Reread(task, checks))
        return plan
