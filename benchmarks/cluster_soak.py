"""100 SIGKILLs of workers, the supervisor and the Temporal server, at seeded random moments."""

import collections
import random
import time

import psutil

from benchmarks.cluster import AGENT, TASKS, cluster
from tests.support import alive

KILLS = 100


def one_plan(dice, kills, found):
    agent = f'echo $$ >> "$OUT/agents"; {AGENT}; echo "$FORGE_TASK_ID" >> "$OUT/finished"'
    with cluster(4, agent) as (box, rig), (box.outside / "log").open("w") as log:
        start = lambda: rig.start("--jobs", "16", stderr=log)  # noqa: E731
        process = start()
        while kills.total() < KILLS:
            time.sleep(dice.uniform(1, 8))
            if process.poll() is not None:
                break
            victim = dice.choice(["worker", "worker", "supervisor", "server"])
            kills[victim] += 1
            if victim == "worker":
                worker = dice.choice(list(rig.workers.values()))
                assert worker.process.poll() is None, worker.said
                worker.kill()
                worker.start()
            elif victim == "supervisor":
                process.kill()
                box.finish(process, None)
                process = start()
            else:
                rig.temporal.kill()
                time.sleep(dice.uniform(0, 8))
                rig.temporal.start()
        process.wait(900)
        assert process.returncode == 0, (box.outside / "log").read_text()[-5000:]
        box.finish(process)
        committed = box.git("log", "--format=%(trailers:key=Forge-Task,valueonly)").split()
        ticked = {task["id"] for task in box.json("tasks") if task["state"] == "done"}
        whole = {task for task in ticked & set(committed) if box.git("ls-tree", "HEAD", f"task-{task}.txt")}
        agents = [
            psutil.Process(pid)
            for pid in map(int, (box.outside / "agents").read_text().split())
            if psutil.pid_exists(pid)
        ]
        found.update(
            tasks=TASKS,
            lost=TASKS - len(whole),
            doubled=len(committed) - len(set(committed)),
            attempts=len(box.events("attempt_failed")),
            repeated=len((box.outside / "finished").read_text().split()) - TASKS,
            refs=len(rig.refs()),
            agents=sum(alive(each) and str(box.outside) in " ".join(each.cmdline()) for each in agents),
        )


def measure():
    dice, kills, found = random.Random(1), collections.Counter(), collections.Counter()
    while kills.total() < KILLS:
        one_plan(dice, kills, found)
    said = (
        "{tasks} tasks: {lost} lost, {doubled} doubled, {attempts} attempts spent, {repeated} finished sessions "
        "done again, {refs} refs and {agents} agents left"
    )
    victims = ", ".join(f"{count} of the {victim}" for victim, count in sorted(kills.items()))
    return [(f"{KILLS} random kills ({victims})", said.format_map(found), "nothing lost or doubled")]
