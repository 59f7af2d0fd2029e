"""The worker that is this machine."""

import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forge_supervisor import events, git
from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.runner import Control, Host, run_session
from forge_supervisor.agents.spec import Outcome, SessionSpec
from forge_supervisor.checks import CheckResult, run_check, shown
from forge_supervisor.config import Settings
from forge_supervisor.contain import Cage
from forge_supervisor.process import PULSE
from forge_supervisor.snapshots import Work
from forge_supervisor.store import StateFolder, storing
from forge_supervisor.text import one_line, plural
from forge_supervisor.work.baseline_copy import baseline_copy
from forge_supervisor.work.failing_tests import failing_tests
from forge_supervisor.work.orders import SESSIONS, SessionOrder, WorkOrder, WorkReport
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.safety import Foreign, Safeguard

_SAVED_FILE = re.compile(SESSIONS + r"/(\d+(?:/[\w-]+(?:\.\w+)*)+)")


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path


def saved_files(sessions: Path, prompt: str) -> list[Path]:
    """Those of earlier sessions that an order's prompt points to."""
    return list(filter(_is_plain_file, (sessions / name for name in _SAVED_FILE.findall(prompt))))


def task_environment(host: Host, task: str, session: int | None) -> dict[str, str]:
    return {**host.environment, "FORGE_TASK_ID": task, "FORGE_SESSION_ID": str(session or "")}


def session_spec(
    task: str, session: int, order: SessionOrder, settings: Settings, state: StateFolder, cwd: Path
) -> SessionSpec:
    agent = ladder.profile_of(settings, order.agent)
    local: dict[str, Any] = {
        "prompt": order.prompt.replace(SESSIONS, str(state.sessions)),
        "agent": agent,
        "limits": registry.limits_for(settings, agent),
        "folder": state.session(session),
    }
    return SessionSpec(session=session, task=task, cwd=cwd, settings=settings, **vars(order) | local)


@dataclass(frozen=True)
class LocalWorker:
    workspace: Workspace
    """It holds the order's files already."""
    host: Host
    state: StateFolder
    settings: Settings
    safeguard: Safeguard

    async def do(self, order: WorkOrder, emit: events.Emit, control: Control) -> WorkReport:
        workspace, began, folder = self.workspace, time.time(), self.state.session(order.session)
        if order.work is None:
            return WorkReport(None, await self._hold_session(order, emit, control))
        if order.for_agent is None:
            async with self.safeguard.around(
                workspace, order.work, Foreign("check", order.task, order.session)
            ):
                report = await self._run_checks(order, order.work, emit)
            return replace(report, work=await workspace.after_checks(order.work))
        agent = Foreign("agent", order.task, order.session, order.asked, str(folder / PULSE))
        async with self.safeguard.around(workspace, order.work, agent) as obstacles:
            outcome = await self._hold_session(order, emit, control)
        work = await workspace.take_in(order.work, began, folder)
        return WorkReport(work, outcome, obstacle=" ".join(obstacles))

    async def _hold_session(self, order: WorkOrder, emit: events.Emit, control: Control) -> Outcome:
        assert order.for_agent is not None
        spec = session_spec(
            order.task, order.session, order.for_agent, self.settings, self.state, self.workspace.cwd
        )
        environment = {**self.host.environment, "GIT_REFLOG_ACTION": git.AGENT_ACTION}
        host = replace(self.host, environment=environment, cage=self.cage_for(order.for_agent))
        with storing("a transcript", spec.folder):
            spec.folder.mkdir(mode=0o700, exist_ok=True)
            return replace(await run_session(spec, host, emit, control), messages=[])

    def cage_for(self, order: SessionOrder) -> Cage | None:
        """Of earlier sessions, it shows only the saved files that the prompt points to."""
        repo, sessions = self.workspace.repo, self.state.sessions
        if repo.containment is None:
            return None
        cage = repo.containment.cage(repo.top, repo.git_dir).reading(*saved_files(sessions, order.prompt))
        return repo.containment.with_copy(cage, repo.top, self.workspace.cwd)

    async def _run_checks(self, order: WorkOrder, work: Work, emit: events.Emit) -> WorkReport:
        if not order.on_baseline:
            return await self._run_checks_in(self.workspace.cwd, order, emit)
        async with baseline_copy(self.workspace, work.baseline) as cwd:
            return await self._run_checks_in(cwd, order, emit)

    async def _run_checks_in(self, cwd: Path, order: WorkOrder, emit: events.Emit) -> WorkReport:
        repo, timeout = self.workspace.repo, self.settings.timeouts.check
        env = task_environment(self.host, order.task, order.session)
        results: list[CheckResult] = []
        left_failing = {}
        for check in order.checks:
            with shown("check", check.command, emit, self.host.redact, order.task):
                result = await run_check(check, repo, cwd, env, timeout, self.host.redact)
            command = one_line(result.command)
            if result.passed:
                emit(events.CheckPassed(task=order.task, session=order.session, command=command))
            elif tests := _excused(result, order):
                left_failing[result.command] = tests
                message = (
                    f"`{command}` fails only on {plural(len(tests), 'test')} that failed before the run."
                )
                emit(events.Notice(task=order.task, session=order.session, message=message))
            else:
                results.append(result)
                break
            results.append(replace(result, output=""))
        return WorkReport(None, checks=tuple(results), left_failing=left_failing)


def _excused(result: CheckResult, order: WorkOrder) -> tuple[str, ...]:
    """Its failing tests, if every one of them may fail."""
    allowed = order.may_fail.get(result.command)
    if not allowed:
        return ()
    tests = failing_tests(result) or ()
    return tests if set(tests) <= set(allowed) else ()
