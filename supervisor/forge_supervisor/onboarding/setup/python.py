"""What a Python project's files suggest."""

import shlex
import tomllib
from dataclasses import replace
from typing import Any

from forge_supervisor.onboarding.setup.folder import Folder, Toolchain, table

_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements*.txt", "Pipfile")
_TESTS = (
    "pytest.ini",
    "conftest.py",
    "test_*.py",
    "tests/**/test_*.py",
    "test/**/test_*.py",
    "tests/*_test.py",
)
# A manager, its lock file, its table under `tool` in pyproject.toml, and how it installs.
_MANAGERS = (
    ("uv", "uv.lock", ("uv",), "uv sync"),
    ("poetry", "poetry.lock", ("poetry",), "poetry install"),
    ("pdm", "pdm.lock", ("pdm", "dev-dependencies"), "pdm install"),
    ("pipenv", "Pipfile", ("pipenv",), "pipenv install --dev"),
    ("hatch", "hatch.toml", ("hatch", "envs"), "hatch env create"),
)


def _pyproject(folder: Folder) -> dict[str, Any]:
    try:
        return tomllib.loads(folder.text("pyproject.toml"))
    except (ValueError, RecursionError):
        return {}


def _with_pytest(groups: dict[str, Any]) -> list[str]:
    """The names of the groups that install it, the smallest first."""
    names = [name for name, needs in groups.items() if "pytest" in str(needs)]
    return [shlex.quote(name) for name in sorted(names, key=lambda name: len(str(groups[name])))]


def _uv_options(pyproject: dict[str, Any]) -> str:
    """uv installs the `dev` group unasked, but no other, and no extra."""
    groups = _with_pytest(table(pyproject, "dependency-groups"))
    if "dev" in groups or "pytest" in str(table(pyproject, "tool", "uv")):
        return ""
    extras = _with_pytest(table(pyproject, "project", "optional-dependencies"))
    options = [f" --group {name}" for name in groups] + [f" --extra {name}" for name in extras]
    return options[0] if options else ""


def _with_pip(folder: Folder, pyproject: dict[str, Any], test: str) -> Toolchain:
    """A worktree gets an environment of its own, since the user's would import the user's checkout."""
    venv = next((name for name in (".venv", "venv") if folder.has(f"{name}/bin/python")), None)
    if venv is None:
        return Toolchain(test)
    wanted = [f"-r {shlex.quote(path.name)}" for path in folder.files("requirements*.txt")]
    if "project" in pyproject or folder.has("setup.py"):
        extras = _with_pytest(table(pyproject, "project", "optional-dependencies"))
        wanted.append("-e " + shlex.quote(f".[{extras[0]}]" if extras else "."))
    if test.startswith("pytest"):
        wanted.append("pytest")
    setup = f"python3 -m venv {venv} && {venv}/bin/pip install -q {' '.join(wanted)}" if wanted else ""
    return Toolchain(test and f"{venv}/bin/{test}", setup)


def toolchain(folder: Folder, root: Folder) -> Toolchain | None:
    uses_pytest = folder.holds("pytest", *_SETTINGS, "uv.lock") or folder.has("pytest.ini")
    if folder.has("manage.py") and not uses_pytest:
        test = "python manage.py test"
    else:
        test = "pytest -q" if uses_pytest or folder.has(*_TESTS) else ""
    if not test and not folder.has(*_SETTINGS):
        return None
    pyproject = _pyproject(folder)
    managers = [row for row in _MANAGERS if folder.has(row[1])]
    managers += [row for row in _MANAGERS if table(pyproject, "tool", *row[2])]
    if not managers:
        if folder != root and root.holds(r"^\[tool\.uv\.workspace\]", "pyproject.toml"):
            return Toolchain(test and f"uv run {test}")
        stray = not folder.has(*_SETTINGS, "pytest.ini", "manage.py")
        return replace(_with_pip(folder, pyproject, test), stray=stray)
    name, _, _, install = managers[0]
    if name == "hatch":
        has_script = "test" in table(pyproject, "tool", "hatch", "envs", "default", "scripts")
        return Toolchain("hatch run test" if has_script else test and "hatch test", install)
    options = _uv_options(pyproject) if name == "uv" else ""
    borrowed = " --with pytest" * (name == "uv" and test.startswith("pytest") and not uses_pytest)
    return Toolchain(test and f"{name} run{options}{borrowed} {test}", install + options)
