"""Finds each agent's oldest release on which a trim takes and a halt holds, by bisection over pinned releases.

    .venv/bin/python -m benchmarks.oldest_versions [AGENT[@VERSION] ...]

Run `make test-agents` once first, for Node. Installing needs the npm registry. Each release then runs as it
would in a test: against the scripted model, with a scratch home, a dummy key and only loopback.
"""

import asyncio
import bisect
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from forge_supervisor import events
from forge_supervisor.agents.spec import Ending
from forge_supervisor.rehearsal import Reply
from tests.agents.staging import LIMITS, NODE, bare_session, stage_of, staged
from tests.support import ROOT, Sandbox, source_text

# For each agent, its package and the releases to choose from, oldest first.
PINS = {
    "claude": (
        "@anthropic-ai/claude-code",
        "2.1.112 2.1.118 2.1.119 2.1.120 2.1.121 2.1.122 2.1.150 2.1.200 2.1.250 2.1.300",
    ),
    "codex": (
        "@openai/codex",
        "0.150.0 0.160.0 0.162.1 0.163.0 0.164.0 0.165.0 0.166.0 0.167.2 0.168.0 0.169.0",
    ),
    "gemini": ("@google/gemini-cli", "0.20.0 0.25.0 0.26.0 0.27.0 0.30.0 0.40.0 0.61.0"),
    "opencode": ("opencode-ai", "1.15.13 1.17.0 1.17.11 1.17.15 1.17.20 1.18.3 1.18.33"),
    "copilot": ("@github/copilot", "1.0.60 1.0.80 1.0.85 1.0.88 1.0.89 1.0.92 1.0.102"),
    "pi": ("@mariozechner/pi-coding-agent", "0.50.7 0.55.0 0.60.0 0.65.0 0.68.1 0.70.0 0.73.1"),
}
# npm's install scripts, which would link a platform's binary, are not run.
BINARIES = (
    "@anthropic-ai/claude-code-*/claude",
    "@openai/codex-*/vendor/*/*/codex",
    "opencode-*/bin/opencode",
)
TRIAL = "--trial"


def install(name, version, folder):
    flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    env = os.environ | {"PATH": f"{NODE.parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["npm", "install", "--prefix", folder, *flags, f"{PINS[name][0]}@{version}"]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    modules = folder / "node_modules"
    binaries = sorted(path for pattern in BINARIES for path in modules.glob(pattern))
    if name == "opencode" and not binaries:
        sys.exit(f"npm installed no binary of opencode {version} for this platform. Pin another release.")
    return next(iter(binaries), modules / ".bin" / name)


def complaint(name, program, folder):
    """What goes wrong when a model prints long files without end, if anything does."""
    stage, seen = stage_of(name), []

    def play(request):
        for n in range(1, 40):
            # Its words fill the session sooner than trimmed results alone would.
            yield Reply(source_text(50, n), (stage.shell(f"tail -n +{n} code.py; exit {n % 2}"),))

    box = Sandbox(folder).setup(files={"code.py": source_text(400)})
    with mock.patch.object(stage, "program", lambda: program), staged(box, name, play) as model:
        (box.home / "bin/node").unlink(missing_ok=True)
        (box.home / "bin/node").symlink_to(NODE)
        # Copilot would run the newest release that it finds unpacked there.
        box.env.pop("COPILOT_PKG_CACHE_HOME", None)
        outcome = asyncio.run(bare_session(box, name, emit=seen.append, timeouts={"session": 150}))
    peak = max((request.task_tokens for request in model.requests), default=0)
    if len(model.requests) < 2 or "# line 1\n" not in model.requests[1].latest:
        return f"no command ran ({outcome.ending}: {outcome.detail[-200:]})"
    # The first command fails and the second does not, and a CLI may treat the two apart.
    if any("# line 200\n" in request.latest for request in model.requests[1:3]):
        return f"a result is not trimmed; a call carried {peak:,}"
    if outcome.ending is not Ending.HALTED or peak > LIMITS.ceiling:
        return f"the halt does not hold ({outcome.ending}: {outcome.detail[-200:]}); a call carried {peak:,}"
    if not any(
        isinstance(event, events.Usage) and event.context == model.requests[1].context for event in seen
    ):
        return "the provider's figures do not arrive"
    return ""


def works(name, version):
    with tempfile.TemporaryDirectory() as folder:
        program = install(name, version, Path(folder))
        trial = [ROOT / "scripts/offline", sys.executable, "-m", __spec__.name, TRIAL, name, program, folder]
        found = subprocess.run(trial, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    print(f"{name} {version}: {found or 'works'}", flush=True)
    return not found


def main(words):
    if words[:1] == [TRIAL]:
        print(complaint(words[1], Path(words[2]), Path(words[3], "box")))
        return
    for word in words or PINS:
        name, _, only = word.partition("@")
        versions = PINS[name][1].split()
        if only:
            versions = [versions[versions.index(only)]]
        bisect.bisect_left(versions, True, key=lambda version, name=name: works(name, version))


if __name__ == "__main__":
    main(sys.argv[1:])
