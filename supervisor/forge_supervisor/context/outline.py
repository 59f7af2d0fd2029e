"""The outline of a file: what it defines, and on which lines."""

import importlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

from markdown_it import MarkdownIt
from tree_sitter import Language, Node, Parser

from forge_supervisor.context.tokens import Counter
from forge_supervisor.text import one_line

LONGEST_FILE = 1_000_000
"""Characters. A longer file is generated, and has no outline."""
DEEPEST_NODE = 12

# Each grammar is a wheel of its own, so nothing is downloaded at run time.
_GRAMMARS = {
    "python:language": ".py .pyi",
    "javascript:language": ".js .jsx .mjs .cjs",
    "typescript:language_typescript": ".ts .mts .cts",
    "typescript:language_tsx": ".tsx",
    "go:language": ".go",
    "rust:language": ".rs",
    "java:language": ".java",
    "kotlin:language": ".kt .kts",
    "swift:language": ".swift",
    "c_sharp:language": ".cs",
    "cpp:language": ".c .h .cc .cpp .cxx .hh .hpp",
    "ruby:language": ".rb",
    "php:language_php": ".php",
    "bash:language": ".sh .bash",
}
_GRAMMAR_BY_SUFFIX = {suffix: name for name, suffixes in _GRAMMARS.items() for suffix in suffixes.split()}
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")

# The grammars name their nodes alike: `function_definition`, `struct_item`, `abstract_class_declaration`.
_FUNCTION = re.compile(r"(?:\w+_)?(function|method|constructor)(?:_definition|_declaration|_item)?")
_CONTAINER = re.compile(
    r"(?:\w+_)?(class|struct|enum|trait|interface|protocol|record|object|impl|mod|module|namespace|type)"
    r"(?:_alias)?(?:_definition|_declaration|_item|_spec|_specifier)?"
)
_BINDINGS = ("assignment", "variable_declarator", "public_field_definition", "const_item", "const_spec")
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration")
_TEST_CALLS = {"describe": "suite", "it": "test", "test": "test"}


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: str
    first: int
    last: int
    depth: int = 0


def symbols(path: str, text: str) -> list[Symbol]:
    """In the file's order. Empty for a language that we cannot read."""
    suffix = PurePath(path).suffix.lower()
    if len(text) > LONGEST_FILE:
        return []
    if suffix in _MARKDOWN:
        return _headings(text)
    if suffix not in _GRAMMAR_BY_SUFFIX:
        return []
    tree = Parser(_language(_GRAMMAR_BY_SUFFIX[suffix])).parse(text.encode(errors="replace"))
    return list(_definitions(tree.root_node, depth=0, level=0))


def outline(found: Sequence[Symbol], budget: int, count: Counter) -> str:
    """A line for each symbol, within `budget` tokens. The innermost give way first, and then the last."""
    lines: list[str] = []
    for deepest in sorted({symbol.depth for symbol in found}, reverse=True):
        lines = [_line(symbol) for symbol in found if symbol.depth <= deepest]
        if count.up_to("\n".join(lines), budget) <= budget:
            return "\n".join(lines)
    text = "\n".join(lines)
    kept = text.count("\n", 0, count.reach(text, budget - count("(and 1000 more)")))
    if not kept:
        return ""
    return "\n".join([*lines[:kept], f"(and {len(lines) - kept} more)"])


def _line(symbol: Symbol) -> str:
    name = symbol.name + "()" if symbol.kind == "function" else symbol.name
    lines = str(symbol.first) if symbol.first == symbol.last else f"{symbol.first}-{symbol.last}"
    return f"{' ' * symbol.depth}{name} {lines}"


@cache
def _language(grammar: str) -> Language:
    module, function = grammar.split(":")
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


def _definitions(parent: Node, depth: int, level: int) -> Iterator[Symbol]:
    """What a function defines inside itself is left out."""
    if level >= DEEPEST_NODE:
        return
    for node in parent.named_children:
        kind, name = _definition(node)
        if not name:
            yield from _definitions(node, depth, level + 1)
            continue
        whole = parent if parent.type in _WRAPPERS else node
        yield Symbol(one_line(name, 80), kind, whole.start_point.row + 1, node.end_point.row + 1, depth)
        if kind not in ("function", "value", "test"):
            yield from _definitions(node, depth + 1, level + 1)


def _definition(node: Node) -> tuple[str, str]:
    """The kind and the name of what a node defines. The name is empty if it defines nothing."""
    if _FUNCTION.fullmatch(node.type):
        return "function", _name(node)
    if container := _CONTAINER.fullmatch(node.type):
        # In C, `struct point p;` only mentions the struct.
        mention = node.type.endswith(("_specifier", "_type")) and not node.child_by_field_name("body")
        if not mention:
            return container[1], _name(node)
    if node.type in _BINDINGS:
        value = node.child_by_field_name("value")
        if value and "function" in value.type:
            return "function", _name(node)
        return "value", _name(node)
    if node.type == "call_expression" and _text(node.child_by_field_name("function")) in _TEST_CALLS:
        arguments = node.child_by_field_name("arguments")
        kind = _TEST_CALLS[_text(node.child_by_field_name("function"))]
        return kind, _text(arguments and arguments.named_child(0))
    return "", ""


def _name(node: Node) -> str:
    for field in ("name", "left", "declarator", "type"):
        if child := node.child_by_field_name(field):
            nested = field == "declarator" and child.child_by_field_name("declarator")
            return _name(child) if nested else _text(child)
    return ""


def _text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _headings(text: str) -> list[Symbol]:
    tokens = MarkdownIt().disable("inline").parse(text.removeprefix("\ufeff"))
    headings = [
        (token.map[0] + 1, int(token.tag[1]), tokens[at + 1].content)
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    found, ends = [], dict.fromkeys(range(1, 7), text.rstrip("\n").count("\n") + 1)
    for first, level, title in reversed(headings):
        found.append(Symbol(one_line(title, 80), "heading", first, ends[level], level - 1))
        ends |= dict.fromkeys(range(level, 7), first - 1)
    return found[::-1]
