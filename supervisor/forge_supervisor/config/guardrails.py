"""Reading a FORGE project's token-guardrails-config.yaml as the lowest layer of settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forge_supervisor.config.sources import Given, Layer, read_yaml

NAME = "token-guardrails-config.yaml"
FOLDERS = (".forge", ".forge/config", ".", "config")

_KEYS = {
    "session.maxTokens": "session.ceiling",
    "session.warningThreshold": "session.warning",
    "session.criticalThreshold": "session.critical",
    "session.targetPerTask": "session.target",
    "contextRot.moderateDrift": "session.max_context",
    "enforcement.enforceSessionLimits": "session.guard",
    "progressTracking.updateAfterEachTask": "bookkeeping",
    "hallucinationDetection.enabled": "drift.enabled",
}
# True leaves these at their defaults.
_SWITCHES = {
    "enforcement.validateOutputQuality": "drift.plausible_but_wrong",
    "hallucinationDetection.checkConstraintConsistency": "drift.constraint_amnesia",
    "hallucinationDetection.validateFileReferences": "drift.confidently_wrong",
    "hallucinationDetection.detectRecursiveErrors": "drift.recursive_errors",
}
_ALWAYS_ON = {
    "enforcement.trackTokensPerCall",
    "enforcement.forceExitOnCritical",
    "progressTracking.trackTokensPerTask",
    "progressTracking.trackSessionCount",
}
_NO_EFFECT = {
    "session.peakPerformanceRange": "it describes a range and sets no limit",
    "contextRot.severeRot": "no context is let past moderateDrift",
    "contextRot.forbiddenZone": "no context is let past moderateDrift",
}


def read(root: Path) -> tuple[Layer, list[str]]:
    """The file's settings, and a note for each key that cannot take effect."""
    path = next((path for folder in FOLDERS if (path := root / folder / NAME).exists()), None)
    if path is None:
        return {}, []
    shown = str(path.relative_to(root))
    data = read_yaml(path, shown)
    layer: Layer = {}
    notes = []
    for key, value in _flatten(data.get("tokenGuardrails", data)):
        if key in _KEYS:
            layer[_KEYS[key]] = Given(value, f"{shown} ({key})")
        elif key in _SWITCHES:
            layer |= {} if value is True else {_SWITCHES[key]: Given(value, f"{shown} ({key})")}
        elif key not in _ALWAYS_ON or value is not True:
            why = "it cannot be turned off" if key in _ALWAYS_ON else _NO_EFFECT.get(key, "it is unknown")
            notes.append(f"{shown}: `{key}` has no effect, since {why}.")
    return layer, notes


def _flatten(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and len(path) < 2:
        for key, value in data.items():
            yield from _flatten(value, (*path, str(key)))
    elif data is not None:
        yield ".".join(path), data
