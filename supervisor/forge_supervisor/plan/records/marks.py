"""What each record's status means, and what a tick writes in its place."""

from collections import Counter, defaultdict

from forge_supervisor.plan.nodes import Mark
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.dialects import Dialect
from forge_supervisor.plan.records.document import Document
from forge_supervisor.plan.records.tree import Record

_Word = str | int


def _meaning(record: Record, dialect: Dialect) -> words.Meaning | None:
    meaning = words.meaning(record.status)
    return "done" if meaning == "review" == dialect.tick else meaning


def _word(status: object) -> _Word:
    """YAML's scalars come as text, and some files count with 0 and 1."""
    return {"true": True, "false": False, "1": 1, "0": 0}.get(str(status).lower(), str(status))


def _own_words(key: str, records: list[Record], dialect: Dialect) -> tuple[_Word, _Word]:
    """The file's own words for done and for open, under this key."""
    used: defaultdict[str | None, Counter[_Word]] = defaultdict(Counter)
    for record in records:
        if record.status not in (None, ""):
            used[words.meaning(record.status)][_word(record.status)] += 1
    commonest = {meaning: counts.most_common(1)[0][0] for meaning, counts in used.items()}
    is_flag = words.plain(key) not in ("status", "state")
    opened = commonest.get("open", False if is_flag else dialect.reopened)
    done: _Word = True if opened is False else 1
    if isinstance(opened, str):
        done = words.DONE_AFTER.get(words.plain(opened), "done")
        done = done.upper() if opened.isupper() else done.title() if opened[0].isupper() else done
    return dialect.tick if dialect.tick and not is_flag else commonest.get("done", done), opened


def _mark(document: Document, record: Record, key: str, done: _Word, opened: _Word) -> Mark:
    span = document.spans(record.entry).get(key)
    text = document.text[span[0] : span[1]] if span else ""
    ticked, unticked = document.spell(done, text), document.spell(opened, text)
    if span is None:
        start, ticked = document.addition(record.entry, key, ticked)
    else:
        start = span[0]
    if "\n" in text:
        raise document.fault(start, f'this "{key}" takes more than one line', "Write it as one word.")
    if span and not text:
        ticked = f" {ticked}"
    row, column = document.place(start)
    withholds = record.meaning not in ("open", "started", "done")
    return Mark(row, column, text, ticked, unticked, says_done=record.meaning == "done", withholds=withholds)


def assign(document: Document, dialect: Dialect, records: list[Record]) -> None:
    by_key: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        record.meaning = _meaning(record, dialect)
        if record.status_key is not None:
            by_key[record.status_key].append(record)
    for key, marked in by_key.items():
        done, opened = _own_words(key, marked, dialect)
        for record in marked:
            record.node.mark = _mark(document, record, key, done, opened)
    _refuse_shared(document, [record for marked in by_key.values() for record in marked])


def _refuse_shared(document: Document, records: list[Record]) -> None:
    """An alias of a status is replaced like any value. But a tick at its anchor would tick every alias."""
    taken = {document.place(offset) for offset in document.shared}
    for record in records:
        mark = record.node.mark
        heirs = document.heirs.get(record.entry.start, ())
        inherited = any(record.status_key not in document.spans(heir) for heir in heirs)
        if (inherited or (mark.row, mark.start) in taken) and not mark.done:
            cause = "an alias repeats this task's status elsewhere, so one tick would change both"
            raise document.fault(record.entry.start, cause, "Give each task a status of its own.")
        taken.add((mark.row, mark.start))
