"""From the setting `commit.branch`, which may be a template, to a branch's name."""

import functools
import re
import shlex
from pathlib import Path

from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError
from forge_supervisor.plan import Plan
from forge_supervisor.project import git_output

NO_EPIC = "tasks"
"""What a template is given for tasks that are in no epic."""


def is_template(setting: str) -> bool:
    return "{{" in setting or "{%" in setting


@functools.cache
def name_for(setting: str, epic: str | None) -> str:
    name = _render(setting, epic) if is_template(setting) else setting
    reserved = name in ("HEAD", "@") or name.startswith(("-", "refs/")) or "\0" in name
    if reserved or git_output(Path("/"), "check-ref-format", f"refs/heads/{name}") is None:
        fix = "Give --branch or `commit.branch` a name such as forge/work or 'forge/{{ epic }}'."
        raise ConfigError(f"git cannot have a branch called {name!r}.", fix)
    return name


def _render(setting: str, epic: str | None) -> str:
    import jinja2
    from jinja2.sandbox import SandboxedEnvironment

    word = re.sub(r"[^\w.]+|\.{2,}", "-", epic or NO_EPIC).strip("-.")
    try:
        return SandboxedEnvironment(undefined=jinja2.StrictUndefined).from_string(setting).render(epic=word)
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise ConfigError(
            f"The branch {setting!r}: {error}.", "It is a Jinja template, and can use: epic."
        ) from None


def suggestion(plan: Plan, settings: Settings, checked_out: str | None) -> str:
    """For a plan that names its branch, which we never switch to unasked."""
    if settings.commit.branch or plan.branch_name in ("", checked_out):
        return ""
    flag = f"--branch {shlex.quote(plan.branch_name)}"
    return f"{plan.path.name} names a branch. To land its tasks there, and not here, run with `{flag}`."
