"""`lint` warns of a check that can never pass."""

import pytest

from forge_supervisor import plan as plans


@pytest.mark.parametrize(
    ("verify", "kinds"),
    [
        ("`no-such-program --all`", ["cannot_run"]),
        ("`true && CI=1 ./check.sh`", ["cannot_run"]),
        ("`./plain.sh`", ["cannot_run"]),
        ("`bash gone.sh`", ["cannot_run"]),
        ("`./made.sh`", []),
        ("`sh plain.sh`", []),
        ("`no-such-program || true`", []),
        ("`. ./plain.sh && its_function`", []),
        ("grep -c TODO a.py returns 0", ["trailing_prose"]),
        ("`ls a.py should succeed`", ["trailing_prose"]),
        ("`grep -c TODO a.py` returns 0", ["trailing_prose"]),
        ("`grep -q 'returns 0' a.py`", []),
        ("`grep -q returns a.py`", []),
        ("`ls -l reports`", []),
    ],
)
def test_what_lint_says_of_a_check(read, write, verify, kinds):
    write("plain.sh", "true\n")
    plan = read(f"- [ ] Task 1: Write made.sh\n  - Verify: {verify}\n")
    assert [f.kind for f in plans.lint(plan, None, has_project_checks=True, count_tokens=len)] == kinds
