"""200 SIGKILLs at seeded random moments, and 1,000 sessions in one process."""

import random
import time

import psutil

from benchmarks.common import plan_of, sandbox
from tests.support import WORK, eventually, kill_with_children

KILLS, SESSIONS = 200, 1000


def kills():
    dice = random.Random(1)
    with sandbox() as box:
        agent = f'{WORK}; echo "$FORGE_TASK_ID $FORGE_SESSION_ID" >> "$OUT/wrote"'
        box.setup(plan_of(600), agent, verify=["true"], attempts=1).hook("pre-commit", "true")
        box.write("mine", "mine\n")
        log = box.state / "logs/forge.jsonl"
        for _ in range(KILLS):
            size = log.stat().st_size if log.exists() else 0
            process = box.start("run")
            # From its first log line, so that kills fall in recovery and work, not in Python's start.
            eventually(lambda size=size: log.exists() and log.stat().st_size != size)
            time.sleep(dice.uniform(0, 1.5))
            assert process.poll() is None, process.communicate()
            kill_with_children(process) if dice.random() < 0.5 else process.kill()
            box.finish(process, None)
        box.forge("run", "--max-tasks", "1")
        ticked = [task["id"] for task in box.json("tasks") if task["state"] == "done"]
        committed = box.git("log", "--reverse", "--format=%(trailers:key=Forge-Task,valueonly)").split()
        wrote = [line.split() for line in (box.outside / "wrote").read_text().splitlines()]
        lost = sum(session not in box.read(f"task-{task}.txt").split() for task, session in wrote)
        clean = box.status() == "?? mine" and committed == ticked
        doubled = len(committed) - len(set(committed))
        return f"{len(ticked)} tasks: {lost} lost, {doubled} doubled, ticks {'=' if clean else '!='} commits"


def sessions():
    with sandbox() as box, (box.outside / "log").open("w") as log:
        process = box.setup(plan_of(SESSIONS), WORK).start("run", stderr=log)
        watched, samples = psutil.Process(process.pid), []
        for task in (100, SESSIONS - 20):
            eventually((box.root / f"task-T{task:04}.txt").exists, seconds=900)
            # The lowest of a few looks, since a running child holds descriptors for a moment.
            looks = [(time.sleep(0.005), watched.num_fds())[1] for _ in range(60)]
            samples.append((watched.memory_info().rss / 1e6, min(looks)))
        box.finish(process)
        return "{:.0f} MB and {} descriptors, then {:.0f} MB and {}".format(*samples[0], *samples[1])


def measure():
    return [
        (f"{KILLS} random kills", kills(), "nothing lost or doubled"),
        (f"{SESSIONS:,} sessions: at the 100th and the 980th", sessions(), "flat"),
    ]
