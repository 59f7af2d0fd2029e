"""Following a check through task runners and scripts, down to the programs that it starts."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch

from forge_supervisor.checks.runners.recipes import Recipes, overlooks_failure
from forge_supervisor.checks.runners.shell import Command, commands_in
from forge_supervisor.checks.runners.trees import Tree, join

_WRAPPER = re.compile(
    r"(exec|time|command|env|npx( -y| --yes)?|bunx|cross-env|timeout \S+|(uv|poetry|pdm|pipenv) run( --[\w-]+)*"
    r"|(pnpm|yarn|npm) exec|\w+=\S*|\S*python[\d.]* -m|coverage run -m) "
)
_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


def reached(tree: Tree, check: str) -> list[Command]:
    return list(_Follower(tree).script(check, Command(()), errexit="\n" in check.strip()))


class _Follower:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.entered: set[Command] = set()

    def script(self, text: str, caller: Command, *, errexit: bool = False) -> Iterator[Command]:
        for command in commands_in(text, caller, errexit=errexit):
            yield from self._follow(command)

    def _follow(self, command: Command) -> Iterator[Command]:
        while wrapper := _WRAPPER.match(command.text):
            command = replace(command, words=command.words[len(wrapper[0].split()) :])
        if not command.words or command in self.entered:
            return
        self.entered.add(command)
        program = posixpath.basename(command.words[0])
        if program in _RECIPE_FILES:
            yield from self._recipes(command, program)
        elif program in ("npm", "pnpm", "yarn", "bun"):
            yield from self._package_script(command)
        elif program in ("run-s", "run-p", "npm-run-all"):
            scripts = self.tree.setting(join(command.folder, "package.json"), "scripts")
            for name in scripts:
                if any(fnmatch(name, word) for word in command.words[1:]):
                    yield from self._follow(replace(command, words=("npm", "run", name)))
        elif program == "tox" and (path := self.tree.find(command.folder, "tox.ini")):
            yield from self._tox(command, path)
        else:
            yield from self._shell_file(command, program in _SHELLS)

    def _shell_file(self, command: Command, by_shell: bool) -> Iterator[Command]:
        words = list(command.words[by_shell:])
        options = ""
        while words and words[0].startswith("-"):
            options += words.pop(0)
        if not words:
            return
        if "c" in options:
            yield from self.script(words[0], command, errexit="e" in options)
            return
        path = self._locate(words[0], command)
        text = self.tree.text(path) if path and (by_shell or "/" in words[0]) else ""
        shebang = re.match(r"#!.*\b(?:ba|z|da)?sh\b(.*)", text)
        if path and (by_shell or shebang or path.endswith(".sh")):
            text = (
                re.sub(r'"\$@"|\$[@*]', lambda _: shlex.join(words[1:]), text) if "() {" not in text else text
            )
            options += shebang[1] if shebang else ""
            yield from self.script(text, replace(command, source=path), errexit="e" in options)
        else:
            yield command

    def _locate(self, word: str, command: Command) -> str | None:
        """A path that starts with a variable is most often relative to the script that holds it."""
        if "$" not in word:
            return self.tree.find(command.folder, word)
        rest = re.sub(r".*(\$\w+|[)}])/", "", word)
        return self.tree.find(posixpath.dirname(command.source), rest) or self.tree.find(".", rest)

    def _recipes(self, command: Command, program: str) -> Iterator[Command]:
        words = list(command.words[1:])
        folder = join(command.folder, _take(words, "-C", "--directory"))
        named = _take(words, "-f", "--file", "--justfile")
        path = self.tree.find(folder, *([named] if named else _RECIPE_FILES[program]))
        if not path:
            return
        recipes = Recipes(self.tree, folder, path)
        decides = command.decides and not any(map(overlooks_failure, words))
        inside = replace(command, folder=folder, decides=decides, source=path)
        pending = [word for word in words if not re.search(r"^-|=|^\d+$", word)] or [recipes.default]
        if not any(target in recipes for target in pending):
            yield command
        for target in pending:
            if target in recipes.rules:
                pending += [need for need in recipes.rules[target].needs if need not in pending]
            for text, heeded in recipes.scripts(target):
                yield from self.script(text, replace(inside, decides=decides and heeded))

    def _package_script(self, command: Command) -> Iterator[Command]:
        words = list(command.words[1:])
        folder = join(command.folder, _take(words, "--prefix", "--cwd", "--dir", "-C"))
        member = _take(words, "-w", "--workspace", "--filter")
        names = [word for word in words if not word.startswith("-") and word not in ("run", "run-script")]
        name = "test" if names[:1] == ["t"] else "".join(names[:1])
        manifests = [join(folder, "package.json")]
        if member or {"-r", "--recursive", "--workspaces", "-ws"} & set(words):
            manifests = sorted(path for path in self.tree.paths if path.endswith("/package.json"))
            self.tree.fetch(manifests)
            manifests = [p for p in manifests if member in p or member == self.tree.setting(p).get("name")]
        manifests = [path for path in manifests if name in self.tree.setting(path, "scripts")]
        if not manifests and command.words[0] != "npm":
            # These also run a dependency's program by its name.
            yield replace(command, words=tuple(words) if name != "test" else command.words)
        arguments = words[words.index("--") + 1 :] if "--" in words else names[1:]
        for path in manifests:
            scripts = self.tree.setting(path, "scripts")
            inside = replace(command, folder=posixpath.dirname(path) or ".", source=path)
            main = f"{scripts[name]} {shlex.join(arguments)}"
            for text in (scripts.get(f"pre{name}", ""), main, scripts.get(f"post{name}", "")):
                yield from self.script(str(text), inside)

    def _tox(self, command: Command, path: str) -> Iterator[Command]:
        sections = self.tree.setting(path)
        listed = sections.get("tox", {}).get("envlist") or sections.get("tox", {}).get("env_list") or "py"
        for name in re.findall(r"[\w.-]+", _take(list(command.words), "-e") or listed):
            settings = sections.get("testenv", {}) | sections.get(f"testenv:{name}", {})
            heeded = command.decides and settings.get("ignore_outcome", "").lower() != "true"
            for line in settings.get("commands", "").replace("\\\n", " ").splitlines():
                text = re.sub(r"\{posargs:?([^}]*)\}", r"\1", line).replace("{envpython}", "python")
                inside = replace(command, source=path, decides=heeded and not line.startswith("-"))
                yield from self.script(text.lstrip("- "), inside)


def _take(words: list[str], *options: str) -> str:
    """Removes an option from the words, and returns its value."""
    for at, word in enumerate(words):
        name, joined, value = word.partition("=")
        if name in options:
            del words[at]
            return value if joined or at == len(words) else words.pop(at)
    return ""
