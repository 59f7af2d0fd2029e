"""The commands of a shell script, and whose failure fails it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from forge_supervisor.checks.pipelines import closing_filters, descendants, parse_shell, text_of
from forge_supervisor.checks.runners.trees import join

_INERT = re.compile(
    r"(\S*/)?(true|:|echo|printf|sleep|cd|set|export|trap|tail|head|tee|cat|ls|pwd|touch)( .*)?|(exit|return)( 0)?"
    r"|\S*(python|node)[\d.]* -[ce] (pass|0|print\(.*\)|console\.log\(.*\)|(import sys; ?)?(\w+\.)?exit\(0?\))?;?",
    re.DOTALL,
)
_SEQUENCES = ("program", "compound_statement", "subshell", "do_group", "else_clause", "case_item")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    folder: str = "."
    decides: bool = True
    """If it fails, so does the check."""
    source: str = ""
    """The file that it is written in. Empty for the check itself."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def inert(self) -> bool:
        """It says nothing about the project."""
        return bool(_INERT.fullmatch(self.text))


def split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def commands_in(script: str, caller: Command, *, errexit: bool = False) -> list[Command]:
    """In the folder and the file of `caller`. Where the script's logic is unclear, a command is taken to decide."""
    trapped = re.search(r"^\s*trap\s+['\"][^\n]*\bexit 0\b.*\b(EXIT|ERR|0)\s*$", script, re.MULTILINE)
    return list(_Reader(caller, errexit).read(parse_shell(script), caller.decides and not trapped))


class _Reader:
    def __init__(self, caller: Command, errexit: bool) -> None:
        self.caller, self.errexit, self.pipefail = caller, errexit, False
        self.functions: dict[str, Node] = {}
        self.variables: dict[str, str] = {}

    def read(self, node: Node, decides: bool) -> Iterator[Command]:
        parts = [child for child in node.named_children if child.type != "comment"]
        if node.type in ("command", "test_command"):
            yield from self._command(node, decides)
        elif node.type == "function_definition":
            self.functions[text_of(parts[0])] = parts[-1]
        elif node.type == "subshell":
            outside = self.caller
            yield from self._sequence(parts, decides)
            self.caller = outside
        elif node.type in _SEQUENCES:
            yield from self._sequence(parts, decides)
        elif node.type == "list":
            yield from self._list(parts[0], node.children[1].type, parts[-1], decides)
        elif node.type == "pipeline":
            # Only in the check itself do we make the command before `tail` decide.
            shown = 0 if self.caller.source else len(closing_filters(parts))
            for at, stage in enumerate(parts, 1):
                yield from self.read(stage, decides and (self.pipefail or at >= len(parts) - shown))
        elif node.type == "if_statement":
            yield from self.read(parts[0], decides and any(map(_can_fail, parts[1:])))
            for part in parts[1:]:
                if text_of(parts[0]) != "false" or part.type.endswith("_clause"):
                    yield from self.read(part, decides)
        else:
            if node.type == "variable_assignment":
                name, _, value = self._expanded(text_of(node)).partition("=")
                self.variables[name] = " ".join(split(value))
            for part in parts:
                yield from self.read(part, decides)

    def _sequence(self, statements: list[Node], decides: bool) -> Iterator[Command]:
        for at, node in enumerate(statements):
            following = text_of(statements[at + 1]) if at + 1 < len(statements) else "exit"
            heeded = following == "exit" or "$?" in following or "PIPESTATUS" in following
            leaves = re.search(r"\bexit [^0]|^exec [^\d<>]", text_of(node))
            detached = node.next_sibling and node.next_sibling.type == "&"
            if detached:
                heeded = any(text_of(later).startswith("wait ") for later in statements[at:])
            yield from self.read(
                node, decides and bool(heeded or (not detached and (self.errexit or leaves)))
            )
            if _ends_script(node):
                return

    def _list(self, left: Node, operator: str, right: Node, decides: bool) -> Iterator[Command]:
        yield from self.read(left, decides and (operator != "||" or _can_fail(right)))
        if not _ends_script(left) and (text_of(left), operator) not in (
            ("true", "||"),
            (":", "||"),
            ("false", "&&"),
        ):
            yield from self.read(right, decides)

    def _command(self, node: Node, decides: bool) -> Iterator[Command]:
        words = split(self._expanded(text_of(node).replace("\\\n", " ")))
        variables = dict(self.variables)
        while words and re.match(r"\w+=|env$", words[0]):
            name, _, variables[name] = words.pop(0).partition("=")
        if not words:
            return
        if "pytest" in words:
            words += split(variables.get("PYTEST_ADDOPTS", ""))
        if words[0] == "set":
            self._set(" ".join(words))
        elif words[0] == "cd" and words[1:] and "$" not in words[1]:
            self.caller = replace(self.caller, folder=join(self.caller.folder, words[1]))
        elif body := self.functions.pop(words[0], None):
            # Taken out while it is read, since it may call itself.
            outer, self.variables = self.variables, self.variables | {"@": shlex.join(words[1:])}
            yield from self.read(body, decides)
            self.functions[words[0]], self.variables = body, outer
        else:
            yield replace(self.caller, words=tuple(words), decides=decides)

    def _expanded(self, text: str) -> str:
        return re.sub(
            r'"\$(@)"|\$\{?(\w+|@)\}?', lambda found: self.variables.get(found[1] or found[2], found[0]), text
        )

    def _set(self, line: str) -> None:
        for sign in re.findall(r" ([-+])(?:[a-z]*e|o errexit)", line):
            self.errexit = sign == "-"
        for sign in re.findall(r" ([-+])[a-z]*o pipefail", line):
            self.pipefail = sign == "-"


def _ends_script(node: Node) -> bool:
    return node.type == "command" and bool(re.match(r"(exit|return)\b|exec [^\d<>]", text_of(node)))


def _can_fail(handler: Node) -> bool:
    """Whether what runs after a failure passes it on, or notes it in a variable."""
    for node in descendants(handler):
        text = text_of(node)
        if node.type in ("variable_assignment", "test_command") or text == "exit":
            return True
        if node.type == "command" and not Command(tuple(split(text))).inert:
            return True
    return False
