"""The processors that act on a tool result before the model sees it."""

import re
import shlex
import string
from dataclasses import replace

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.pipeline import Processor, Scope
from forge_supervisor.context.transcript import Message
from forge_supervisor.context.trim import cut_middle, whole_lines
from forge_supervisor.text import one_line, without_escapes

NOTICE_TOKENS = 80
"""Set aside for telling the model what was cut."""
LEAST_TOKENS = 40
GLIMPSE, LEAST_GLIMPSE = 4, 400
MOST_CHARACTERS_A_TOKEN = 8
"""A longer text is trimmed without being counted first."""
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
    if message.call is None or message.first_line is None or len(message.text) < WORTH_A_POINTER:
        return message
    first = start = message.first_line
    last = end = first + message.line_count - 1
    for low, high in scope.coverage.spans(message.call.target, message.version):
        start, end = high + 1 if low <= start <= high else start, low - 1 if low <= end <= high else end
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
    if message.first_line is not None or file_read(message) or _is_restored(message):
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


def _is_restored(message: Message) -> bool:
    """The model asked for what was cut, so it must not be cut in the same way again."""
    return message.call is not None and "/forge/sessions/" in message.call.target


def trim(message: Message, scope: Scope) -> Message:
    """A result that fits passes whole. Of one that does not, a glimpse is enough to ask for the right part."""
    budget = max(LEAST_TOKENS, min(scope.budget, max(LEAST_GLIMPSE, scope.budget // GLIMPSE)) - NOTICE_TOKENS)
    if message.first_line is not None:
        return _trim_file(message, message.first_line, budget, scope)
    plausible = len(message.text) <= scope.budget * MOST_CHARACTERS_A_TOKEN
    if plausible and scope.count.up_to(message.text, scope.budget) <= scope.budget:
        return message
    saved = scope.save()
    cut = cut_middle(message.text, budget, scope.count)
    if cut.last_missing - cut.first_missing > 2:
        reader = f"sed -n '{cut.first_missing},{min(cut.last_missing, cut.first_missing + 59)}p'"
    else:
        reader = f"cut -c {len(cut.head)}-{len(cut.head) + 1000}"
    where = f" to save room, id {saved.id}. Read a part with: {reader} {shlex.quote(str(saved.path))}"
    return replace(message, text=cut.joined(where), cut=True)


def _trim_file(message: Message, first: int, budget: int, scope: Scope) -> Message:
    """One unbroken range, since agents number the lines themselves and would number a tail wrongly."""
    fitting = whole_lines(message.text, scope.budget, scope.count)
    if fitting >= message.line_count:
        return message
    kept = whole_lines(message.text, budget, scope.count)
    scope.save()
    last = first + message.line_count - 1
    if not kept:
        text = message.text[: scope.count.reach(message.text, budget)].partition("\n")[0]
        note = f"Line {first} is cut short to save room, and nothing after it is shown. Use `cut -c` or grep."
    else:
        text = "\n".join(message.text.split("\n", kept)[:kept])
        note = (
            f"Lines {first + kept}-{last} of {message.total_lines} were cut to save room. "
            f"Grep for what you need, or read on with offset={first + kept} and limit={max(1, fitting * 2 // 3)}."
        )
    return replace(message, text=text, line_count=kept, note=f"{message.note} {note}".strip(), cut=True)


LIVE = tuple(Processor(step.__name__, live=step) for step in (repeats, rereads, noise, base64))
TRIM = Processor("trim", live=trim)
