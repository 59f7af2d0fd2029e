"""The processors that act on a tool result before the model sees it."""

import re
from dataclasses import replace

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.pipeline import Processor, Scope
from forge_supervisor.context.printing import is_log
from forge_supervisor.context.shaping.fitting import trim
from forge_supervisor.context.transcript import Message
from forge_supervisor.text import one_line, without_escapes

WORTH_A_POINTER = 200
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{60,}(?:\n[A-Za-z0-9+/=]{60,})*")
_BAR = re.compile(r"[█▉▊▋▌━■#=]{4}|\|\s{4,}\||\d%\s*\(\d+/\d+\)")


def repeats(message: Message, scope: Scope) -> Message:
    """An output or an error that the model has had before."""
    if message.first_line is not None or len(message.text) < WORTH_A_POINTER:
        return message
    same = next((m for m in scope.history if m.digest == message.digest and not m.repeat), None)
    if same is None or same.call is None:
        return message
    where = f"`{one_line(same.call.target, 80)}` above"
    if same.saved:
        where += f"; id {same.saved}"
    if not message.failed:
        return replace(message, text=f"[The same output as {where}.]", repeat=True)
    status = message.text[-40:].rstrip().rpartition("\n")[2]
    return replace(message, text=f"[The same error as {where}.]\n{status}", repeat=True)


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
    nothing_new = start > end
    seen = [(first, start - 1), (end + 1, last)]
    if nothing_new:
        seen = [(first, last)]
        # One true line stands in, since an agent would call an empty result an empty file.
        start = end = first
    shown = lines[start - first : end - first + 1]
    if len(message.text) - sum(map(len, shown)) - len(shown) < WORTH_A_POINTER:
        return message
    spans = " and ".join(f"{low}-{high}" for low, high in seen if low <= high)
    note = f"Lines {spans} are left out: you have seen them, and they are unchanged."
    return replace(
        message,
        text="\n".join(shown),
        first_line=start,
        line_count=len(shown),
        note=f"{message.note} {note}".strip(),
        repeat=nothing_new,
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
    if _is_restored(message):
        return message
    parts, at = [], 0
    for found in _BASE64.finditer(message.text):
        blob = found[0]
        # Hashes, rules and DNA are long too, but do not mix all three kinds of character.
        if len(blob) >= WORTH_A_POINTER and all(
            re.search(kind, blob[:400]) for kind in ("[a-z]", "[A-Z]", "[0-9]")
        ):
            # Its line ends stay, so that the lines after it keep their numbers.
            marker = f"[{len(blob):,} characters of base64 cut, id {scope.save().id}]"
            parts += [message.text[at : found.start()], marker, "\n" * blob.count("\n")]
            at = found.end()
    if not parts:
        return message
    return replace(message, text="".join([*parts, message.text[at:]]), cut=True, altered=True)


def _is_source(message: Message) -> bool:
    path = file_read(message)
    return path is not None and not is_log(path)


def _is_restored(message: Message) -> bool:
    """The model asked for what was cut, so it must not be cut in the same way again."""
    return message.call is not None and "/forge/sessions/" in message.call.target


LIVE = tuple(Processor(step.__name__, live=step) for step in (repeats, rereads, noise, base64))
TRIM = Processor("trim", live=trim)
