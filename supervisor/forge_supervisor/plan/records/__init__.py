"""Plans that are lists of records, in JSON, JSON Lines or YAML."""

from forge_supervisor.plan.records.reader import read
from forge_supervisor.plan.source import Source

__all__ = ["SUFFIXES", "claims", "read"]

SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


def claims(source: Source) -> bool:
    """Whether the file is data rather than markdown, by its name or its first line."""
    first = next(filter(None, map(str.strip, source.lines)), "")
    return source.path.suffix.lower() in SUFFIXES or first == "{" or first.startswith('{"')
