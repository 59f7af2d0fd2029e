"""What a running supervisor does on a code host, beside its loop. To add a chore, list it in `Hosting`."""

import asyncio
import contextlib
import time

from forge_supervisor import events, hosts
from forge_supervisor.commands.issues import has_question, poll_issues, post_questions
from forge_supervisor.daemon.hosting import targets
from forge_supervisor.daemon.hosting.chores import Chore, Chores
from forge_supervisor.daemon.hosting.pulls import Pulls
from forge_supervisor.errors import ConfigError
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run
from forge_supervisor.store.issues import Issues
from forge_supervisor.text import some

LOOK_EVERY = 0.5


class Hosting:
    """With no host in the settings, and no `sync` in this clone, it does nothing."""

    def __init__(self, run: Run, *, serving: bool) -> None:
        self._run = run
        settings = run.settings.host
        follows = settings.pr and (settings.follow or serving)
        self.pulls = Pulls(run, follows=follows)
        needs: list[hosts.Need] = []
        chores: list[Chore] = []
        if settings.label:
            needs.append("issues")
        if settings.label and serving:
            chores.append(Chore(poll_issues))
        chores.append(Chore(self._post_questions, self._has_question))
        if settings.pr:
            needs += ["pulls", "ci"] if follows else ["pulls"]
            chores.append(Chore(self.pulls.keep))
        self._needs = needs
        self._chores = Chores(run, needs, chores)
        self.has_new_task = False
        self._answered = False

    @property
    def _in_use(self) -> bool:
        """An `Issue:` field alone is no leave to post."""
        return hosts.in_use(self._run.settings.host) or Issues(self._run.ledger).any()

    async def _has_question(self) -> bool:
        return self._in_use and await has_question(self._run)

    async def _post_questions(self, run: Run, host: hosts.Host) -> None:
        self._answered |= await post_questions(run, host)

    async def has_an_answer(self) -> bool:
        """For a run that is blocked: whether a reply on an issue has opened a task since we last said."""
        if not self._answered and await self._has_question():
            await self._run.gate.unless_stopped(self._chores.take_a_turn())
        answered, self._answered = self._answered, False
        return answered

    async def check(self) -> None:
        """Before any session."""
        run, settings = self._run, self._run.settings.host
        if settings.follow and not settings.pr:
            raise ConfigError("`--follow` has no pull request to follow.", "Add `--pr`.")
        if not self._needs:
            return
        me = await self._chores.check()
        if settings.pr:
            await targets.require_branch(run, me.default_branch if me else None)
            run.pushing.credentials = self._chores.git_environment

    def start(self) -> None:
        self._run.bus.listen(self._hear)
        self._chores.start()

    def _hear(self, event: events.Event) -> None:
        self.has_new_task |= isinstance(event, events.FeedbackTaken)
        self._chores.hear(event)

    async def close(self) -> None:
        await self._chores.close()

    async def finish(self) -> list[str]:
        """The last words of a run."""
        if not self._in_use:
            return []
        undone = await self._chores.finish()
        return [*self.pulls.report(), *filter(None, [undone])]

    @property
    def needs_a_person(self) -> bool:
        """Whether it will stay as it is, however often we try."""
        left = any(map(self.pulls.left_to_a_person, self.pulls.latest.values()))
        return left or self._chores.is_refused

    async def wait_for_work(self) -> bool:
        """For `run --follow`. False when no pull request is left to follow."""
        gate = self._run.gate
        nudged = gate.nudged
        await gate.unless_stopped(self._chores.do_all())
        with contextlib.ExitStack() as stack:
            if self._is_idle(nudged) and self._has_more():
                urls = some([pull.url for pull in self._followed()]) or "the pull request"
                stack.enter_context(gate.holding(Hold("following", f"Waiting for CI and reviews on {urls}")))
            while self._is_idle(nudged) and self._has_more():
                await gate.sleep(nudged, time.time() + LOOK_EVERY)
        is_idle, self.has_new_task = self._is_idle(nudged), False
        return not is_idle

    def _is_idle(self, nudged: asyncio.Event) -> bool:
        return not (self.has_new_task or nudged.is_set())

    def _followed(self) -> list[hosts.Pull]:
        pulls = self.pulls.latest.values()
        return [pull for pull in pulls if pull.state == "open" and not self.pulls.left_to_a_person(pull)]

    def _has_more(self) -> bool:
        is_behind = self._chores.fault or self._run.pushing.unpushed()
        return bool(self._followed() or is_behind) and not self._chores.is_refused
