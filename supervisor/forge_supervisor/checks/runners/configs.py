"""What the runners' own files say about which tests run."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from forge_supervisor.checks.runners import conftest
from forge_supervisor.checks.runners.selectors import Reading, Selector, from_arguments
from forge_supervisor.checks.runners.shell import split
from forge_supervisor.checks.runners.trees import Tree

# In the order in which pytest prefers them.
_PYTEST_TABLES = (
    ("pytest.toml", "pytest"),
    ("pytest.ini", "pytest"),
    (".pytest.ini", "pytest"),
    ("pyproject.toml", "tool", "pytest", "ini_options"),
    ("pyproject.toml", "tool", "pytest"),
    ("tox.ini", "pytest"),
    ("setup.cfg", "tool:pytest"),
)
_JS_CONFIG = re.compile(r"(jest|vitest|vite)\.config\.\w+|\.mocharc\.\w+")
_JS_KEYS: dict[str, tuple[Reading, bool]] = {
    "testPathIgnorePatterns|modulePathIgnorePatterns": ("path regex", False),
    "exclude|ignore": ("glob", False),
    "testMatch|include|spec": ("glob", True),
    "roots": ("glob", True),
    "testRegex": ("path regex", True),
    "testNamePattern|grep": ("name regex", True),
}
_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)"""
_TOKEN = re.compile(rf"(?P<key>\w+|\"\w+\"|'\w+')\s*:|{_STRING}|//.*|/\*[\s\S]*?\*/|[][{{}},]")
_NAMES = {"conftest.py", "package.json", "Cargo.toml", *(table[0] for table in _PYTEST_TABLES)}


def is_config(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _NAMES or bool(_JS_CONFIG.fullmatch(name))


def selectors_in(tree: Tree) -> Iterator[Selector]:
    paths = sorted(filter(is_config, tree.paths))
    tree.fetch(paths)
    for path in paths:
        folder, name = posixpath.dirname(path) or ".", posixpath.basename(path)
        if name == "conftest.py":
            yield from conftest.selectors_in(tree.text(path), folder, path)
        elif name == "Cargo.toml":
            yield from _cargo(tree.setting(path), folder, path)
        elif name == "package.json":
            tables = [tree.setting(path, runner) for runner in ("jest", "mocha")]
            yield from _javascript(json.dumps(tables), folder, path)
        elif _JS_CONFIG.fullmatch(name):
            yield from _javascript(tree.text(path), folder, path)
    for folder in dict.fromkeys(posixpath.dirname(path) or "." for path in paths):
        yield from _pytest(tree, folder)


def _pytest(tree: Tree, folder: str) -> Iterator[Selector]:
    for name, *keys in _PYTEST_TABLES:
        path = tree.find(folder, name)
        if not path or not (table := tree.setting(path, *keys)):
            continue
        yield from from_arguments(_listed(table, "addopts"), "python", folder, f"`addopts` in {path}", tree)
        for key, keeps in (("testpaths", True), ("python_files", True), ("norecursedirs", False)):
            if values := _listed(table, key):
                yield Selector("python", folder, "glob", values, keeps, f"`{key}` in {path}")
        if prefixes := _listed(table, "python_functions"):
            patterns = tuple("^" + prefix.replace("*", ".*") for prefix in prefixes)
            yield Selector("python", folder, "name regex", patterns, True, f"`python_functions` in {path}")
        return


def _listed(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    return tuple(map(str, value if isinstance(value, list) else split(str(value))))


def _cargo(manifest: dict[str, Any], folder: str, path: str) -> Iterator[Selector]:
    declared = {
        target.get("path", f"tests/{target.get('name')}.rs"): target for target in manifest.get("test", [])
    }
    targets = {"src": manifest.get("lib", {}), **declared}
    for target in manifest.get("bin", []):
        targets[target.get("path", "src/main.rs")] = target
    for place, target in targets.items():
        if target.get("test") is False or target.get("harness") is False or target.get("required-features"):
            yield Selector("rust", folder, "glob", (place,), False, f"the target for {place} in {path}")
    if manifest.get("package", {}).get("autotests") is False:
        kept = ("src", "tests/*/*", *declared)
        yield Selector("rust", folder, "glob", kept, True, f"`autotests` in {path}")


def _javascript(text: str, folder: str, path: str) -> Iterator[Selector]:
    found = _strings_by_key(text)
    for keys, (reading, keeps) in _JS_KEYS.items():
        for key in keys.split("|"):
            values = found.get(key, [])
            origin = f"`{key}` in {path}"
            if plain := tuple(value for value in values if not value.startswith("!")):
                yield Selector("js", folder, reading, plain, keeps, origin)
            if negated := tuple(value[1:] for value in values if value.startswith("!") and keeps):
                yield Selector("js", folder, reading, negated, False, origin)


def _strings_by_key(text: str) -> dict[str, list[str]]:
    """Of the runner's own settings. `coverage` and plugins use the same keys for other things."""
    found: dict[str, list[str]] = {}
    keys, key = [""], ""
    for token in _TOKEN.finditer(text):
        if token["key"]:
            key = token["key"].strip("'\"")
        elif token[0] in ("{", "["):
            keys.append(key)
            key = ""
        elif token[0] in ("}", "]"):
            keys, key = keys[:-1], ""
        elif token[0] == ",":
            key = ""
        elif not token[0].startswith("/"):
            *outer, name = [each for each in (*keys, key) if each] or [""]
            if set(outer) <= {"test", "projects"}:
                found.setdefault(name, []).append(token[0][1:-1].replace("\\\\", "\\"))
    return found
