"""Turning the bytes that a terminal sends into keys."""

import codecs
import re
from dataclasses import dataclass

MARK_PASTES, STOP_MARKING_PASTES = "\x1b[?2004h", "\x1b[?2004l"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[A-Z]|\r\n|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*|O)?")
_SEQUENCES = {
    "enter": ("\r", "\n", "\r\n"),
    "escape": ("\x1b",),
    "tab": ("\t",),
    "backspace": ("\x7f", "\b"),
    "delete": ("\x1b[3~",),
    "up": ("\x1b[A", "\x1bOA"),
    "down": ("\x1b[B", "\x1bOB"),
    "right": ("\x1b[C", "\x1bOC"),
    "left": ("\x1b[D", "\x1bOD"),
    "home": ("\x1b[H", "\x1bOH", "\x1b[1~", "\x01"),
    "end": ("\x1b[F", "\x1bOF", "\x1b[4~", "\x05"),
    "erase line": ("\x15",),
    "erase word": ("\x17",),
}
_NAMES = {sequence: name for name, sequences in _SEQUENCES.items() for sequence in sequences}


@dataclass(frozen=True)
class Key:
    name: str
    """The character itself, `paste`, or a name such as `enter`."""
    text: str = ""
    """What it adds to a line."""


class KeyDecoder:
    """A character, a sequence or a paste may be split between reads."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._held = ""

    def feed(self, data: bytes) -> list[Key]:
        """No data means that a moment has passed, which is all that tells Escape from a sequence's start."""
        self._held += self._decode(data)
        keys = []
        while found := _KEY.match(self._held):
            if found[0] == _PASTE_START:
                pasted, ended, rest = self._held[found.end() :].partition(_PASTE_END)
                if not ended:
                    break
                keys.append(Key("paste", re.sub(r"\r\n?", "\n", pasted)))
                self._held = rest
            elif data and _UNFINISHED.fullmatch(self._held):
                break
            else:
                keys.append(_key(found[0]))
                self._held = self._held[found.end() :]
        return keys


def _key(sequence: str) -> Key:
    if sequence in _NAMES:
        return Key(_NAMES[sequence])
    return Key(sequence, sequence if len(sequence) == 1 else "")
