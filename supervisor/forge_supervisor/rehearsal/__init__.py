"""The scripted model server, for the demo, the tests and the benchmarks."""

from forge_supervisor.rehearsal.script import (
    COMPLETE,
    Call,
    Refusal,
    Reply,
    Request,
    Scene,
    Scenes,
    Script,
    finish,
    shell,
    use,
)
from forge_supervisor.rehearsal.server import ModelServer
from forge_supervisor.rehearsal.stage import DUMMY_KEY, bundled_claude, scratch_environment
from forge_supervisor.rehearsal.subscriptions import extra_usage

__all__ = [
    "COMPLETE",
    "DUMMY_KEY",
    "Call",
    "ModelServer",
    "Refusal",
    "Reply",
    "Request",
    "Scene",
    "Scenes",
    "Script",
    "bundled_claude",
    "extra_usage",
    "finish",
    "scratch_environment",
    "shell",
    "use",
]
