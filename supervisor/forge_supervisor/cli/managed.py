"""What `serve` and `worker` share as processes of a service manager."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

from forge_supervisor.cli.app import fail, invocation
from forge_supervisor.errors import Exit, ForgeError

EnvFile = Annotated[
    Path | None, Option(metavar="FILE", help="Keys and other variables, one NAME=value a line.")
]


@contextlib.contextmanager
def managed(env_file: Path | None) -> Iterator[None]:
    """Does for launchd what systemd does itself: reads the variables, and ends for good on bad input."""
    from forge_supervisor.config.sources import read_env_file
    from forge_supervisor.daemon.units import UNDER_LAUNCHD

    try:
        if env_file:
            os.environ.update(read_env_file(invocation.folder / env_file))
        yield
    except ForgeError as error:
        if UNDER_LAUNCHD in os.environ and error.exit_code in (Exit.BAD_INPUT, Exit.LOCKED):
            fail(str(error), Exit.OK)
        raise
