"""Which processors run: ours and other packages', less those that are turned off."""

from collections.abc import Collection
from functools import cache
from importlib.metadata import entry_points

from forge_supervisor.context.compaction import AT_HANDOFF
from forge_supervisor.context.pipeline import Processor
from forge_supervisor.context.shaping.live import LIVE, TRIM
from forge_supervisor.errors import ConfigError

ENTRY_POINTS = "forge_supervisor.processors"


@cache
def _all() -> tuple[Processor, ...]:
    theirs = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            if not isinstance(processor := entry.load(), Processor):
                raise TypeError("it is not a Processor")
        except Exception as error:
            raise ConfigError(
                f"The processor {entry.value} cannot be loaded: {error}.", "Mend or uninstall it."
            ) from None
        theirs.append(processor)
    # Trimming is last, so that whatever the others do, the result fits.
    return (*LIVE, *AT_HANDOFF, *theirs, TRIM)


def processors(disabled: Collection[str]) -> list[Processor]:
    names = [processor.name for processor in _all()]
    if unknown := set(disabled) - set(names):
        raise ConfigError(
            f"pruning.disable: there is no processor `{min(unknown)}`.", f"Use any of {', '.join(names)}."
        )
    return [processor for processor in _all() if processor.name not in disabled]
