"""The project's files on either side of a change."""

import configparser
import json
import posixpath
import tomllib
from collections.abc import Iterable
from typing import Any

from forge_supervisor.checks.evidence import Case


class Tree:
    def __init__(self, case: Case, changed: dict[str, str | None], fetched: dict[str, str]) -> None:
        self._case, self._changed, self._fetched = case, changed, fetched
        self.paths = {path for path in (*case.files, *changed) if changed.get(path, "") is not None}

    def fetch(self, paths: Iterable[str]) -> None:
        """Many files at once cost no more than one."""
        wanted = [p for p in paths if p in self.paths and p not in self._changed and p not in self._fetched]
        if wanted:
            self._fetched.update(dict.fromkeys(wanted, "") | dict(self._case.read(wanted)))

    def text(self, path: str) -> str:
        self.fetch([path])
        return self._changed.get(path) or self._fetched.get(path, "")

    def find(self, folder: str, *names: str) -> str | None:
        return next((path for name in names if (path := join(folder, name)) in self.paths), None)

    def setting(self, path: str, *keys: str) -> dict[str, Any]:
        """A table of a JSON, TOML or INI file. Empty if it is missing, or the file is malformed."""
        try:
            data = _parse(path, self.text(path))
        except (ValueError, configparser.Error):
            return {}
        for key in keys:
            data = data.get(key) if isinstance(data, dict) else None
        return data if isinstance(data, dict) else {}


def before_and_after(case: Case) -> tuple[Tree, Tree]:
    fetched: dict[str, str] = {}
    old = Tree(case, {change.path: change.old for change in case.changes}, fetched)
    return old, Tree(case, {change.path: change.new for change in case.changes}, fetched)


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _parse(path: str, text: str) -> Any:
    if path.endswith(".json"):
        return json.loads(text)
    if path.endswith(".toml"):
        return tomllib.loads(text)
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}
