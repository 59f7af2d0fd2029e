"""`--dry-run`: the next session's prompt, its size and its command line. It changes nothing."""

import contextlib
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from forge_supervisor.agents import registry
from forge_supervisor.agents.ladder import limits_of
from forge_supervisor.brief import Briefer
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.contain.outside import wary_of
from forge_supervisor.context.tokens import Counter
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.memory import entries
from forge_supervisor.loop.opening import prompts_for, secrets_of
from forge_supervisor.loop.queue import line_up
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.loop.saving import resuming
from forge_supervisor.loop.sessions import briefing
from forge_supervisor.plan import Plan, Plans, Task
from forge_supervisor.project import Project, own_environment
from forge_supervisor.snapshots import Baseline, Work
from forge_supervisor.store import Ledger, TaskRow
from forge_supervisor.task import Chain, Stage, advance
from forge_supervisor.text import Redactor
from forge_supervisor.work.local import session_spec


def _chain_for(task: Task, plan: Plan, rows: list[TaskRow]) -> Chain:
    row = resuming.left_for(task, plan, rows)
    if row is None or row.chain is None:
        return Chain(task, (*plan.checks, *task.checks), Work(Baseline(None, None, "HEAD"), "HEAD"))
    if row.chain.stage in (Stage.WORKING, Stage.COMMITTING):
        return row.chain
    return advance(row.chain, resuming.rereading(row.chain, task, plan))


def _git(folder: Path, *args: str, feed: bytes = b"") -> bytes:
    """Unlike `git_output`, it writes, and has no time limit: a large checkout may take minutes."""
    command = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", *args]
    return subprocess.run(command, cwd=folder, env=own_environment(), input=feed, capture_output=True).stdout


@contextlib.contextmanager
def _work_folder(project: Project, settings: Settings, chain: Chain) -> Iterator[Path]:
    """The files as the session would find them. Where the checkout's would differ, a scratch copy."""
    if not (settings.isolated or chain.place.shelved):
        yield project.root
        return
    with tempfile.TemporaryDirectory(prefix="forge-dry-run-") as scratch:
        top = Path(scratch).resolve()
        _git(top, "clone", "--quiet", "--shared", str(project.top), ".")
        with contextlib.suppress(OSError):
            (top / ".git/info").mkdir(exist_ok=True)
            (top / ".git/info/exclude").write_bytes((project.common_dir / "info/exclude").read_bytes())
        if chain.history.sessions:
            changes = _git(
                top, "diff-tree", "-r", "-p", "--binary", chain.work.baseline.tree, chain.work.tree
            )
            _git(top, "apply", "--3way", "--whitespace=nowarn", feed=changes)
        yield top / project.root.relative_to(project.top)


def _next_task(
    found: Plans, epic: str | None, ledger: Ledger, *, keep_going: bool
) -> tuple[str, Task] | None:
    for key, plan in found.with_epic(epic).items():
        queue = line_up(plan, epic, ledger.unfinished(key), keep_going=keep_going)
        if queue.ready:
            return key, queue.ready[0]
        if (queue.counts["open"] or queue.counts["blocked"]) and not keep_going:
            break
    return None


def preview(request: Request) -> dict[str, Any] | None:
    """None if no task is ready."""
    settings = request.load().settings
    environment = own_environment()
    containment = containment_for(settings, request.project, environment, prove=False)
    with (
        wary_of(containment) if containment else contextlib.nullcontext(),
        Ledger(request.state) as ledger,
        viewing(request.project, settings, ledger, whole=True) as there,
    ):
        return _preview(request, there, settings, environment)


def _preview(
    request: Request, project: Project, settings: Settings, environment: dict[str, str]
) -> dict[str, Any] | None:
    state = request.state
    with Ledger(state) as ledger:
        found = read_plans(project, settings, ledger)
        upcoming = _next_task(found, request.epic, ledger, keep_going=settings.keep_going)
        if upcoming is None:
            return None
        key, task = upcoming
        plan, redact = found.by_key[key], Redactor(*secrets_of(settings))
        chain = _chain_for(task, plan, ledger.unfinished(key))
        agent = next(iter(briefing.agents_for(settings, ledger, task, chain.effort.rung).values()))
        limits = limits_of(settings, agent)
        briefer = Briefer(settings, limits, prompts_for(project, settings), Counter.best(environment), redact)
        remembered = entries.current_blocking(ledger, project, {key: plan})
        with _work_folder(project, settings, chain) as cwd:
            assignment = briefing.assignment(
                settings, ledger, state, key, plan, chain, cwd, agent, remembered
            )
            brief = briefer.brief(assignment)
    order = briefing.work_order(settings, chain, agent, brief)
    spec = session_spec(task.id, 0, order, settings, state, project.users.root)
    adapter = registry.adapter_class(spec.agent.adapter)
    launch = adapter(spec, registry.environment_for(spec.agent, settings, environment)).launch()
    shown = {
        "task": found.name(key, task.id),
        "notes": found.notes,
        "command": shlex.join(launch.argv),
        "prompt": brief.prompt,
        "prompt_tokens": brief.tokens,
        "ceiling": limits.ceiling,
        "parts": brief.parts,
        "shown": [asdict(each) for each in brief.shown],
    }
    return dict(redact.scrub(shown))
