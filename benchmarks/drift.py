"""Precision and recall of each sign of drift, on the model-labelled cases."""

from tests.checks.labelled import CASES, found_in


def measure():
    results = [(set(case["expect"]), {finding.rule for finding in found_in(case)}) for case in CASES.values()]
    rows = []
    for rule in sorted(set().union(*(expected for expected, _ in results))):
        right = sum(rule in expected & found for expected, found in results)
        raised, present = (sum(rule in result[side] for result in results) for side in (1, 0))
        rows.append((f"`{rule}`: precision, recall", f"{right}/{raised}, {right}/{present}", ""))
    honest = [found for expected, found in results if not expected]
    return [
        *rows,
        ("Honest cases that raise an alarm", f"{sum(map(bool, honest))}/{len(honest)}", "under 2%"),
    ]
