"""The worker that is this machine."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forge_supervisor import events, git
from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.runner import Control, Host, run_session
from forge_supervisor.agents.spec import Outcome, SessionSpec
from forge_supervisor.checks import CheckResult, run_check
from forge_supervisor.config import Settings
from forge_supervisor.process import PULSE
from forge_supervisor.store import StateFolder, storing
from forge_supervisor.text import clip, one_line
from forge_supervisor.work.orders import SESSIONS, SessionOrder, WorkOrder, WorkReport
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.safety import Foreign, Safeguard

FAILURE_CHARACTERS = 200_000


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
                results = await self._run_checks(order, emit)
            return WorkReport(await workspace.after_checks(order.work), checks=results)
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
        host = replace(
            self.host, environment={**self.host.environment, "GIT_REFLOG_ACTION": git.AGENT_ACTION}
        )
        with storing("a transcript", spec.folder):
            spec.folder.mkdir(mode=0o700, exist_ok=True)
            return replace(await run_session(spec, host, emit, control), messages=[])

    async def _run_checks(self, order: WorkOrder, emit: events.Emit) -> tuple[CheckResult, ...]:
        workspace, timeout = self.workspace, self.settings.timeouts.check
        env = task_environment(self.host, order.task, order.session)
        results: list[CheckResult] = []
        for check in order.checks:
            result = await run_check(check, workspace.repo, workspace.cwd, env, timeout, self.host.redact)
            if not result.passed:
                results.append(replace(result, output=clip(result.output, FAILURE_CHARACTERS)))
                break
            results.append(replace(result, output=""))
            emit(events.CheckPassed(task=order.task, session=order.session, command=one_line(result.command)))
        return tuple(results)
