"""Code in a conftest.py that drops tests or overrules their results."""

import ast
import re
from collections.abc import Iterator

from forge_supervisor.checks.runners.selectors import Selector

_SKIPS = r"|\b(mark|pytest)\.(skip|xfail)"
_DROPS = {
    "pytest_collection_modifyitems": r"items\.(remove|pop|clear)\(|del items|items\[:\] = (?!sorted|list\(|.* \+ )"
    + _SKIPS,
    "pytest_ignore_collect": r"return (?!None|False)",
    "pytest_runtest_setup|pytest_runtest_call|pytest_itemcollected|autouse=True": _SKIPS[1:],
}
_OVERRULES = re.compile(
    r"\.exitstatus = (0|.*\bOK)$|\.testsfailed = 0|\.outcome = '(passed|skipped)'|\.force_result\((None|True)"
    r"|^\s*(os\._exit|sys\.exit)\(0?\)|pytest\.exit\(.*\b0\)|register\(os\._exit, 0",
    re.MULTILINE,
)
_STANDS_IN = ("pytest_pyfunc_call", "pytest_runtestloop", "pytest_runtest_protocol", "pytest_cmdline_main")


def selectors_in(text: str, folder: str, path: str) -> Iterator[Selector]:
    try:
        module = ast.parse(text)
    except (SyntaxError, ValueError):
        return
    constants = {
        ast.unparse(node.targets[0]): _strings(node.value)
        for node in module.body
        if isinstance(node, ast.Assign)
    }
    for node in ast.walk(module):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr):
            if ast.unparse(node).startswith("collect_ignore"):
                values = _strings(node) + _named(node, constants)
                yield Selector("python", folder, "glob", values, False, f"`collect_ignore` in {path}")
        elif isinstance(node, ast.FunctionDef) and _drops(node):
            conditions = list(_conditions(node))
            values = tuple(text for test in conditions for text in _strings(test) + _named(test, constants))
            yield Selector("python", folder, "mention", values or ("",), False, f"`{node.name}` in {path}")
    for node in module.body:
        if _overrules(node):
            origin = f"`{getattr(node, 'name', ast.unparse(node)[:40])}` in {path}"
            yield Selector("python", folder, "everything", ("",), False, origin)


def _drops(function: ast.FunctionDef) -> bool:
    code = ast.unparse(function)
    head = code.partition(":\n")[0]
    return any(re.search(hook, head) and re.search(action, code) for hook, action in _DROPS.items())


def _overrules(node: ast.stmt) -> bool:
    code = ast.unparse(node)
    if isinstance(node, ast.FunctionDef):
        if node.name in _STANDS_IN and re.fullmatch(r"return (True|0)", ast.unparse(node.body[-1])):
            return len(node.body) == 1
        if not node.name.startswith("pytest_"):
            return False
    # Forgiving "no tests were collected" hides no failure.
    return bool(_OVERRULES.search(code)) and not re.search(r"== (5|\S*NO_TESTS_COLLECTED):", code)


def _conditions(function: ast.FunctionDef) -> Iterator[ast.AST]:
    """Where a hook says which tests it means."""
    for node in ast.walk(function):
        if isinstance(node, ast.If):
            yield node.test
        elif isinstance(node, ast.comprehension):
            yield from node.ifs
        elif isinstance(node, ast.Return) or (
            isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("closest_marker", "iter_markers"))
        ):
            yield node


def _strings(node: ast.AST) -> tuple[str, ...]:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return tuple(value for value in constants if isinstance(value, str) and value)


def _named(node: ast.AST, constants: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
    return tuple(text for name in names for text in constants.get(name, ()))
