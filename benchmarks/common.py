"""What the benchmarks share. Each has a `measure()` that returns rows of (figure, measured, goal)."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from tests.support import Sandbox


@contextlib.contextmanager
def sandbox():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Sandbox(Path(folder).resolve())) as box:
        yield box


def plan_of(tasks, mark=""):
    return "".join(f"- [ ] T{number:04} {mark}Make part {number}\n" for number in range(1, tasks + 1))


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


BASH_LOOP = r"""
while task=$(grep -m1 '^- \[ \]' progress.md); do
    printf '# Task\n%s\n' "$task" | eval "$1" >/dev/null 2>&1
    awk '!done && sub(/^- \[ \]/, "- [x]") { done = 1 } 1' progress.md > ../next && cp ../next progress.md
    git add -A && git commit -qm "$task"
done
"""
STOCK_CLAUDE = "claude -p --allowedTools Bash,Read,Edit,Write --permission-mode dontAsk"


def bash_loop(box, agent=STOCK_CLAUDE):
    """The baseline: the agent as it comes, a tick whatever happened, and a commit."""
    subprocess.run(["bash", "-c", BASH_LOOP, "loop", agent], cwd=box.root, env=box.env, check=True)
