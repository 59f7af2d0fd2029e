"""The recipes of a Makefile or a justfile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from forge_supervisor.checks.runners.trees import Tree, join

_ASSIGNMENT = re.compile(r"(?:export |override )?([\w.-]+)\s*([:?+]*)=\s*(.*)")
_RULE = re.compile(r"@?([^\s:#][^:#]*)(::?)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]|\{\{\s*([\w-]+)\s*\}\}")


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


class Recipes:
    def __init__(self, tree: Tree, folder: str, path: str) -> None:
        self.rules: dict[str, Recipe] = {}
        self._variables = {"MAKE": "make"}
        self._is_just = "justfile" in path.lower()
        text = tree.text(path)
        for names in re.findall(r"(?m)^-?(?:include|import) (.+)", text):
            text += "".join(f"\n{tree.text(join(folder, name))}" for name in re.findall(r"[\w./-]+", names))
        self._read(text.replace("\\\n", " "))

    @property
    def default(self) -> str:
        first = next((name for name in self.rules if not name.startswith(".")), "")
        return self._variables.get(".DEFAULT_GOAL", first)

    def __contains__(self, target: str) -> bool:
        return target in self.rules or target in self.rules.get(".PHONY", Recipe()).needs

    def scripts(self, target: str) -> Iterator[tuple[str, bool]]:
        """Each script that the target runs in a shell of its own, and whether its failure counts."""
        lines = [self._expanded(line) for line in self.rules.get(target, Recipe()).lines]
        heeded = not self._ignores(target)
        if lines and (".ONESHELL" in self.rules or lines[0].startswith("#!")):
            script = "\n".join(line.lstrip("@-+") for line in lines)
            strict = "set -e\n" if "e" in self._variables.get(".SHELLFLAGS", "") else ""
            yield strict + script, heeded and not re.match(r"[@+]*-", lines[0])
            return
        if "pipefail" in self._variables.get(".SHELLFLAGS", "") + self._variables.get("SHELL", ""):
            lines = [re.sub(r"^[-@+ ]*", r"\g<0>set -o pipefail; ", line) for line in lines]
        for line in lines:
            yield line.lstrip("@-+ "), heeded and not re.match(r"[@+ ]*-", line)

    def _ignores(self, target: str) -> bool:
        ignored = self.rules.get(".IGNORE")
        if ignored and (not ignored.needs or target in ignored.needs):
            return True
        flags, shell = self._variables.get("MAKEFLAGS", ""), self._variables.get("SHELL", "")
        return any(map(overlooks_failure, flags.split())) or shell.endswith(("true", "echo"))

    def _expanded(self, text: str, depth: int = 5) -> str:
        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if not name:
                return "$"
            return self._expanded(self._variables.get(name, ""), depth - 1)

        return _REFERENCE.sub(value, text) if depth else text

    def _read(self, text: str) -> None:
        current: list[Recipe] = []
        replacing = False
        for line in text.splitlines():
            if not line.strip() or line.startswith("#"):
                continue
            if line.startswith("\t") or (self._is_just and line.startswith(" ")):
                for recipe in current:
                    # A later recipe for a target takes the place of an earlier one.
                    recipe.lines = [line.strip()] if replacing else [*recipe.lines, line.strip()]
                replacing = False
            elif assigned := _ASSIGNMENT.fullmatch(line.strip()):
                name, how, value = assigned.groups()
                if self._is_just:
                    value = value.strip("'\"")
                if how == "+":
                    value = f"{self._variables.get(name, '')} {value}"
                self._variables[name] = value
            elif rule := _RULE.match(line):
                names = self._expanded(rule[1]).split()
                current = [
                    self.rules.setdefault(name, Recipe()) for name in names[: 1 if self._is_just else None]
                ]
                replacing = rule[2] == ":"
                for recipe in current:
                    recipe.needs += self._expanded(rule[3]).split()
                    if rule[4] is not None:
                        recipe.lines = [rule[4].strip()]


def overlooks_failure(flag: str) -> bool:
    """An option of make's under which no recipe can fail."""
    return bool(re.fullmatch(r"-[ks]*[int][ks]*|--(ignore-errors|dry-run|just-print|touch)", flag))
