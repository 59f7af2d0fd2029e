"""A session's prompt: the task and the rules, the handoff, and as much of the brief as there is room for."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forge_supervisor.brief import answers
from forge_supervisor.brief.gather import Gatherer
from forge_supervisor.brief.model import Assignment, Brief, Candidate, Part
from forge_supervisor.brief.pack import TITLES, Packing
from forge_supervisor.brief.remembered import brief_budget, with_room
from forge_supervisor.config import Settings
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.working_set import WorkingSet, working_set
from forge_supervisor.errors import ConfigError
from forge_supervisor.guard import START_FACTOR, Limits
from forge_supervisor.text import Redactor, printable

FIRST_SHARE = 0.7
"""Of the warning line: the most that the brief may bring a first session's prompt to."""
LATER_SHARE = 0.4
"""Of the ceiling: the most that a prompt with a handoff may take."""
CITED_SHARE = 0.25
"""Of the room after the handoff's sections: the most that the working set leaves for cited passages."""
LEAST_HANDOFF = 250
"""A task that fills the later share by itself must still hear what its last session did."""
FRAME_TOKENS = 40
MOST_SPEC_FILES = 8
MOST_OLD_FAILURES = 20
FROM_THE_USER = ("instructions", "answers")
"""The variables that are in every prompt, whatever the budget and the template."""


class NoRoomError(ConfigError):
    """The prompt alone would use up the session."""


