"""A session's brief: the task and the little that it needs from everything else."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from forge_supervisor.agents.helper import script_path
from forge_supervisor.config import Settings
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.context.handoff import Handoff
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.trim import newest, opening
from forge_supervisor.errors import ConfigError
from forge_supervisor.guard import START_FACTOR, Limits
from forge_supervisor.plan import Check, Plan, Task
from forge_supervisor.project import Project
from forge_supervisor.store import StateFolder

# The most that each part of the background may take of a 15,000-token ceiling, in our tokens.
CAPS = {"intro": 200, "epic": 250, "epic_handoff": 600, "patterns": 400, "decisions": 300}
MOST_SPEC_FILES = 8


class NoRoomError(ConfigError):
    """The prompt alone would use up the session."""


@dataclass(frozen=True)
class Memory:
    """What earlier tasks left for this one."""

    lessons: Sequence[str] = ()
    decisions: Sequence[str] = ()
    epic_handoff: str = ""


def all_checks(settings: Settings, from_plan: Sequence[Check]) -> list[Check]:
    return list(dict.fromkeys([*map(Check, settings.verify), *from_plan]))


def handoff_budget(settings: Settings, limits: Limits) -> int:
    """In our tokens. Under a low ceiling the handoff gives way, or it would leave no room to work."""
    return int(min(settings.handoff.budget, limits.ceiling // 4) / START_FACTOR)


@dataclass(frozen=True)
class Briefer:
    project: Project
    settings: Settings
    prompts: Prompts
    count: Counter
    limits: Limits
    plan: Plan
    memory: Memory = field(default_factory=Memory)

    def size(self, prompt: str) -> int:
        """Cautiously, as a provider would count it."""
        return math.ceil(self.count.up_to(prompt, self.limits.ceiling) * START_FACTOR)

    def brief(
        self, task: Task, checks: Sequence[Check], handoff: Handoff | None = None, step: str = ""
    ) -> str:
        # The background gives way before the task is refused.
        for share in (min(1.0, self.limits.ceiling / 15_000), 0.0):
            prompt = self._render(task, checks, handoff, step, share)
            if self.size(prompt) < self.limits.warning * (0.7 if share else 1):
                return prompt
        raise NoRoomError(
            f"The prompt for task {task.id} is about {self.size(prompt):,} tokens, which leaves no room under "
            f"the ceiling of {self.limits.ceiling:,}.",
            "Shorten or split the task, or raise --ceiling.",
        )

    def _render(
        self, task: Task, checks: Sequence[Check], handoff: Handoff | None, step: str, share: float
    ) -> str:
        plan, count, limits = self.plan, self.count, self.limits
        caps = {name: int(tokens * share) for name, tokens in CAPS.items()}
        epic = plan.epics.get(task.epic or "")
        about_epic = f"Epic {epic.id}: {epic.title}\n{epic.intro}".strip(": \n") if epic else ""
        texts = {"intro": plan.intro, "epic": about_epic, "epic_handoff": self.memory.epic_handoff}
        own = handoff.decisions if handoff else []
        return self.prompts.render(
            "task",
            task=task,
            step=step,
            helper=shlex.quote(str(script_path(StateFolder(self.project.state).sessions))),
            background=[
                opening(text.strip(), caps[name], count) for name, text in texts.items() if text and share
            ],
            spec_files=[self.project.show(path) for path in plan.spec_files[:MOST_SPEC_FILES]],
            constraints=[constraint.rule for constraint in self.settings.constraints],
            decisions=newest(
                [text for text in self.memory.decisions if text not in own], caps["decisions"], count
            ),
            patterns=newest(
                list(dict.fromkeys([*plan.patterns, *self.memory.lessons])), caps["patterns"], count
            ),
            checks=[check.command for check in checks if not (check.script and check.command in task.section)]
            + [
                "the Verification block above"
                for check in checks
                if check.script and check.command in task.section
            ],
            handoff=handoffs.render(handoff, handoff_budget(self.settings, limits), count) if handoff else "",
            plan=self.project.show(plan.path),
            target=f"{min(task.budget or limits.target, limits.warning):,}",
            critical=f"{limits.critical:,}",
            ceiling=f"{limits.ceiling:,}",
        )
