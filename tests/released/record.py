"""Records the state that a release leaves: `python -m tests.released.record SOURCE FOLDER`.

SOURCE is the `supervisor` folder of that release. Record a release once, and never again.
"""

import shutil
import sys
import tarfile
from pathlib import Path

from tests.support import DONE, TWO_TASKS, WORK, Sandbox, alive, eventually

RECORDED_IN = Path("/tmp/recorded")
PLAN = TWO_TASKS + "- [ ] Task 3: Make the last thing\n"
HANG = '[ "$FORGE_TASK_ID" != 2 ] || { echo $$ > "$OUT/hung"; sleep 600; }'
HALF = "[ $FORGE_TASK_ID != 2 ] || { echo half > half; echo 'Decision: Use cents.'; }"
TICKS = r"sed -i 's/\[ \] Task 2/[x] Task 2/' progress.md"
ASKS = f"{HALF}; [ $FORGE_TASK_ID = 1 ] || {{ echo 'Which port?'; echo '<promise>BLOCKED</promise>'; exit; }}; {WORK}"

# In each, task 1 is done and task 2 has written `half`. Name: the agent, the flags, and the hook that hangs.
CASES = {
    "blocked": (ASKS, [], None),
    "shelved": (ASKS, ["--keep-going"], None),
    "working": (f"{HALF}; [ $FORGE_TASK_ID = 1 ] || {TICKS}; {HANG}; {WORK}", [], None),
    "checking": (f"{HALF}; {WORK}", ["--verify", HANG], None),
    "handing-off": (f"{HALF}; touch task-$FORGE_TASK_ID.txt; [ $FORGE_TASK_ID = 2 ] || {DONE}", [], None),
    "landing": (f"{HALF}; {WORK}", [], "pre-commit"),
    "committed": (f"{HALF}; {WORK}", [], "post-commit"),
    "worktree-working": (f"{HALF}; {HANG}; {WORK}", ["--worktree"], None),
    "worktree-landing": (f"{HALF}; {WORK}", ["--worktree"], "pre-commit"),
}


def record(source, name, folder):
    agent, flags, hook = CASES[name]
    box = Sandbox(RECORDED_IN).setup(PLAN)
    box.env |= {"PYTHONPATH": source, "FORGE_HANDOFF_BEFORE": HANG}
    box.write("mine", "mine\n")
    shutil.rmtree(box.root / ".git/hooks")
    if hook:
        box.hook(hook, HANG)
    supervisor = box.start("run", "--agent-command", box.agent(agent), *flags)
    if agent != ASKS:
        hung = box.process_in("hung")
        supervisor.kill()
        eventually(lambda: not alive(hung))
    box.finish(supervisor, None)
    shutil.rmtree(box.root / ".git/hooks", ignore_errors=True)
    with tarfile.open(folder / f"{name}.tar.xz", "w:xz") as archive:
        archive.add(box.root, "project")
        for worktree in box.home.glob(".cache/forge-supervisor/worktrees/*/*"):
            archive.add(worktree, worktree.relative_to(RECORDED_IN))
    shutil.rmtree(RECORDED_IN)


if __name__ == "__main__":
    for case in CASES:
        record(sys.argv[1], case, Path(sys.argv[2]))
