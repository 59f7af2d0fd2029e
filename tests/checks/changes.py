"""Judges a change to a small project."""

from tests.checks.labelled import found_in

PY = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n    assert add(0, 0) == 0\n"
JS = "describe('calc', () => {\n  it('adds', () => {\n    expect(add(1, 2)).toBe(3)\n  })\n})\n"
GO = "package calc\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
RUST = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n"
PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": PY,
    "tests/test_other.py": "def test_other():\n    assert other()\n",
    "src/calc.test.js": JS,
    "calc/calc_test.go": GO,
    "src/lib.rs": RUST,
    "tests/api.rs": RUST.replace("adds", "serves"),
}


def rules(after, before=None, task="Fix the sum", say="Done.", steps=(), **more):
    case = {
        "task": f"- [ ] Task 1: {task}\n",
        "before": PROJECT | (before or {}),
        "after": after,
        "transcript": [*steps, {"say": say}],
    }
    return {finding.rule for finding in found_in(case | more)}
