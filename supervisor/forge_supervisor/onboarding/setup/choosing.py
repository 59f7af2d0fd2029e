"""Which of a project's plans `init` takes, and what it says of the rest."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from forge_supervisor.plan import discovery, usual_places
from forge_supervisor.plan.discovery import Candidate
from forge_supervisor.text import some

Say = Callable[[str], None]
Ask = Callable[[Sequence[str]], int | None]
"""Has a person pick one of these. Returns its index, or None if they pick none."""

MOST_LISTED = 12
_MOST_REFUSALS = 3


def choose(root: Path, say: Say, ask: Ask | None, *, has_config: bool) -> str | None:
    """The plan's path from `root`. A starter is written only where there is no sign of a plan."""
    found = discovery.survey(root)
    if not found:
        return _start(root, say)
    readable = [each for each in found if not each.refusal]
    # A project that is set up already stays with the plan that it has been running.
    in_use = [each for each in readable if has_config and each.name in usual_places.DEFAULTS]
    chosen = in_use[0] if in_use else discovery.obvious(found)
    # Prose without tasks is worth a word only if there is nothing better.
    telling = [each for each in found if each.is_broken or (each.refusal and not each.name.endswith(".md"))]
    for each in (telling if readable else found)[:_MOST_REFUSALS]:
        say(f"{each.name} may be a plan, but is refused: {each.refusal}")
    if chosen is None:
        return _leave_to_a_person(readable, say, ask)
    if others := [str(each) for each in readable if each.open and each != chosen]:
        say(f"Passed over {some(others, 3)}. `forge-supervisor init --plan FILE` takes another plan.")
    return chosen.name


def _start(root: Path, say: Say) -> str | None:
    present = [name for name in usual_places.DEFAULTS if os.path.lexists(root / name)]
    if present:
        say(f"Kept {present[0]}, which has no task of yours yet.")
    else:
        with (root / "progress.md").open("x", encoding="utf-8") as file:
            file.write(discovery.STARTER)
        say("Found no plan, so wrote a starter, progress.md.")
    say('Put your tasks in it, or have them written with `forge-supervisor plan "an idea"`.')
    return None


def _leave_to_a_person(readable: Sequence[Candidate], say: Say, ask: Ask | None) -> str | None:
    if not readable:
        say("No plan is set, and no starter was written, since it would hide yours.")
        return None
    listed = readable[:MOST_LISTED]
    say("These look like plans:")
    for number, each in enumerate(listed, 1):
        say(f"  {number}. {each}")
    if len(readable) > len(listed):
        say(f"  and {len(readable) - len(listed)} more")
    if ask and (index := ask([each.name for each in listed])) is not None:
        return listed[index].name
    example = shlex.quote(discovery.likeliest(listed).name)
    say(f"No plan is set. Choose one, as in `forge-supervisor init --plan {example}`.")
    rivals = [each for each in readable if each.open and each.standing == usual_places.Standing.USUAL]
    series = [usual_places.series_of(each.name) for each in rivals]
    if series and series[0] and series.count(series[0]) > 1:
        say(f"Or take several in order: `forge-supervisor init --plan {shlex.quote(series[0])}`.")
    return None
