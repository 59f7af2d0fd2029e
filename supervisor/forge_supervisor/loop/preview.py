"""`--dry-run`: the next session's prompt, its size and its command line. It changes nothing."""

import shlex
from typing import Any

from forge_supervisor import plan as plans
from forge_supervisor.agents import registry
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.context.tokens import Counter
from forge_supervisor.loop import memory
from forge_supervisor.loop.brief import Briefer, all_checks
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.opening import Request, locate_plan, prompts_for, secrets_of
from forge_supervisor.loop.queue import line_up
from forge_supervisor.project import own_environment
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.text import Redactor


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
        row, recalled = ledger.task(key, task.id), memory.recall(ledger, state, key, plan, task)
    agent = registry.profile(settings, task.agent, task.model)
    limits = registry.limits_for(settings, agent)
    briefer = Briefer(
        project, settings, prompts_for(project, settings), Counter.best(environment), limits, plan, recalled
    )
    handoff = Chain.load(row.chain).handoff if row and row.chain else None
    prompt = briefer.brief(task, all_checks(settings, [*plan.checks, *task.checks]), handoff)
    spec = SessionSpec(
        0, task.id, "work", prompt, "", project.root, state.session(0), agent, limits, settings
    )
    launch = registry.adapter_class(agent.adapter)(
        spec, registry.environment_for(agent, settings, environment)
    ).launch()
    shown = {"task": task.id, "command": shlex.join(launch.argv), "prompt": prompt}
    return dict(Redactor(*secrets_of(settings)).scrub(shown)) | {
        "prompt_tokens": briefer.size(prompt),
        "ceiling": limits.ceiling,
    }