def handoff_budget(settings: Settings, limits: Limits) -> int:
    """In our tokens. Under a low ceiling the handoff gives way, or it would leave no room to work."""
    return int(min(settings.handoff.budget, limits.ceiling // 4) / START_FACTOR)


@dataclass(frozen=True)
class Briefer:
    """Settings and `Brief` are in a provider's tokens. All that is private counts in ours."""

    settings: Settings
    limits: Limits
    prompts: Prompts
    count: Counter
    redact: Redactor
    template: str = "task"
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What another template needs beyond the variables of `task`."""

    def brief(self, assignment: Assignment) -> Brief:
        """It reads files and asks git, so a caller with an event loop uses a thread."""
        return replace(self, limits=self.limits.under(assignment.overhead))._brief(assignment)

    def _brief(self, assignment: Assignment) -> Brief:
        values = self._bare_values(assignment)
        gatherer = Gatherer(assignment, self._budget, self.count, self.redact)
        candidates = gatherer.candidates()
        most = int(self.limits.warning * FIRST_SHARE / START_FACTOR)
        sections, files = "", WorkingSet()
        if assignment.handoff:
            most = int(self.limits.ceiling * LATER_SHARE / START_FACTOR)
            sections, files = self._handoff(assignment, candidates, most - self._size(values) - FRAME_TOKENS)
            values["handoff"] = "\n\n".join(filter(None, [sections, files.text]))
        budget = min(self._budget, most - self._size(values))
        while True:
            remembered = self._remembered(assignment, budget)
            left = budget - sum(self.count(item) + 2 for items in remembered.values() for item in items)
            packing = Packing(candidates, left, self.count, files.shown)
            texts = packing.texts()
            spec_files = gatherer.spec_files[:MOST_SPEC_FILES] if budget > 0 else []
            filled = values | remembered | _background(texts, spec_files)
            # A user's template may put more around the parts than we allowed for.
            excess = self._size(filled) - min(most, self._size(values) + self._budget)
            if excess <= 0 or budget <= 0:
                break
            budget -= max(excess, budget // 20)
        prompt = self._render(filled)
        self._require_room(assignment, prompt)

        def is_in_prompt(text: str) -> bool:
            return bool(text) and printable(text).strip() in prompt

        shown = packing.shown(part for part, text in texts.items() if is_in_prompt(text))
        if is_in_prompt(files.text):
            shown += files.shown
        named = {"handoff": sections, "working_set": files.text, **{str(part): texts[part] for part in texts}}
        named |= {name: values[name] for name in FROM_THE_USER}
        named |= {name: "\n- ".join(items) for name, items in remembered.items()}
        parts = {name: self.tokens(text) for name, text in named.items() if is_in_prompt(text)}
        tokens = self.tokens(prompt)
        return Brief(prompt, tokens, {"task_and_rules": tokens - sum(parts.values())} | parts, tuple(shown))

    def tokens(self, text: str) -> int:
        """Cautiously, as a provider would count it."""
        return math.ceil(self.count.up_to(text, self.limits.configured.ceiling) * START_FACTOR)

    @property
    def _budget(self) -> int:
        return brief_budget(self.settings, self.limits)

    def _render(self, values: Mapping[str, Any]) -> str:
        prompt = self.prompts.render(self.template, **values, **self.extras)
        # A user's template may have no place for them.
        return "\n\n".join([prompt, *(values[name] for name in FROM_THE_USER if values[name] not in prompt)])

    def _size(self, values: Mapping[str, Any]) -> int:
        return self.count.up_to(self._render(values), self.limits.configured.ceiling)

    def _require_room(self, assignment: Assignment, prompt: str) -> None:
        # The overhead may have shrunk, and only a call can show that.
        limits = self.limits.configured
        if self.tokens(prompt) >= limits.warning:
            raise NoRoomError(
                f"The prompt for task {assignment.task.id} is about {self.tokens(prompt):,} tokens, which leaves "
                f"no room under the ceiling of {limits.ceiling:,}.",
                "Shorten or split the task, or raise --ceiling.",
            )

    def _bare_values(self, assignment: Assignment) -> dict[str, Any]:
        """All of the template's variables, with nothing in those that can give way."""
        plan, task, limits = assignment.plan, assignment.task, self.limits
        quoted = [check for check in assignment.checks if check.script and check.command in task.section]
        checks = [check.command for check in assignment.checks if check not in quoted]
        inside = plan.path.is_relative_to(plan.root)
        helper = ""
        if assignment.means.shell:
            helper = shlex.quote(str(assignment.helper))
        about = ""
        if limits.count == "task" and (limits.lowered_by or assignment.overhead_is_guess):
            about = "about "
        return _background({}, []) | {
            "task": task,
            "step": assignment.step,
            "answers": answers.quoted(assignment.memory.exchanges, limits.ceiling, self.prompts, self.count),
            "instructions": answers.standing(assignment.memory.instructions, self.prompts),
            "helper": helper,
            "search": assignment.means.search,
            "constraints": [constraint.rule for constraint in self.settings.constraints],
            "decisions": [],
            "patterns": [],
            "checks": checks + ["the Verification block above" for _ in quoted],
            "may_fail": _listed([name for names in assignment.may_fail.values() for name in names]),
            "handoff": "",
            "plan": str(plan.path.relative_to(plan.root) if inside else plan.path),
            "target": f"{min(task.budget or limits.target, limits.warning):,}",
            "critical": f"{about}{limits.critical:,}",
            "ceiling": f"{about}{limits.ceiling:,}",
            "lowered": limits.lowered_by > 0 and not assignment.overhead_is_guess,
        }

    def _remembered(self, assignment: Assignment, budget: int) -> dict[str, list[str]]:
        memory, handoff = assignment.memory, assignment.handoff
        own = handoff.decisions if handoff else []
        decisions = [text for text in memory.decisions if text not in own]
        return with_room(decisions, memory.lessons, self._budget, budget, self.count)

    def _handoff(
        self, assignment: Assignment, candidates: list[Candidate], room: int
    ) -> tuple[str, WorkingSet]:
        """Its sections, and the working set in the room that they leave."""
        if (handoff := assignment.handoff) is None:
            return "", WorkingSet()
        budget = min(handoff_budget(self.settings, self.limits), max(room, LEAST_HANDOFF))
        sections = handoffs.render(handoff, budget, self.count)
        room -= self.count(sections)
        # Without the requirement, or the earlier decisions, the code would be finished to the wrong end.
        wanted = [each.text for each in candidates if each.part is Part.CITED]
        wanted += [item for items in self._remembered(assignment, self._budget).values() for item in items]
        needed = 2 * sum(self.count.up_to(text, room) + FRAME_TOKENS for text in wanted)
        files = working_set(handoff, assignment.cwd, room - min(needed, int(room * CITED_SHARE)), self.count)
        text = self.redact(files.text)
        if text == files.text:
            return sections, files
        # A file written back as it was shown would lose its secret.
        return sections, WorkingSet(text, tuple(replace(each, whole=False) for each in files.shown))


def _listed(tests: list[str]) -> list[str]:
    shown = [f"`{name[:160]}`" for name in tests[:MOST_OLD_FAILURES]]
    if len(tests) > len(shown):
        shown.append(f"and {len(tests) - len(shown)} more")
    return shown


def _background(texts: Mapping[Part, str], spec_files: list[str]) -> dict[str, Any]:
    quoted = "\n".join(texts.values())
    return {
        "parts": {TITLES[part]: text for part, text in texts.items()},
        "background": [f"{TITLES[part]}:\n{text}\n" for part, text in texts.items()],
        "spec_files": spec_files,
        "unread_specs": [] if any(name in quoted for name in spec_files) else spec_files,
    }
