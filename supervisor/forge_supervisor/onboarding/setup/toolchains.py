"""A project's checks, and how a fresh checkout is set up, as its own files suggest them."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor.onboarding.setup import javascript, python
from forge_supervisor.onboarding.setup.folder import Folder, Toolchain, only_reads
from forge_supervisor.plan import usual_places
from forge_supervisor.project import not_ignored

# For each language: a file, what it must hold, the test command and the setup. The first row to match wins.
_LANGUAGES = {
    "deno": (
        ("deno.json*", r'"test"\s*:\s*"(?![^"]*--watch)', "deno task test", "deno install"),
        ("deno.json*", "", "deno test", "deno install"),
    ),
    "rust": (
        ("Cargo.toml", r"^\[workspace\]", "cargo test --workspace", ""),
        ("Cargo.toml", "", "cargo test", ""),
    ),
    "go": (("go.mod", "", "go test ./...", ""),),
    "java": (
        ("mvnw", "", "./mvnw -q test", ""),
        ("gradlew", "", "./gradlew test", ""),
        ("pom.xml", "", "mvn -q test", ""),
        ("build.gradle*", "", "gradle test", ""),
    ),
    "dotnet": (
        ("*.sln", "", "dotnet test", "dotnet restore"),
        ("*.slnx", "", "dotnet test", "dotnet restore"),
        ("*.[cf]sproj", r"Test\.Sdk", "dotnet test", "dotnet restore"),
    ),
    "ruby": (
        ("Gemfile", "rspec", "bundle exec rspec", "bundle install"),
        (".rspec", "", "bundle exec rspec", "bundle install"),
        ("bin/rails", "", "bin/rails test", "bundle install"),
        ("Rakefile", r"TestTask|task :test\b", "bundle exec rake test", "bundle install"),
    ),
    "php": (
        ("composer.json", r'"test"\s*:', "composer test", "composer install"),
        ("composer.json", 'pestphp/pest"', "vendor/bin/pest", "composer install"),
        ("composer.json", "phpunit", "vendor/bin/phpunit", "composer install"),
    ),
    "elixir": (("mix.exs", "", "mix test", "mix deps.get"),),
    "swift": (("Package.swift", "", "swift test", ""),),
    "dart": (
        ("pubspec.yaml", r"sdk:\s*flutter", "flutter test", "flutter pub get"),
        ("pubspec.yaml", "", "dart test", "dart pub get"),
    ),
    "zig": (("build.zig", "", "zig build test", ""),),
}
# A task runner, its files, and a recipe with its body. The project's own `test` goes before any guess.
_RUNNERS = (
    ("make", ("GNUmakefile", "[Mm]akefile"), r"^{}[ \t]*:(?!=).*((?:\n\t.*)*)"),
    ("just", ("[Jj]ustfile", ".justfile"), r"^@?{}(?: +(?:\*\w+|\w+=\S+))* *:(?!=).*((?:\n[ \t].*)*)"),
    ("task", ("[Tt]askfile.y*ml",), r"^  {}:.*((?:\n   .*)*)"),
)
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "manage.py")
_MOST_PARTS = 6


@dataclass(frozen=True)
class Guess:
    tests: tuple[str, ...]
    extras: tuple[str, ...]
    setup: str
    notes: tuple[str, ...]


def _by_runner(folder: Folder) -> Toolchain | None:
    for runner, files, recipe in _RUNNERS:
        text = folder.text(*files)
        found = {name: re.search(recipe.format(name), text, re.M) for name in ("test", "typecheck", "lint")}
        if (test := found.pop("test")) and "--watch" not in test[1]:
            extras = [f"{runner} {name}" for name, match in found.items() if match and only_reads(match[1])]
            return Toolchain(f"{runner} test", extras=tuple(extras))
    return None


def _toolchains(folder: Folder, root: Folder) -> list[Toolchain]:
    found = [chain for module in (javascript, python) if (chain := module.toolchain(folder, root))]
    for rows in _LANGUAGES.values():
        matching = [row for row in rows if folder.files(row[0]) and folder.holds(row[1], row[0])]
        found += [Toolchain(test, setup) for _, _, test, setup in matching[:1]]
    if runner := _by_runner(folder):
        return [runner, *(Toolchain(setup=chain.setup) for chain in found)]
    has_own_tests = any(chain.test and not chain.stray for chain in found)
    return [chain for chain in found if not (chain.stray and has_own_tests)]


def _parts(root: Path) -> list[str]:
    """The folders that are projects of their own, such as `backend` or `apps/web`."""
    manifests = {*_MANIFESTS, *(row[0] for rows in _LANGUAGES.values() for row in rows)}
    patterns = [f":(glob){depth}{name}" for depth in ("*/", "*/*/") for name in manifests if "/" not in name]
    folders = {name.rpartition("/")[0] for name in not_ignored(root, *patterns)}
    own = [
        name for name in folders if not name.startswith((".", "-")) and not usual_places.is_set_aside(name)
    ]
    return sorted(name for name in own if name.rpartition("/")[0] not in folders)


def _within(name: str, chain: Toolchain) -> Toolchain:
    enter = f"cd {shlex.quote(name)} && "
    return replace(
        chain,
        test=chain.test and enter + chain.test,
        setup=chain.setup and f"({enter}{chain.setup})",
        extras=tuple(enter + command for command in chain.extras),
    )


def guess(root: Path) -> Guess:
    top = Folder(root)
    chains = _toolchains(top, top)
    if not any(chain.test for chain in chains):
        inner = [
            _within(name, chain) for name in _parts(root) for chain in _toolchains(Folder(root / name), top)
        ]
        tested = [chain for chain in inner if chain.test]
        chains += (tested or inner)[:_MOST_PARTS]
        if left_out := [f"`{chain.test}`" for chain in tested[_MOST_PARTS:]]:
            chains.append(Toolchain(note=f"There are more tests, which are left out: {', '.join(left_out)}."))
    setups = ["git submodule update --init --recursive"] if top.has(".gitmodules") else []
    setups += [chain.setup for chain in chains if chain.setup]
    return Guess(
        tests=tuple(chain.test for chain in chains if chain.test),
        extras=tuple(command for chain in chains for command in chain.extras),
        setup=" && ".join(setups),
        notes=tuple(chain.note for chain in chains if chain.note),
    )
