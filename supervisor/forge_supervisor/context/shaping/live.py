"""The processors that act on a tool result before the model sees it."""

import re
import string
from dataclasses import replace

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.pipeline import Processor, Scope
from forge_supervisor.context.printing import is_log
from forge_supervisor.context.shaping.fitting import trim
from forge_supervisor.context.transcript import Message
from forge_supervisor.text import one_line, without_escapes

WORTH_A_POINTER = 200
BASE64_RUN = 60
_ALPHABET = (string.ascii_letters + string.digits + "+/=").encode()
# Searching a text's shape, one byte a character, is many times faster than searching the text.
_SHAPES = bytes(
    ord("b") if byte in _ALPHABET else byte if byte == ord("\n") else ord(".") for byte in range(256)
)
_BASE64 = re.compile(b"b" * BASE64_RUN + rb"b*(?:\nb{%d,})*" % BASE64_RUN)
_BAR = re.compile(r"[█▉▊▋▌━■#=]{4}|\|\s{4,}\||\d%\s*\(\d+/\d+\)")


def repeats(message: Message, scope: Scope) -> Message:
    """An output or an error that the model has had before."""
    same = next((m for m in scope.history if m.digest == message.digest and not m.repeat), None)
    if (
        message.first_line is not None
        or len(message.text) < WORTH_A_POINTER
        or same is None
        or same.call is None
    ):
        return message
    kept = f"; id {same.saved}" if same.saved else ""
    status = f"\n{message.text[-40:].rstrip().rpartition(chr(10))[2]}" if message.failed else ""
    pointer = f"[The same {'error' if message.failed else 'output'} as `{one_line(same.call.target, 80)}` above{kept}.]"
    return replace(message, text=pointer + status, repeat=True)


def rereads(message: Message, scope: Scope) -> Message:
    """Lines of an unchanged file that the model has seen, at either end of a read. The rest stays unbroken."""
    path = file_read(message)
    if path is None or message.first_line is None or len(message.text) < WORTH_A_POINTER:
        return message
    first = start = message.first_line
    last = end = first + message.line_count - 1
    for low, high in scope.coverage.spans(scope.relative(path), message.version):
        if low <= start <= high:
            start = high + 1
        if low <= end <= high:
            end = low - 1
    lines = message.text.split("\n")
    # With nothing new, one true line stands in, since an agent would call an empty result an empty file.
    shown = lines[start - first : end - first + 1] if start <= end else lines[:1]
    if len(message.text) - sum(map(len, shown)) - len(shown) < WORTH_A_POINTER:
        return message
    seen = (
        [(first, last)]
        if start > end
        else [span for span in ((first, start - 1), (end + 1, last)) if span[0] <= span[1]]
    )
    spans = " and ".join(f"{low}-{high}" for low, high in seen)
    note = f"Lines {spans} are left out: you have seen them, and they are unchanged."
    return replace(
        message,
        text="\n".join(shown),
        first_line=start if start <= end else first,
        line_count=len(shown),
        note=f"{message.note} {note}".strip(),
        repeat=start > end,
    )


def noise(message: Message, scope: Scope) -> Message:
    """Colour codes and progress bars. Every line keeps its number."""
    if message.first_line is not None or _is_source(message) or _is_restored(message):
        return message
    text = without_escapes(message.text)
    if "\r" in text or ("%" in text and _BAR.search(text)):
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
        bars = ["%" in line and bool(_BAR.search(line)) for line in lines]
        text = "\n".join("" if bars[at : at + 2] == [True, True] else line for at, line in enumerate(lines))
    if len(message.text) - len(text) > WORTH_A_POINTER * 10:
        scope.save()
    return replace(message, text=text)


def base64(message: Message, scope: Scope) -> Message:
    shapes = message.text.encode("ascii", "replace").translate(_SHAPES)
    if b"b" * BASE64_RUN not in shapes or _is_restored(message):
        return message
    parts, at = [], 0
    for found in _BASE64.finditer(shapes):
        blob = message.text[found.start() : found.end()]
        # Hashes, rules and DNA are long too, but do not mix all three kinds of character.
        if len(blob) >= WORTH_A_POINTER and all(
            re.search(kind, blob[:400]) for kind in ("[a-z]", "[A-Z]", "[0-9]")
        ):
            # Its line ends stay, so that the lines after it keep their numbers.
            marker = f"[{len(blob):,} characters of base64 cut, id {scope.save().id}]"
            parts += [message.text[at : found.start()], marker, "\n" * blob.count("\n")]
            at = found.end()
    return (
        replace(message, text="".join([*parts, message.text[at:]]), cut=True, altered=True)
        if parts
        else message
    )


def _is_source(message: Message) -> bool:
    path = file_read(message)
    return path is not None and not is_log(path)


def _is_restored(message: Message) -> bool:
    """The model asked for what was cut, so it must not be cut in the same way again."""
    return message.call is not None and "/forge/sessions/" in message.call.target


LIVE = tuple(Processor(step.__name__, live=step) for step in (repeats, rereads, noise, base64))
TRIM = Processor("trim", live=trim)
