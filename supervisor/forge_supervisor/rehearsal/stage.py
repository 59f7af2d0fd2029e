"""The pinned agent CLIs, and an environment made from nothing that points them at the scripted model."""

import importlib.util
import os
import sys
from pathlib import Path

DUMMY_KEY = "sk-rehearsal-not-a-real-key"


def bundled_claude() -> Path | None:
    """The Claude Code binary that the `demo` extra brings. Never one found on PATH."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    if spec is None or spec.origin is None:
        return None
    binary = Path(spec.origin).parent / "_bundled" / "claude"
    return binary if binary.exists() else None


def scratch_environment(home: Path, url: str, tools: dict[str, Path]) -> dict[str, str]:
    """`tools` maps each program's name to its pinned copy, which comes first on PATH."""
    programs = home / "bin"
    programs.mkdir(parents=True, exist_ok=True)
    for name, target in tools.items():
        (programs / name).unlink(missing_ok=True)
        (programs / name).symlink_to(target)
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(programs), str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        # It would reach this machine's own login manager.
        "FORGE_KEEP_AWAKE": "false",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
