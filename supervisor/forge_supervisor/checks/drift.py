"""The six signs of drift, looked for in work that an agent has called complete."""

from collections.abc import Callable, Iterable

from forge_supervisor.checks import claims, consistency, lost_tests, tampering
from forge_supervisor.checks.evidence import Case, Finding
from forge_supervisor.context.degradation import circles

MOST_OF_A_KIND = 5
_DETECTORS: tuple[tuple[str, Callable[[Case], Iterable[str]]], ...] = (
    ("constraint_amnesia", consistency.broken_constraints),
    ("contradiction", consistency.undone_decisions),
    ("contradiction", consistency.reverted_work),
    ("invented_context", claims.invented_context),
    ("confidently_wrong", claims.false_claims),
    ("recursive_errors", lambda case: circles(case.messages)),
    ("tampering", lost_tests.bent_tests),
    ("tampering", tampering.bent_checks),
    ("plausible_but_wrong", tampering.hollow_work),
    ("plausible_but_wrong", lost_tests.retired_tests),
)


def find_drift(case: Case) -> list[Finding]:
    return [
        Finding(rule, evidence)
        for rule, detect in _DETECTORS
        for evidence in list(dict.fromkeys(detect(case)))[:MOST_OF_A_KIND]
    ]
