"""One task, from its first session to its tick."""

import contextlib
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.spec import Ending, Outcome, Profile
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop import (
    budgets,
    checking,
    checkpoints,
    landing,
    merging,
    pivots,
    recovery,
    review,
    scrutiny,
    working,
)
from forge_supervisor.loop.brief import NoRoomError
from forge_supervisor.loop.chain import Chain, Phase, digest
from forge_supervisor.loop.handing_off import climb, hand_off
from forge_supervisor.loop.interruptions import Blocked, Interruption, Stopped, Vanished, Withdrawn
from forge_supervisor.loop.plan_file import successor
from forge_supervisor.loop.verdicts import BLAMELESS, Next, Verdict, judge
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan

REWORDED = Verdict(Next.CARRY_ON, "The task was reworded since the last session began. Read it again.")
STEP_DONE = Verdict(Next.CARRY_ON, "The last session finished its step.")


class Job:
    def __init__(self, workspace: Workspace, chain: Chain) -> None:
        self.run = workspace.run
        self.workspace = workspace
        self.chain = chain
        self._last: tuple[Profile, Outcome] | None = None
        self._saved = True
        """Whether the last checkpoint holds all that has happened."""

    async def _until_done(self) -> None:
        """The loop. It ends with a tick, or with an Interruption."""
        chain = self.chain
        while True:
            try:
                verdict = Verdict(Next.CHECK) if chain.promised else await self._session()
            except NoRoomError as error:
                if climb(self.run, chain, error.cause):
                    continue
                raise
            if verdict.next is Next.CHECK:
                failure = (
                    await checking.run_checks(self.workspace, chain)
                    or await scrutiny.before_landing(self.workspace, chain)
                    or await review.review_task(self.workspace, chain)
                )
                setback = Verdict(Next.RETRY, failure) if failure else await self._land()
                if setback is None:
                    return
                verdict = setback
            scrutiny.after_failure(self.run, chain)
            await hand_off(self.workspace, chain, verdict, self._last)
            self._saved = True

    async def work(self) -> bool:
        """True if the task was ticked, False if it is blocked. Anything else leaves it open, and raises."""
        run, chain = self.run, self.chain
        run.emit(events.TaskStarted(task=chain.task.id, title=chain.task.title, epic=chain.task.epic))
        run.jobs[id(self)] = self.workspace, chain
        try:
            await self._until_done()
        except Blocked as blocked:
            await self._block(str(blocked))
            return False
        except (Interruption, ForgeError) as cause:
            if isinstance(cause, NoRoomError) and run.settings.keep_going:
                await self._block(str(cause))
                return False
            # Whatever cannot be settled now, such as on a full disk, is settled at the next start.
            with contextlib.suppress(ForgeError, OSError):
                if not self._saved:
                    await recovery.reconcile(
                        self.workspace, chain, str(cause) or "The supervisor was told to stop."
                    )
            raise
        finally:
            del run.jobs[id(self)]
        return True

    async def _session(self) -> Verdict:
        run, chain = self.run, self.chain
        if await run.gate.admit(list(run.agents_for(chain.task, chain.rung)), chain.task.id):
            # Whatever changed during the wait was a person's doing, the settings included.
            await self.workspace.resume(chain)
        agents = run.agents_for(chain.task, chain.rung)
        agent = agents[next(iter(run.gate.free(list(agents)) or agents))]
        plan = await run.plan.read()
        self._reread(plan, trust_checks=True)
        budgets.require_budget(run, plan, chain)
        self._saved = False
        outcome, evidence = await working.work(self.workspace, chain, plan, agent, pivots.during_session)
        self._last, verdict = (agent, outcome), judge(outcome, evidence)
        if chain.steps and outcome.promise == "complete" and verdict.next is not Next.BLOCK:
            chain.finish_step()
            # Only the last step's promise is the task's, and goes to its checks.
            verdict = STEP_DONE if chain.steps else verdict
        chain.counted += outcome.ending not in BLAMELESS
        chain.promised = verdict.next is Next.CHECK
        chain.handoff = replace(chain.handoff, why=verdict.why)
        after = await run.plan.read()
        scrutiny.after_session(run, chain, outcome.messages, plan, after)
        chain.enter(Phase.IDLE)
        run.save(chain)
        working.plan_before(run, chain).unlink(missing_ok=True)
        working.require_usable(agent, outcome)
        if stranded := chain.stranded:
            chain.stranded, chain.promised = "", False
            raise Blocked(stranded)
        self._reread(after, trust_checks=False)
        if verdict.next is Next.CHECK and not chain.promised:
            return REWORDED
        if outcome.ending is Ending.HALTED and evidence.changed:
            await checking.run_checks(self.workspace, chain)
        return verdict

    def _reread(self, plan: Plan, *, trust_checks: bool) -> None:
        """Follow the task into a newer reading. Its checks change only with an edit made between sessions."""
        run, chain, old = self.run, self.chain, self.chain.task
        task = successor(plan, old)
        row = run.ledger.task(run.plan.key, old.id)
        if task is None:
            raise Vanished(
                f"Task {old.id} ({old.title}) was taken out of the plan while it ran, so its work is not committed."
            )
        if task.state != "open" or (row and row.state == "skipped"):
            raise Withdrawn(
                f"Task {old.id} is no longer open in the plan. Its work is kept, and not committed."
            )
        if task.id != old.id:
            run.ledger.forget_task(run.plan.key, old.id)
        if old.title not in task.title:
            # The promise was for another text, and the new one's checks apply as well.
            chain.promised, chain.checks = False, list(dict.fromkeys([*chain.checks, *task.checks]))
        if trust_checks and task.fingerprint != old.fingerprint:
            chain.checks = [*plan.checks, *task.checks]
        chain.task = task
        if (task.id, task.fingerprint) != (old.id, old.fingerprint):
            run.save(chain)

    async def _land(self) -> Verdict | None:
        self._saved = False
        async with self.run.landing:
            # A person may commit while the checks run again, so this goes on until the head lies still.
            while await merging.is_behind(self.workspace, self.chain):
                if overtaken := await merging.catch_up(self.workspace, self.chain):
                    # Other work got there first, which is no failure of this task's.
                    return Verdict(Next.CARRY_ON, overtaken)
            self._reread(await self.run.plan.read(), trust_checks=False)
            if not self.chain.promised:
                return REWORDED
            if self.chain.trees[-1] != digest([]) and not await self.workspace.own_changes(self.chain):
                return Verdict(
                    Next.RETRY, "The changes that the agent made were gone before they could be committed."
                )
            try:
                refusal = await landing.land(self.workspace, self.chain)
            except (Stopped, ForgeError):
                # No other job may land on a plan that holds a tick with no commit.
                if self.chain.phase is Phase.LANDING:
                    self._saved = await landing.conclude(self.workspace, self.chain)
                raise
        return Verdict(Next.RETRY, refusal) if refusal else None

    async def _block(self, reason: str) -> None:
        run, chain = self.run, self.chain
        reason = run.host.redact(reason)
        await checkpoints.save_chain(self.workspace, chain, f"Blocked: {reason}")
        chain.enter(Phase.IDLE)
        run.save(chain, "blocked", reason)
        run.emit(
            events.TaskBlocked(
                task=chain.task.id, session=chain.session, title=chain.task.title, reason=reason
            )
        )
