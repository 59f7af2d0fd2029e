"""The document that `--from` names, cut into parts that each fit in a prompt. No line is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from forge_supervisor.brief import citations
from forge_supervisor.brief.resolve import slug
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import ConfigError, PlanError
from forge_supervisor.plan.markdown.prose import read_document
from forge_supervisor.plan.source import Source
from forge_supervisor.text import one_line

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Excerpt:
    """A section, or a piece of a long one. Lines count from 1."""

    file: str
    title: str
    first: int
    last: int
    text: str
    only_a_heading: bool = False

    @property
    def link(self) -> str:
        """What a task writes to cite it. A brief follows such a link."""
        label = one_line(self.title.replace("[", "").replace("]", ""), 60) or Path(self.file).name
        return f"[{label}]({quote(self.file)}#L{self.first}-L{self.last})"

    def is_cited_in(self, text: str) -> bool:
        for reference in citations.references(text):
            if Path(reference.name).name != Path(self.file).name:
                continue
            if reference.lines and reference.lines[0] <= self.last and self.first <= reference.lines[1]:
                return True
            if reference.anchor and slug(reference.anchor) == slug(self.title):
                return True
        return False


Part = list[Excerpt]


def read(path: Path) -> str:
    if not path.is_file():
        raise ConfigError(f"{path} is not a file.", "Give --from the document that says what to build.")
    if path.stat().st_size > MAX_BYTES:
        cause = f"{path} is larger than the {MAX_BYTES // 1_000_000} MB that --from takes."
        raise ConfigError(cause, "Split it, and plan from one file at a time.")
    try:
        text = "\n".join(Source(path.read_bytes(), path).lines)
    except PlanError as error:
        raise ConfigError(error.cause, "Save it as markdown or plain text.") from None
    if not text.strip():
        raise ConfigError(f"{path} is empty.", "Write in it what to build.")
    return text


def parts(text: str, file: str, budget: int, count: Counter) -> list[Part]:
    """Each of about `budget` tokens at most, links included."""
    found: list[Part] = []
    room = 0
    for excerpt in _excerpts(text, file, budget * 4 // 5, count):
        size = count(excerpt.link) + count(excerpt.text) + 4
        if size > room:
            found.append([])
            room = budget
        found[-1].append(excerpt)
        room -= size
    return found


def _excerpts(text: str, file: str, budget: int, count: Counter) -> Iterator[Excerpt]:
    lines = text.split("\n")
    for section in read_document(text, Path(file)).sections:
        title = section.titles[-1] if section.titles else ""
        bare = not "".join(lines[section.body : section.own_end]).strip()
        first, rest = section.row + 1, "\n".join(lines[section.row : section.own_end])
        while rest.strip():
            piece = _opening(rest, budget, count)
            if piece.strip():
                yield Excerpt(file, title, first, first + piece.rstrip().count("\n"), piece.rstrip(), bare)
            first, rest = first + piece.count("\n"), rest[len(piece) :]


def _opening(text: str, budget: int, count: Counter) -> str:
    """As much as fits, up to the end of a paragraph, a line or a word."""
    reach = max(1, count.reach(text, budget))
    if reach >= len(text):
        return text
    for gap in ("\n\n", "\n", " "):
        if (at := text.rfind(gap, reach // 2, reach)) > 0:
            return text[: at + len(gap)]
    return text[:reach]


def cited_in(text: str, part: Part) -> Part:
    return [excerpt for excerpt in part if excerpt.is_cited_in(text)]


def uncited(texts: Sequence[str], part: Part) -> Part:
    return [each for each in part if not each.only_a_heading and not any(map(each.is_cited_in, texts))]


def whole(part: Part) -> Excerpt:
    return Excerpt(part[0].file, "", part[0].first, part[-1].last, "")
