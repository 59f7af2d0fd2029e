"""Finding the tests in a source file, in Python, JavaScript, TypeScript, Go and Rust."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from forge_supervisor.checks.evidence import SOURCE, code_lines, is_test_path
from forge_supervisor.checks.pipelines import text_of

_STARTS = re.compile(
    r"^(?P<indent>[ \t]*)(?:"
    r"[xf]?(?:it|test)(?:\.\w+(?:\([^\n]*?\))?)*\(\s*(?P<quote>['\"`])(?P<js>.+?)(?P=quote)"
    r"|(?P<table>(?:it|test)\.each)[(`][^)]*$"
    r"|func (?:\(\w+ \*?\w+\) )?(?P<go>(?:Test|Fuzz)\w*)\("
    r"|(?:pub )?(?:async )?fn (?P<rust>\$?\w+))"
)
_DEFINES = re.compile(
    r"\b(?:def|func|fn|function|macro_rules!|const(?= \w+ = (?:async )?\()|async(?= \w+\()) (\w+)"
)
_RUST_TEST = re.compile(r"#\[(\w+::)?(rs)?test\b")
_CLOSER = re.compile(r"\s*[)}\]`]")
_ASSERTS = re.compile(
    r"\b(\w+_)?assert|\b(deep|strict|deepStrict)Equal\(|\b(throws|rejects)\(|"
    r"\bexpect\w*\(|\.should\b|\bt\.(Error|Fatal|Fail)|\brequire\.\w+\(|\b(raises|warns|deprecated_call)\(|\bpanic!"
    r"|should_panic|\b_?(check|verify|must|ensure)\w*\(|\bt\.(is|ok|equal|deepEqual|throws)\("
)
_HOLLOW = re.compile(
    r"^assert (True|1)\b(?! ?[=<>!+*-])|\bor True\b|assert\w*!?\((true|True|1)[,)]|expect\((true|1)\)"
    r"|\.assertTrue\(True|^\s*if false\b"
)
_SKIP = re.compile(
    r"\bmark\.(skip|xfail)|\bpytest\.(skip|xfail|importorskip)\(|(@|\bunittest\.)(skip|expectedFailure)"
    r"|\.skipTest\(|\braise (\w+\.)?SkipTest|\b__test__ = False"
    r"|\b(it|test|describe|suite|context|this|t|ctx)(\.concurrent)?\.(skip|skipIf|runIf|todo|failing|fails)\b"
    r"|^(xit|xtest|xdescribe)\(|['\"`], \{ ?(skip|todo):|\bt\.Skip|#\[(cfg_attr\(.*)?ignore"
)
_FOCUS = re.compile(r"^((it|test|describe)\.only\b|(fit|fdescribe)\()")
_RUST_CONDITION = re.compile(r"#!?\[cfg\((?!test\))")
_CASE = re.compile(
    r"\bparam\((?P<values>(?:(?!\bparam\().)*?),\s*(?:id=[^,]*,\s*)?marks=\[?\s*(?P<mark>[\w.]+)", re.DOTALL
)
_RUNS_FIRST = re.compile(
    r"autouse=True|\bdef (setUp|setup)(Class|Module|_method|_class|_module|_function)?\("
)


@dataclass(frozen=True)
class Test:
    path: str
    name: str
    lines: tuple[str, ...]
    """Its decorators or attributes, its head and its body, without comments."""
    scope: str = ""
    """The class or group that it is in."""
    around: tuple[str, ...] = ()
    """What else in its file governs it: the heads of its groups, set-up code, and the skips that it names."""
    hidden: bool = False
    """Its runner passes over it without a word."""

    @cached_property
    def assertions(self) -> list[str]:
        lines = (_STARTS.sub("", line) for line in self.lines if not re.match(r"(async )?def .*:$", line))
        return [line for line in lines if _ASSERTS.search(line) and not _HOLLOW.search(line)]

    def skips(self, earlier: "Test") -> list[str]:
        """Those that bear on what an earlier form of it ran. A case or a subtest that is new has its own."""
        known = re.sub(r"\s", "", "".join(earlier.lines))

        def mark_if_old(case: re.Match[str]) -> str:
            return case["mark"] if re.sub(r"\s", "", case["values"]) in known else ""

        found, in_new_subtest = [], False
        text = _CASE.sub(mark_if_old, "\n".join(self.lines))
        for line in text.splitlines():
            if line.startswith("t.Run("):
                in_new_subtest = line not in earlier.lines
            if not in_new_subtest:
                found += [line] * len(_SKIP.findall(line))
        return found + [line for line in self.around if _SKIP.search(line) or _RUST_CONDITION.match(line)]


@lru_cache(maxsize=64)
def tests_in(path: str, text: str | None) -> tuple[Test, ...]:
    if not text or not SOURCE.search(path) or not (is_test_path(path) or path.endswith(".rs")):
        return ()
    if path.endswith(".py"):
        module = (
            Parser(Language(tree_sitter_python.language())).parse(text.encode(errors="replace")).root_node
        )
        return tuple(_python_tests(path, module, text, "", (), {}))
    return tuple(_braced_tests(path, text))


def _python_tests(
    path: str, block: Node, source: str, scope: str, around: tuple[str, ...], marks: dict[str, str]
) -> Iterator[Test]:
    """`marks` are the variables that hold a skip. One counts only for the tests that use it."""
    definitions, marks = [], dict(marks)
    for node in block.named_children:
        inner, text = node.child_by_field_name("definition") or node, text_of(node)
        assigned = re.match(r"(?!pytestmark|__test__)(\w+)(: [^=]+)? = ", text)
        if inner.type == "function_definition" and _RUNS_FIRST.search(text):
            around += tuple(code_lines(text))
        elif inner.type in ("function_definition", "class_definition"):
            definitions.append((node, inner))
        elif assigned and _SKIP.search(text):
            marks[assigned[1]] = " ".join(text.split())
        elif node.type in ("if_statement", "try_statement") and re.search(r"\bdef test", text):
            blocks = [child for child in node.named_children if child.type == "block"]
            yield from _python_tests(path, blocks[0] if blocks else node, source, scope, around, marks)
        elif not assigned and "import_" not in node.type:
            around += tuple(code_lines(text))
    for node, inner in definitions:
        name, body = text_of(inner.child_by_field_name("name")), inner.child_by_field_name("body")
        decorators = [text_of(child) for child in node.named_children if child.type == "decorator"]
        if inner.type == "class_definition" and body:
            heads = (*around, *code_lines("\n".join(decorators)))
            inherits = inner.child_by_field_name("superclasses") or re.search(
                rf"class .*\(.*\b{name}\b", source
            )
            for test in _python_tests(path, body, source, name, heads, marks):
                yield replace(test, hidden=not (name.startswith("Test") or inherits))
        elif name.startswith("test"):
            uses = [line for line in around if "pytestmark" in line or line.startswith("@")]
            uses += [decorator for decorator in decorators if "parametrize" not in decorator]
            used = [marks[word] for word in re.findall(r"\w+", " ".join(uses)) if word in marks]
            yield Test(path, name, tuple(code_lines(text_of(node))), scope, (*around, *used))


def _braced_tests(path: str, text: str) -> Iterator[Test]:
    lines = re.sub(r"^\s*/\*.*?\*/", "", text, flags=re.DOTALL | re.MULTILINE).splitlines()
    focused = any(_FOCUS.match(line.strip()) for line in lines)
    whole_file = [line for line in lines if line.startswith("#![")]
    open_groups: list[int] = []
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        indent = _depth(line)
        groups = [head for head in open_groups if _depth(lines[head]) < indent]
        open_groups = [*groups, at]
        if not (start := _STARTS.match(line[:500])):
            continue
        attributes, last = _attributes(lines, at), at + 1
        if start["rust"] and not any(map(_RUST_TEST.search, attributes)):
            continue
        while last < len(lines) and (
            not lines[last].strip() or _depth(lines[last]) > indent or _closes(lines[last], indent)
        ):
            last += 1
        heads = [text.strip() for head in groups for text in (*_attributes(lines, head), lines[head])]
        conditions = [text.strip() for text in attributes if _RUST_CONDITION.search(text)]
        yield Test(
            path,
            start["js"] or start["table"] or start["go"] or start["rust"],
            tuple(code_lines("\n".join([*attributes, *lines[at:last]]))),
            scope=" ".join(re.findall(r"['\"`](.+?)['\"`]", " ".join(heads))),
            around=(*whole_file, *heads, *conditions),
            hidden=focused and not any(map(_FOCUS.match, [line.strip(), *heads])),
        )


def asserting_helpers(text: str | None) -> set[str]:
    """The functions of a test file that assert for their callers."""
    parts = _DEFINES.split(text or "")
    return {name for name, body in zip(parts[1::2], parts[2::2], strict=True) if _ASSERTS.search(body[:1000])}


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _closes(line: str, indent: int) -> bool:
    return _depth(line) == indent and bool(_CLOSER.match(line))


def _attributes(lines: list[str], at: int) -> list[str]:
    first = at
    while first and lines[first - 1].lstrip().startswith(("@", "#[")):
        first -= 1
    return lines[first:at]
