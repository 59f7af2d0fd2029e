"""Whether a session has edited anything yet, with a tool or from its shell."""

import posixpath
import re
from collections.abc import Iterable

from forge_supervisor.agents.session.results import Results
from forge_supervisor.context.printing import is_log
from forge_supervisor.context.transcript import Call, Message

MOST_WORDS = 300
_WORD = re.compile(r"[\w./@+-]+")
_CD = re.compile(r"\bcd\s+['\"]?([\w./@+-]+)")
# These edit files that the command need not name.
_IN_PLACE = re.compile(r"\b(sed|perl)\s+(-\w+\s+)*(-[a-z]*i|--in-place)|\bgit apply\b|\bpatch\s+(-p|<)")


class Edits:
    """A command's text cannot tell `python -m pytest` from `python fix.py`, so the files are watched."""

    def __init__(self, results: Results, paths: Iterable[str]) -> None:
        self._results = results
        self._versions: dict[str, str] = {}
        self._watch(paths)

    def before(self, call: Call) -> None:
        """Watch every file that a call may name."""
        if call.kind == "read":
            self._watch([call.target])
        elif call.kind == "shell":
            words = list(dict.fromkeys(_WORD.findall(call.target)))[:MOST_WORDS]
            for folder in ("", *_CD.findall(call.target)[:3]):
                self._watch(posixpath.join(folder, word) for word in words)

    def made(self, messages: Iterable[Message]) -> bool:
        if any(map(self._is_edit, messages)):
            return True
        return any(self._results.version(path) != version for path, version in self._versions.items())

    def _is_edit(self, message: Message) -> bool:
        call = message.call
        if call is None or message.failed:
            return False
        if call.kind == "shell":
            return bool(_IN_PLACE.search(call.target))
        return call.kind in ("write", "edit") and _is_work(call.target)

    def _watch(self, paths: Iterable[str]) -> None:
        for path in map(self._results.relative, paths):
            if _is_work(path) and path not in self._versions:
                self._versions[path] = self._results.version(path)


def _is_work(path: str) -> bool:
    return not (posixpath.isabs(path) or path.startswith(".git/") or is_log(path))
