"""What the project's checks failed on before the run, and which of that a task may leave."""

import re
from collections.abc import Collection, Mapping, Sequence

from forge_supervisor.checks import CheckResult
from forge_supervisor.config import Settings
from forge_supervisor.plan import Task
from forge_supervisor.store import Ledger
from forge_supervisor.task import OldFailure, digest
from forge_supervisor.work.failing_tests import failing_tests

TESTS = "failing_at_start"
"""By failing check, its failing tests. The list is empty where they cannot be told apart."""
OUTPUTS = "outputs_at_start"
"""By check that was tried, a digest of how it ended."""
ADVICE = {
    OldFailure.TESTS: (
        "These tests failed before the run too. Mend them, or pass --allow-failing to let them go on failing."
    ),
    OldFailure.WHOLE_CHECK: (
        "It failed in the same way before the run. Mend it or take it out: --allow-failing cannot excuse it, "
        "since its output does not tell which tests failed."
    ),
}
_VARYING = re.compile(r"0x[0-9a-f]+|\d+|(?<![\w.])/\S+")


def _ending(result: CheckResult) -> str:
    """Without the times, addresses and folders that differ from one run to the next."""
    return digest((result.verdict, _VARYING.sub("", result.output).split()))


def was_tried(ledger: Ledger, command: str) -> bool:
    return command in ledger.fact(OUTPUTS, {})


def note(ledger: Ledger, results: Sequence[CheckResult], kept: Collection[str]) -> None:
    """Start the record afresh, but for the `kept` checks."""
    tests = {command: names for command, names in ledger.fact(TESTS, {}).items() if command in kept}
    outputs = {command: ending for command, ending in ledger.fact(OUTPUTS, {}).items() if command in kept}
    for result in results:
        outputs[result.command] = _ending(result)
        if not result.passed:
            tests[result.command] = list(failing_tests(result) or ())
    with ledger.db.transaction():
        ledger.set_fact(TESTS, tests)
        ledger.set_fact(OUTPUTS, outputs)


def keep_only(ledger: Ledger, still_failing: Mapping[str, Sequence[str]]) -> None:
    """A task has landed. What passed on its work may not fail again."""
    before = ledger.fact(TESTS, {})
    after = {
        command: [name for name in names if name in still_failing[command]]
        for command, names in before.items()
        if command in still_failing
    }
    if after != before:
        ledger.set_fact(TESTS, after)


def is_named(test: str, text: str) -> bool:
    """By its own name, its class or its file. `file::other_test` names only that other test."""
    plain = re.sub(r"\[.*\]$| [(\[].*[)\]]$", "", test)
    *owners, own = re.split(r"::| [›>] ", plain)
    if not owners and " " not in own:
        *owners, own = own.split(".")
    names = [own]
    if own.startswith("Test"):
        names.append(own.partition("/")[0])
    for owner in owners:
        name = owner.rpartition("/")[2]
        names += [each for each in (name, name.rpartition(".")[0]) if re.search(r"(?i)test|spec", each)]
    return any(
        re.search(rf"(?<!\w){re.escape(name)}(?!\w|(?:\.\w+)?::)", text)
        for name in names
        if name.lower() not in ("", "test", "tests", "spec")
    )


def allowed(settings: Settings, ledger: Ledger, task: Task) -> dict[str, tuple[str, ...]]:
    """By check, the tests that this task may leave failing."""
    if not settings.allow_failing:
        return {}
    text = "\n".join([*task.parents, task.block, task.section])
    spared = {
        command: tuple(name for name in names if not is_named(name, text))
        for command, names in ledger.fact(TESTS, {}).items()
    }
    return {command: names for command, names in spared.items() if names}


def recognise(settings: Settings, ledger: Ledger, result: CheckResult) -> OldFailure | None:
    """Whether this failure is from before the run, and so awaits every task."""
    before = ledger.fact(TESTS, {}).get(result.command)
    if before is None:
        return None
    now = failing_tests(result)
    if now is None:
        same = not before and _ending(result) == ledger.fact(OUTPUTS, {}).get(result.command)
        return OldFailure.WHOLE_CHECK if same else None
    # With the option, old tests fail only the task that names them.
    if settings.allow_failing or not set(now) <= set(before):
        return None
    return OldFailure.TESTS
