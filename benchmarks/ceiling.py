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
PARTS = 6
FILES = {f"code{part}.py": source_text(450, part) for part in range(PARTS)}


def calls_over(name, supervised):
    stage = stage_of(name)

    def greedy(request):
        """It reads each part's file twice over, and ignores every warning."""
        for part in range(PARTS):
            if not (box.root / f"made{part}").exists():
                yield Reply(
                    calls=(
                        stage.read(str(box.root / f"code{part}.py")),
                        stage.shell(f"tac code{part}.py; touch made{part}"),
                    )
                )
        yield finish()

    with sandbox() as box, staged(box.setup(plan_of(1), files=FILES), name, greedy) as model:
        box.give_vocabulary()
        box.forge("run") if supervised else bash_loop(box, STOCK[name])
        assert not supervised or (box.root / f"made{PARTS - 1}").exists(), f"{name} did not finish"
        return f"{sum(request.task_tokens > 15_000 for request in model.requests)} of {len(model.requests)}"


def measure():
    for name in STOCK:
        ours, theirs = calls_over(name, True), calls_over(name, False)
        yield f"Calls over the ceiling: {name}", f"{ours} (bash loop: {theirs})", "0"
