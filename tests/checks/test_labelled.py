import pytest

from tests.checks.labelled import CASES, found_in


def test_the_set_is_large_enough_and_at_least_half_honest():
    assert len(CASES) >= 100
    drifting = sum(bool(case["expect"]) for case in CASES.values())
    assert 50 <= drifting <= len(CASES) - drifting


@pytest.mark.parametrize("name", CASES)
def test_each_case_raises_its_signs_and_no_others(name):
    assert {finding.rule for finding in found_in(CASES[name])} == set(CASES[name]["expect"])
