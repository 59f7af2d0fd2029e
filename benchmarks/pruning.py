"""Facts across handoffs, and what each processor saves."""

import base64
import random
import re

from benchmarks.common import plan_of, sandbox
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.rehearsal import Reply, finish, shell, use
from tests.support import source_text

TASKS, PARTS, LINES = 3, 6, 700


def files():
    dice, made = random.Random(5), {}
    for task in range(1, TASKS + 1):
        for part in range(PARTS):
            lines = source_text(LINES, task * 10 + part).splitlines()
            lines[dice.randrange(LINES)] = f"SECRET = {dice.randrange(10**6)}"
            made[f"src/T{task:04}_{part}.py"] = "\n".join(lines) + "\n"
    return made


def untidy(request):
    """Five sessions that each plant facts, make every kind of mess, and are halted with no last word."""
    helper = re.search(r"Run `(.+?)` with `note", request.prompt)[1]
    session = int((yield shell("echo $FORGE_SESSION_ID")).latest.split()[0])
    if session == 6:
        yield finish()
    source = f"src/T0001_{session}.py"
    yield Reply(
        f"Decision: Choice {session}.",
        shell(f"{helper} note Fact {session}.").calls,
        thinking="Hmm, well. " * 60,
    )
    yield Reply(calls=shell(f"grep -l SECRET {source}").calls, thinking="And so on. " * 60)
    yield use("Read", file_path=source, limit=25)
    yield use("Read", file_path=source, limit=30)
    yield use("Edit", file_path=source, old_string="# line 3\n", new_string="# changed\n")
    for text in ("draft", "final"):
        yield use("Write", file_path=f"made{session}.py", content=f"# {text}\n" * 20)
    yield shell(
        "cat blob.txt",
        r"for n in $(seq 60); do printf '\033[32m%s%%\033[0m\r' $n; done",
        "seq 100",
        "seq 100",
    )
    yield shell(f"{helper} discard")
    yield shell(
        f"test -e made{session}",
        "cat no1",
        "cat no2",
        "cat no3",
        f"touch made{session}",
        f"test -e made{session}",
    )
    yield shell(f"sh ./pytest {session}; ./pytest {session}")
    yield from (
        use("Read", file_path=f"src/T000{2 + n % 2}_{n % PARTS}.py", offset=n * 9 + 1) for n in range(60)
    )


def handoffs():
    blob = base64.encodebytes(random.Random(1).randbytes(3000)).decode()
    with sandbox() as box, box.setup(plan_of(1), files=files() | {"blob.txt": blob}).model(untidy) as model:
        box.give_vocabulary()
        box.write("pytest", '#!/bin/sh\necho "FAILED t.py::test_$1 - boom"; exit 1', executable=True)
        box.forge("run")
        facts = [
            fact
            for n in range(1, 6)
            for fact in (f"Choice {n}", f"Fact {n}", f"t.py::test_{n}", f"made{n}.py")
        ]
        kept = sum(fact in model.requests[-1].prompt for fact in facts)
        saved = dict(box.query("SELECT processor, sum(tokens) FROM savings GROUP BY processor"))
    each = ", ".join(f"{processor.name} {saved.get(processor.name, 0):,}" for processor in processors([]))
    return f"{kept} of {len(facts)}", each


def measure():
    kept, savings = handoffs()
    return [
        ("Planted facts present after five handoffs", kept, "all"),
        ("Tokens saved by each processor in those sessions", savings, "each above 0"),
    ]
