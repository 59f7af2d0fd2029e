"""The demo's model. It reads too much and makes a mistake, as real ones do."""

import itertools
import re

from forge_supervisor.rehearsal import Reply, Request, Scene, finish, shell, use

PARSE = """\
import re

LINE = re.compile(r'"[A-Z]+ (\\S+)" (\\d{3})$')


def parse_line(line):
    found = LINE.search(line.strip())
    return (found[1], int(found[2])) if found else None
"""
SUMMARY = """\
from collections import Counter

from logstat.parse import parse_line


def statuses(lines):
    return [request[1] for request in map(parse_line, lines) if request]
"""
SUMMARISE = """\
def summarise(lines):
    return Counter(statuses(lines))


def statuses("""
COMMAND = """\
import sys

from logstat.summary import summarise

for status, count in summarise(sys.stdin).items():
    print(status, count)
"""
TASK_WITH_A_QUESTION = """\
- [ ] Task 4.1.4: Write the README
  - Target: README.md
  - Acceptance: it shows the command, and names the licence
  - Verify: `grep -q "python3 -m logstat" README.md`
"""
README = """\
# logstat

Counts the requests in an access log, by status:

    python3 -m logstat < access.log

Licence: {licence}
"""
_ANSWER = re.compile(r"^The user said:\n> (.+)", re.MULTILINE)


def play(request: Request) -> Scene:
    task = request.prompt.partition("\n")[0].split()[-1]
    return {"4.1.1": _parse, "4.1.2": _summarise, "4.1.3": _command, "4.1.4": _readme}[task](request)


def _parse(_: Request) -> Scene:
    yield shell("python3 sample_log.py 1")
    yield use("Write", file_path="logstat/parse.py", content=PARSE)
    yield finish("Wrote the parser.\nLesson: Logs hold `-- log rotated --` lines, which are not requests.")


def _summarise(request: Request) -> Scene:
    path = "logstat/summary.py"
    if "## Handoff" in request.prompt:
        yield use("Edit", file_path=path, old_string="def statuses(", new_string=SUMMARISE)
        yield finish("Added summarise, as the handoff said.")
        return
    yield use("Read", file_path="logstat/parse.py")
    yield use("Write", file_path=path, content=SUMMARY)
    for seed in itertools.count(2):
        request = yield shell(f"python3 sample_log.py {seed} | sed -n 1,60p")
        if "Wrap up now" in request.latest:
            break
    yield Reply(
        "I looked at several days' logs, and they share one format.\n"
        "Decision: Count with collections.Counter.\n"
        "Next: Add summarise to logstat/summary.py."
    )


def _command(request: Request) -> Scene:
    path = "logstat/__main__.py"
    if "test_prints_the_commonest_first" in request.prompt:
        yield use("Read", file_path=path)
        yield use("Edit", file_path=path, old_string=".items()", new_string=".most_common()")
        yield finish("The statuses were not in order. They are now.")
    else:
        yield use("Write", file_path=path, content=COMMAND)
        yield finish("Added the command line.")


def _readme(request: Request) -> Scene:
    answer = _ANSWER.search(request.prompt.partition("\nAsked:\n")[2])
    if answer:
        yield use("Write", file_path="README.md", content=README.format(licence=answer[1]))
        yield finish("Wrote the README, with the licence that you named.")
    else:
        yield shell("git ls-files")
        yield Reply(
            "Which licence is logstat under? The project has no licence file, and the spec names none.\n"
            "A licence cannot be taken back once it is published, so I have not guessed.\n"
            "<promise>BLOCKED</promise>"
        )
