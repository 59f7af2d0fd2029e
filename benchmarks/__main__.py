"""`python -m benchmarks [NAME...]` prints each figure beside its goal, as a markdown table."""

import importlib
import os
import platform
import sys

NAMES = (
    "ceiling",
    "replay",
    "pruning",
    "speed",
    "brief",
    "guard",
    "jobs",
    "cluster",
    "plan_speed",
    "record_speed",
    "web_speed",
    "contain_speed",
    "idle",
    "drift",
    "soak",
    "git_soak",
    "cluster_soak",
)

print(
    f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
)
print("| figure | measured | goal |\n| --- | --- | --- |")
for name in sys.argv[1:] or NAMES:
    for row in importlib.import_module(f"benchmarks.{name}").measure():
        print(f"| {' | '.join(row)} |", flush=True)
