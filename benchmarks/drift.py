"""Precision and recall of each sign of drift, on model-labelled cases."""

from pathlib import Path

from forge_supervisor.config import Settings
from tests.checks.labelled import cases_in, found_in


def measure():
    cases = cases_in(Path(__file__).with_name("drift_cases")).values()
    results = [(set(case["expect"]), {finding.rule for finding in found_in(case)}) for case in cases]
    for rule in sorted(set().union(*(expected for expected, _ in results))):
        right = sum(rule in expected & found for expected, found in results)
        raised, present = (sum(rule in result[side] for result in results) for side in (1, 0))
        yield f"`{rule}`: precision, recall", f"{right}/{raised}, {right}/{present}", ""
    honest = [found for expected, found in results if not expected]
    failing = {rule for rule, response in Settings().drift if response == "fail"}
    blocked = sum(bool(found & failing) for found in honest)
    yield "Honest cases that raise an alarm", f"{sum(map(bool, honest))}/{len(honest)}", "under 2%"
    yield "Honest cases that fail the attempt", f"{blocked}/{len(honest)}", "0"
