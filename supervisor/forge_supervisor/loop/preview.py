"""`--dry-run`: the next session's prompt, its size and its command line. It changes nothing."""

import contextlib
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from forge_supervisor import plan as plans
from forge_supervisor.agents import registry
from forge_supervisor.agents.helper import script_path
from forge_supervisor.agents.ladder import Choice, on_rung
from forge_supervisor.agents.spec import Profile, SessionSpec
from forge_supervisor.brief import Assignment, Briefer
from forge_supervisor.config import Settings
from forge_supervisor.context.tokens import Counter
from forge_supervisor.loop import memory
from forge_supervisor.loop.brief import all_checks
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.opening import Request, locate_plan, prompts_for, secrets_of
from forge_supervisor.loop.queue import line_up
from forge_supervisor.plan import Plan, Task
from forge_supervisor.project import Project, own_environment
from forge_supervisor.store import Ledger, StateFolder, TaskRow
from forge_supervisor.text import Redactor


def _left_chain(row: TaskRow | None, plan: Plan, task: Task) -> Chain | None:
    """As `take_up` would go on with it."""
    if row is None or not row.chain:
        return None
    chain = Chain.load(row.chain)
    if row.state == "blocked" or chain.task.fingerprint != task.fingerprint:
        return replace(chain, steps=[], rung=0, checks=[*plan.checks, *task.checks])
    return chain


def _agent(settings: Settings, ledger: Ledger, task: Task, rung: int) -> Profile:
    choice = on_rung(settings, Choice(task.agent, task.model), rung)
    known = registry.profile(settings, choice.agent, choice.model)
    window = ledger.fact(registry.window_key(known))
    return replace(registry.profile(settings, choice.agent, choice.model, window), ceiling=choice.ceiling)


def _git(folder: Path, *args: str, feed: bytes = b"") -> bytes:
    command = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", *args]
    return subprocess.run(command, cwd=folder, env=own_environment(), input=feed, capture_output=True).stdout


@contextlib.contextmanager
def _work_folder(project: Project, settings: Settings, chain: Chain | None) -> Iterator[Path]:
    """The files as the session would find them. Where the checkout's would differ, a scratch copy."""
    if not (settings.isolated or (chain and chain.shelved)):
        yield project.root
        return
    with tempfile.TemporaryDirectory(prefix="forge-dry-run-") as scratch:
        top = Path(scratch).resolve()
        _git(top, "clone", "--quiet", "--shared", str(project.top), ".")
        with contextlib.suppress(OSError):
            (top / ".git/info").mkdir(exist_ok=True)
            (top / ".git/info/exclude").write_bytes((project.common_dir / "info/exclude").read_bytes())
        if chain:
            changes = _git(top, "diff-tree", "-r", "-p", "--binary", chain.baseline.tree, chain.tree)
            _git(top, "apply", "--3way", "--whitespace=nowarn", feed=changes)
        yield top / project.root.relative_to(project.top)


def preview(request: Request) -> dict[str, Any] | None:
    """None if no task is ready."""
    project, settings, environment = request.project, request.load().settings, own_environment()
    state = StateFolder(project.state)
    with Ledger(state) as ledger:
        plan = plans.load(locate_plan(project, settings, ledger), project.root, optional=settings.optional)
        key = project.plan_key(plan.path)
        queue = line_up(plan, request.epic, ledger.unfinished(key), keep_going=settings.keep_going)
        if not queue.ready:
            return None
        task = queue.ready[0]
        chain = _left_chain(ledger.task(key, task.id), plan, task)
        recalled = memory.recall(ledger, state, key, plan, task)
        agent = _agent(settings, ledger, task, chain.rung if chain else 0)
    limits, redact = registry.limits_for(settings, agent), Redactor(*secrets_of(settings))
    briefer = Briefer(settings, limits, prompts_for(project, settings), Counter.best(environment), redact)
    checks = all_checks(settings, chain.checks if chain else [*plan.checks, *task.checks])
    with _work_folder(project, settings, chain) as cwd:
        assignment = Assignment(plan, task, cwd, script_path(state.sessions), checks, recalled)
        brief = briefer.brief(memory.with_progress(assignment, chain) if chain else assignment)
    spec = SessionSpec(
        0, task.id, "work", brief.prompt, "", project.root, state.session(0), agent, limits, settings
    )
    launch = registry.adapter_class(agent.adapter)(
        spec, registry.environment_for(agent, settings, environment)
    ).launch()
    return dict(
        redact.scrub(
            {
                "task": task.id,
                "command": shlex.join(launch.argv),
                "prompt": brief.prompt,
                "prompt_tokens": brief.tokens,
                "ceiling": limits.ceiling,
                "parts": brief.parts,
                "shown": [asdict(each) for each in brief.shown],
            }
        )
    )
