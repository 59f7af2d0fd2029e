"""Turning a pull request's failed CI and review comments into tasks, and replying when they are done."""

from collections.abc import Sequence
from dataclasses import replace

from forge_supervisor import events, hosts
from forge_supervisor.daemon.hosting import feedback
from forge_supervisor.daemon.hosting.description import Done, quoted
from forge_supervisor.daemon.hosting.feedback import Feedback, Source
from forge_supervisor.daemon.hosting.survey import Fix, Survey
from forge_supervisor.errors import PlanError
from forge_supervisor.hosts import Host, Pull, Remark
from forge_supervisor.loop import branching
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Plan, append_task
from forge_supervisor.text import plural, some


class Follower:
    """Of one pull request."""

    def __init__(self, run: Run, host: Host) -> None:
        self._run = run
        self._host = host
        self._replied: set[str] = set()
        self.gave_up = ""
        """Why the latest feedback is left to a person."""

    async def take(self, pull: Pull, found: Survey) -> bool:
        """Begins a round, if there is feedback and the last round is over. True if some is still to be fixed."""
        run, self.gave_up = self._run, ""
        fixes = [fix for fix in found.fixes if fix.source.pull == pull.number]
        if any(fix.state == "open" for fix in fixes):
            return True
        # The ledger remembers the tasks that a person has deleted from the plan.
        fact = f"feedback:v1:{pull.url}"
        rounds: dict[str, int] = run.ledger.fact(fact, {}) | {
            fix.source.key: fix.source.round for fix in fixes
        }
        new = [*await self._from_ci(pull, found, fixes, rounds), *await self._from_reviews(pull, rounds)]
        if not new:
            return False
        spent = max(rounds.values(), default=0)
        if spent >= run.settings.host.rounds:
            why = f"It has had {plural(spent, 'round')} of fixes, which is all that `host.rounds` allows."
            await self._give_up(pull, f"rounds:{spent}", why, new)
            return False
        try:
            if not await self._add(pull, found, new, spent + 1):
                return True
        except PlanError as error:
            run.bus.caution(str(error))
            await self._give_up(pull, "no-tasks", "The plan cannot take a new task.", new)
            return False
        run.ledger.set_fact(fact, rounds | {each.key: spent + 1 for each in new})
        for each in new:
            run.bus.emit(events.FeedbackTaken(title=each.title, url=each.url))
        return True

    async def _from_ci(
        self, pull: Pull, found: Survey, fixes: Sequence[Fix], taken: dict[str, int]
    ) -> list[Feedback]:
        is_stale = not found.all_pushed or pull.commit in found.commits[1:]
        is_stuck = any(fix.state == "blocked" and fix.source.key.startswith(feedback.CI) for fix in fixes)
        if is_stale or is_stuck or feedback.ci_key(pull.commit) in taken:
            return []
        failed = (await self._host.checks(pull.commit)).failed[: feedback.MOST_FAILURES]
        logs = [(failure, self._clean(await self._host.log_end(failure))) for failure in failed]
        return [feedback.from_ci(pull.commit, logs, pull.url)] if failed else []

    async def _from_reviews(self, pull: Pull, taken: dict[str, int]) -> list[Feedback]:
        login = (await self._host.identity()).login
        remarks = [each for each in await self._host.remarks(pull.number) if not hosts.is_ours(each, login)]
        if not any(feedback.asks_for_something(remark, taken) for remark in remarks):
            return []
        writers = {name for name in {each.author for each in remarks} if await self._host.can_write(name)}
        trusted = [replace(each, body=self._clean(each.body)) for each in remarks if each.author in writers]
        return [
            feedback.from_remark(each, trusted)
            for each in trusted
            if feedback.asks_for_something(each, taken)
        ]

    def _clean(self, text: str) -> str:
        """The plan is committed and pushed."""
        return hosts.without_secrets(text, self._run.host.redact)

    async def _add(self, pull: Pull, found: Survey, new: Sequence[Feedback], number: int) -> bool:
        """False while the run is busy with another branch."""
        run = self._run
        # The feedback may be about commits that somebody else has pushed.
        await run.pushing.look(pull.branch)
        async with branching.visiting(run, pull.branch) as there:
            if not there:
                return False
            file = run.plans.file(run.project.plan_path(found.plan))

            def with_tasks(plan: Plan) -> bytes:
                for each in new:
                    clean = replace(each, quote=self._clean(each.quote))
                    task = feedback.as_task(clean, Source(pull.number, number, each.key), found.epic)
                    plan = plan if plan.get(task.id) else file.parse(append_task(plan, task))
                return plan.raw

            await file.edit(with_tasks)
        return True

    async def _give_up(self, pull: Pull, key: str, why: str, new: Sequence[Feedback]) -> None:
        """The comment is the record of having told a person."""
        self.gave_up = f"{why} This is left to a person: {some([each.title for each in new])}."
        login = (await self._host.identity()).login
        if key not in hosts.keys_in(await self._host.comments(pull.number), login):
            self._run.bus.emit(events.FeedbackLeft(message=self.gave_up, url=pull.url))
            await hosts.comment_once(self._host, pull.number, key, self.gave_up)

    async def reply(self, pull: Pull, found: Survey) -> None:
        """A fix that was split has several tasks, and is answered when all of them are pushed."""
        by_key: dict[str, list[Fix]] = {}
        for fix in found.fixes:
            if fix.source.pull == pull.number and fix.source.key not in self._replied:
                by_key.setdefault(fix.source.key, []).append(fix)
        pushed = {key: [fix.done for fix in fixes if fix.done] for key, fixes in by_key.items()}
        due = {key: done for key, done in pushed.items() if len(done) == len(by_key[key])}
        remarks = {remark.key: remark for remark in await self._host.remarks(pull.number)} if due else {}
        for key, done in due.items():
            await self._reply(pull, key, remarks.get(key), done)
            self._replied.add(key)

    async def _reply(self, pull: Pull, key: str, remark: Remark | None, done: Sequence[Done]) -> None:
        commits = ", ".join(task.commit[:12] for task in done)
        summary = quoted(hosts.safe(done[-1].summary, self._run.host.redact))
        if remark:
            body = f"Addressed in {commits}.\n\n{summary}"
            await hosts.reply_once(self._host, pull.number, remark, f"reply:{key}", body.strip())
        elif key.startswith(feedback.CI):
            body = (
                f"The CI failure on {key.removeprefix(feedback.CI)} is addressed in {commits}.\n\n{summary}"
            )
            await hosts.comment_once(self._host, pull.number, f"reply:{key}", body.strip())
