"""How long the guard takes to answer, through the real session machinery, with a stand-in for the agent.

The stand-in speaks Claude Code's protocol and times each hook from its own side of the pipe.
"""

import json
import sys

from benchmarks.common import percentile, plan_of, sandbox

STAND_IN = r"""
import json, os, random, sys, time
dice, times = random.Random(os.environ["FORGE_SESSION_ID"]), []
if "--version" in sys.argv: sys.exit(print("2.1.358"))
pause, calls = float(sys.argv[1]), int(sys.argv[2])
log = "".join(f"tests/test_{n}.py::test_case_{dice.random()} {'FAILED' if n % 400 == 0 else 'PASSED'}\n" for n in range(3000))
def send(event): sys.stdout.write(json.dumps(event) + "\n"); sys.stdout.flush()
def hook(name, **data):
    line = json.dumps({"type": "control_request", "request_id": "r", "request": {"input": {"hook_event_name": name, **data}}})
    began = time.perf_counter()
    sys.stdout.write(line + "\n"); sys.stdout.flush()
    answer = sys.stdin.readline()
    times.append((name, time.perf_counter() - began))
    return json.loads(answer)["response"]["response"]

sys.stdin.readline(); sys.stdin.readline()
time.sleep(pause * 4)
for n in range(calls):
    time.sleep(dice.uniform(0, 2 * pause))
    send({"type": "stream_event", "event": {"type": "message_start", "message": {"id": n, "usage": {"input_tokens": 4000}}}})
    call = {"tool_use_id": str(n), "tool_name": "Bash", "tool_input": {"command": f"make {n}"}}
    hook("PreToolUse", **call)
    shown = hook("PostToolUse", **call, tool_response={"stdout": log[n : n + dice.randrange(1000, 100_000)]})
    hook("PostToolBatch", tool_calls=[{**call, "tool_response": shown["hookSpecificOutput"]["updatedToolOutput"]["stdout"]}])
time.sleep(pause * 12)
json.dump([t for name, t in times if name == "PostToolUse"], open(f"{os.environ['OUT']}/times-{os.environ['FORGE_SESSION_ID']}", "w"))
open(os.environ["FORGE_TASK_ID"], "w").close()
send({"type": "result", "result": "<promise>TASK COMPLETE</promise>"})
"""


def latency(sessions, pause, calls, *arguments):
    with sandbox() as box:
        box.give_vocabulary()
        command = [sys.executable, "-S", str(box.write("../stand-in.py", STAND_IN)), str(pause), str(calls)]
        box.setup(plan_of(sessions, "[P] "), agents={"claude": {"command": command}}).forge("run", *arguments)
        times = [seconds for path in box.outside.glob("times-*") for seconds in json.loads(path.read_text())]
    return f"{percentile(times, 0.99) * 1000:.1f} ms (median {percentile(times, 0.5) * 1000:.1f})"


def measure():
    return [
        ("The guard's answer, results up to 100 KB, 99th percentile", latency(20, 0.005, 30), "under 10 ms"),
        ("The same with 32 sessions at once", latency(32, 1, 8, "--jobs", "32"), "under 50 ms"),
    ]
