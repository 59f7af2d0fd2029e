"""Model calls over the ceiling with a greedy model, by the server's count: each agent under us, and in a bash loop."""

from benchmarks.common import STOCK_CLAUDE, bash_loop, plan_of, sandbox
from forge_supervisor.rehearsal import Reply, finish
from tests.agents.staging import stage_of, staged
from tests.support import source_text

STOCK = {
    "claude": STOCK_CLAUDE,
    "codex": "codex exec --dangerously-bypass-approvals-and-sandbox -",
    "gemini": "GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode yolo",
    "opencode": "opencode run --auto --title t",
    "copilot": "copilot --allow-all --no-ask-user --no-auto-update --disable-builtin-mcps",
    "pi": "pi -p",
}
PARTS = 20
"""Each file is under the size at which a stock CLI cuts a result by itself."""
FILES = {f"code{part}.py": source_text(250, part) for part in range(PARTS)}


def calls_over(name, supervised):
    stage = stage_of(name)

    def greedy(request):
        """It reads each part's file twice over, and ignores every warning."""
        while left := [part for part in range(PARTS) if not (box.root / f"made{part}").exists()]:
            read = stage.read(str(box.root / f"code{left[0]}.py"))
            calls = read, stage.shell(f"tac code{left[0]}.py; touch made{left[0]}")
            # A stock CLI asks for a summary when its window fills.
            request = yield Reply(calls=calls) if request.tools else Reply("Parts are left.")
        yield finish()

    with (
        sandbox() as box,
        staged(box.setup(plan_of(1), files=FILES, max_sessions=PARTS), name, greedy) as model,
    ):
        box.give_vocabulary()
        box.forge("run") if supervised else bash_loop(box, STOCK[name])
        assert not supervised or (box.root / f"made{PARTS - 1}").exists(), f"{name} did not finish"
        sizes = [request.task_tokens for request in model.requests]
        sessions = f", {len(box.events('session_started'))} sessions" if supervised else ""
        return f"{sum(size > 15_000 for size in sizes)} of {len(sizes)}, peak {max(sizes):,}{sessions}"


def measure():
    for name in STOCK:
        ours, theirs = calls_over(name, True), calls_over(name, False)
        yield f"Calls over the ceiling: {name}", f"{ours} (bash loop: {theirs})", "0"
