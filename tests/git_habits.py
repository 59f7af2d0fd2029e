"""A dirty checkout, and an agent with ordinary git habits. The property test and the soak share them."""

import re
from pathlib import Path

from tests.support import DONE

HABITS = (
    "git checkout .",
    "git checkout HEAD -- .",
    "git checkout -f",
    "git reset",
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git clean -fd",
    "git clean -fdx",
    "git stash",
    "git stash -u",
    "git stash pop",
    "git stash drop",
    "git add -A",
    "git add -A; git commit -m wip",
    "git commit -a --amend -m wip",
    "git switch -c side-$FORGE_SESSION_ID",
    "git switch other",
    "git switch -f main",
    "git init made-$FORGE_SESSION_ID; echo x > made-$FORGE_SESSION_ID/file",
    "echo task-$FORGE_SESSION_ID >> edited",
)
LINES = "".join(f"line {n}\n" for n in range(12))
PLAN = "".join(f"- [ ] Task {n}: Do part {n}\n" for n in range(1, 4))


def agent(seed, also=()):
    """Four habits a session, drawn by the seed and the session's number."""
    cases = "\n".join(f"{n}) {habit} ;;" for n, habit in enumerate((*HABITS, *also)))
    return f"""RANDOM=$(({seed} * 100 + FORGE_SESSION_ID))
for _ in 1 2 3 4; do case $((RANDOM % {len(HABITS) + len(also)})) in
{cases}
esac >/dev/null 2>&1; done
echo $FORGE_SESSION_ID >> task-$FORGE_TASK_ID.txt; {DONE}"""


def dirty_checkout(box, script, **config):
    """Each piece of the user's work holds a word of its own."""
    files = dict.fromkeys(("edited", "staged", "stashed"), LINES) | {".gitignore": ".env\n"}
    box.setup(PLAN, script, files, verify=["true"], **config)
    box.git("switch", "-qc", "other")
    box.write("on-branch", "MINE-BRANCH\n")
    box.commit("On another branch")
    box.git("switch", "-q", "main")
    box.write("committed", "MINE-COMMITTED\n")
    box.commit("Not pushed")
    box.write("stashed", LINES.replace("line 5", "MINE-STASHED"))
    box.git("stash", "-q")
    box.write("staged", LINES.replace("line 1\n", "MINE-STAGED\n"))
    box.git("add", "staged")
    box.write("staged", LINES.replace("line 1\n", "MINE-RESTAGED\n"))
    box.write("edited", LINES.replace("line 1\n", "MINE-EDITED\n"))
    box.write("notes/untracked", "MINE-UNTRACKED\n")
    box.write(".env", "MINE-IGNORED\n")
    box.write("progress.md", PLAN + "- [ ] Task 4: MINE-TYPED\n")


def lost(box):
    """The pieces that are neither in their place, nor in a ref or a file that the log names."""
    said = " ".join(str(value) for event in box.events() for value in event.values())

    def file(name):
        return (box.root / name).read_text() if (box.root / name).is_file() else ""

    def git(*args):
        return box.git(*args, check=False)

    places = {
        "MINE-BRANCH": git("log", "-p", "other"),
        "MINE-COMMITTED": git("log", "-p", "main"),
        "MINE-STASHED": git("stash", "list", "-p"),
        "MINE-STAGED": git("show", ":staged"),
        "MINE-RESTAGED": file("staged"),
        "MINE-EDITED": file("edited"),
        "MINE-UNTRACKED": file("notes/untracked"),
        "MINE-IGNORED": file(".env"),
        "MINE-TYPED": file("progress.md"),
    }
    named = [git("log", "-p", "-m", ref) for ref in set(re.findall(r"refs/forge/rescued/\w+", said))]
    for path in map(Path, set(re.findall(rf"{re.escape(str(box.state))}/(?:kept|plans)/[\w/.-]*\w", said))):
        named += [each.read_text(errors="replace") for each in (path, *path.rglob("*")) if each.is_file()]
    return [word for word, place in places.items() if word not in place and word not in "".join(named)]
