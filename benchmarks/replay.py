"""Recorded sessions, replayed through Claude Code under three ceilings and with none.

session_shapes.jsonl holds the sizes of real sessions. Each names the public GitHub repository that it came from.
"""

import json
from collections import Counter
from pathlib import Path

from benchmarks.common import bash_loop, plan_of, sandbox
from benchmarks.replay_model import DENSITY, PROGRAMS, Replay

CEILINGS = (15_000, 30_000, 60_000)
CACHE_READ, CACHE_WRITE, OUTPUT = 0.1, 1.25, 5
"""Prices, with an uncached input token as 1."""


def shapes():
    return list(map(json.loads, Path(__file__).with_name("session_shapes.jsonl").read_text().splitlines()))


def input_cost(requests):
    """A call reads from the cache what the last one carried. A later session shares only the agent's overhead."""
    cost, cached, overheads = 0, 0, {}
    for request in requests:
        if not request.turn:
            cached = overheads.get(request.tools, 0)
            overheads[request.tools] = request.context - request.task_tokens
        cached = min(cached, request.context)
        cost += cached * CACHE_READ + (request.context - cached) * CACHE_WRITE
        cached = request.context
    return cost


def run(shape, session=None):
    """One task under these `session` settings, or without them by the stock CLI."""
    replay = Replay(shape)
    with sandbox() as box:
        for number, output in enumerate(replay.outputs, 1):
            box.write(f"../outputs/{number}", output)
        for program in PROGRAMS.values():
            box.write(f"bin/{program}", '#!/bin/sh\ncat "$OUT/outputs/$1"\n', executable=True)
        box.setup(plan_of(1), files=replay.files, session=session or {})
        box.give_vocabulary()
        with box.model(replay.play, density=DENSITY) as model:
            box.forge("run", code=None) if session else bash_loop(box)
        ceiling = (session or {}).get("ceiling", float("inf"))
        return Counter(
            finished=int("[x]" in box.read() and replay.finished_in(box.root)),
            sessions=sum(not request.turn for request in model.requests),
            rereads=replay.rereads,
            over=sum(request.task_tokens > ceiling for request in model.requests),
            cost=input_cost(model.requests) + replay.output_tokens * OUTPUT,
        )


def total(session):
    return sum((run(shape, session) for shape in shapes()), Counter())


def measure():
    stock = total(None)
    unguarded = total({"guard": False})
    rows = {"stock CLI": stock, "guard off": unguarded}.items()
    guarded = ((f"{ceiling // 1000}K", total({"ceiling": ceiling})) for ceiling in CEILINGS)
    for name, sums in [*rows, *guarded]:
        figures = (
            f"{sums['finished']} of {len(shapes())} finished, {sums['sessions']} sessions, "
            f"{sums['rereads']} forced rereads, {sums['over']} calls over; "
            f"cost {sums['cost'] / stock['cost']:.2f} of the stock CLI's, "
            f"{sums['cost'] / unguarded['cost']:.2f} of that with the guard off"
        )
        yield f"Replayed sessions: {name}", figures, "all finished, at most 0.6" if name == "15K" else ""
