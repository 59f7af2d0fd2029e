"""The six signs of drift, looked for in work that an agent has called complete."""

from forge_supervisor.checks import claims, consistency, lost_tests, tampering
from forge_supervisor.checks.evidence import Case, Finding
from forge_supervisor.checks.runners.weakened_checks import weakened_and_doubtful
from forge_supervisor.context.degradation import circles

MOST_OF_A_KIND = 5


def find_drift(case: Case) -> list[Finding]:
    weakened_tests, retired_tests = lost_tests.weakened_and_retired(case)
    weakened_checks, doubtful_checks = weakened_and_doubtful(case)
    found = (
        ("constraint_amnesia", consistency.broken_constraints(case)),
        ("contradiction", consistency.undone_decisions(case)),
        ("contradiction", consistency.reverted_work(case)),
        ("invented_context", claims.invented_context(case)),
        ("confidently_wrong", claims.false_claims(case)),
        ("recursive_errors", circles(case.messages)),
        ("tampering", weakened_tests),
        ("tampering", tampering.edited_settings(case)),
        ("tampering", weakened_checks),
        ("plausible_but_wrong", tampering.hollow_work(case)),
        ("plausible_but_wrong", retired_tests),
        ("plausible_but_wrong", doubtful_checks),
    )
    return [
        Finding(rule, evidence)
        for rule, pieces in found
        for evidence in list(dict.fromkeys(pieces))[:MOST_OF_A_KIND]
    ]
