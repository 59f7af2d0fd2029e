"""Reading all that a brief could carry. Each part's candidates come best first."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from forge_supervisor.brief import citations, code, plan_prose, resolve, specs
from forge_supervisor.brief.citations import Reference
from forge_supervisor.brief.files import File, Files
from forge_supervisor.brief.locate import in_work_folder, locate
from forge_supervisor.brief.model import Assignment, Candidate, Part
from forge_supervisor.brief.passages import Passage, passages, whole_section
from forge_supervisor.brief.rank import rank, terms
from forge_supervisor.context import outline
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.trim import opening
from forge_supervisor.plan.markdown import prose
from forge_supervisor.plan.markdown.prose import Document
from forge_supervisor.plan.syntax import quotes
from forge_supervisor.text import Redactor, one_line, some

MOST_REFERENCES = 100
MOST_FILES = 12
MOST_NAMESAKES = 3
MOST_MATCHES = 12
BEST_OF_A_FILE = 3
CLUE_LETTERS = 6
"""Of a word, so that it is found with another ending."""
WHOLE_DOCUMENT_SHARE = 0.3
EPIC_HANDOFF_SHARE = 0.22
INTRO_SHARE = 0.1


class Gatherer:
    """`budget` is the whole brief's. It decides only what counts as small."""

    def __init__(self, assignment: Assignment, budget: int, count: Counter, redact: Redactor) -> None:
        plan, task = assignment.plan, assignment.task
        self._assignment = assignment
        self._budget, self._count, self._redact = budget, count, redact
        self._files = Files(plan.root, assignment.cwd, [plan.path, *plan.sources], redact)
        self._own = [plan_prose.without_boilerplate(each) for each in prose.around(plan, task)]
        self._homes = [*(each.path.parent for each in self._own[1:]), plan.path.parent]
        self._phase = plan_prose.phase_title(self._own[0], task) if self._own else ""
        texts = [assignment.step, task.block, task.section, *reversed(task.parents)]
        # What a task quotes from outside does not choose the files that are read in.
        self._text = "\n".join(map(quotes.own_words, texts))
        self._terms = terms(f"{assignment.step}\n{task.title}\n{self._text}")
        # A phase may be a user story's. The plan's own title is no citation.
        title = plan_prose.title(self._own[0]) if self._own else ""
        self._ids = citations.ids(f"{self._text}\n{self._phase.removeprefix(title)}")
        self._documents = {each.path: each for each in self._own}
        self._near = self._nearby_specs()
        self._specs = self._read_specs()

    @property
    def spec_files(self) -> list[str]:
        return [
            self._files.name(path) for path in self._assignment.plan.spec_files if self._files.allows(path)
        ]

    def candidates(self) -> list[Candidate]:
        documents, sources, unsure = self._named()
        cited, settled = self._cited(documents)
        sorted_prose = plan_prose.sort(self._own, self._assignment.task)
        settled_rows = {row for each in settled for row in each.rows}

        def still_open(found: Iterable[Passage]) -> list[Passage]:
            return [each for each in found if settled_rows.isdisjoint(each.rows)]

        guidance = still_open(sorted_prose.guidance)
        named = {*sources, *documents}
        searched = [each for spec in self._specs if spec.path not in named for each in passages(spec)]
        ranked = rank([*guidance, *still_open([*sorted_prose.other, *searched])], self._terms)
        is_guidance = set(guidance).__contains__
        from_plan = [*sorted_prose.phase, *filter(is_guidance, ranked), *sorted_prose.intro, *guidance]
        matches = [each for each in ranked if not is_guidance(each)][:MOST_MATCHES]
        return [
            *cited,
            *self._earlier(),
            *self._code(sources),
            *self._setting(),
            *self._quote(Part.PLAN, dict.fromkeys(from_plan)),
            *self._quote(Part.MATCHES, matches),
            *(Candidate(Part.POINTERS, "", self._files.name(path)) for path in unsure),
        ]

    def _locate(self, reference: Reference) -> list[Path]:
        plan = self._assignment.plan
        return locate(reference, plan, self._homes, self._files) if reference.name else [plan.path]

    def _document(self, file: File) -> Document:
        if file.path not in self._documents:
            self._documents[file.path] = prose.read_document(file.text, file.path)
        return self._documents[file.path]

    def _nearby_specs(self) -> list[Path]:
        plan, task = self._assignment.plan, self._assignment.task
        near = specs.nearby(plan, task, self._files)
        # What the plan refers to, as under References, is worth searching for each of its tasks.
        said = "\n".join(line for document in self._own for line in document.lines if "." in line)
        references = [each for each in citations.references(said) if each.name.endswith(specs.PROSE)]
        for reference in references[:MOST_REFERENCES]:
            paths = self._locate(reference)
            if len(paths) == 1 and paths[0] not in (plan.path, *plan.sources):
                near.append(paths[0])
        return near

    def _read_specs(self) -> list[Document]:
        clues = [term[:CLUE_LETTERS] for term in self._terms]
        clues += re.findall(r"\b[a-z]+-\d+", self._text.lower())[:MOST_REFERENCES]
        far = specs.project_wide(self._assignment.plan, self._files)
        found = specs.read(self._near, far, clues, self._files)
        return [self._document(file) for file in found]

    def _named(self) -> tuple[dict[Path, list[Reference]], dict[Path, list[Reference]], list[Path]]:
        """The documents that the task cites, the files that it works on, and those that it may mean."""
        task = self._assignment.task
        plan_text = "\n".join(line for each in self._own for line in each.lines if line.startswith("["))
        references = [*map(Reference, task.targets), *citations.references(self._text, plan_text)]
        documents: dict[Path, list[Reference]] = {}
        sources: dict[Path, list[Reference]] = {}
        unsure: list[Path] = []
        for reference in references[:MOST_REFERENCES]:
            paths = self._locate(reference)
            if len(paths) != 1:
                unsure += paths if len(paths) <= MOST_NAMESAKES else []
            elif paths[0] not in sources and self._is_to_be_read(paths[0], reference):
                documents.setdefault(paths[0], []).append(reference)
            else:
                sources.setdefault(paths[0], []).append(reference)
        return documents, sources, [path for path in dict.fromkeys(unsure) if path not in sources]

    def _is_to_be_read(self, path: Path, reference: Reference) -> bool:
        """As opposed to being worked on. That decides whose copy is shown: the user's or the session's."""
        plan, task = self._assignment.plan, self._assignment.task
        if path in (plan.path, *plan.sources):
            return True
        handoff = self._assignment.handoff
        if handoff and any(str(path).endswith(f"/{name}") for name in handoff.changed):
            return False
        is_there = self._files.allows(in_work_folder(path, self._files))
        if path.suffix.lower() not in specs.PROSE:
            return path in self._documents and not is_there
        if not is_there or reference.linked or reference.anchor:
            return True
        return reference.name not in task.targets and (
            path in self._documents or reference.name not in task.mentions
        )

    def _quote(self, part: Part, found: Iterable[Passage]) -> list[Candidate]:
        names: dict[Path, str] = {}
        quoted = []
        for passage in found:
            path = passage.document.path
            if path not in names:
                names[path] = self._files.name(path)
            text, heading = self._redact(passage.text), self._redact(passage.heading)
            quoted.append(Candidate(part, text, names[path], passage.start + 1, heading))
        return quoted

    def _cited(self, named: dict[Path, list[Reference]]) -> tuple[list[Candidate], set[Passage]]:
        """With the passages that the citations settle: who cites one criterion does not mean the others."""
        plan = self._assignment.plan
        for path in list(named)[:MOST_FILES]:
            if path not in (plan.path, *plan.sources) and (file := self._files.read(path)):
                self._document(file)
        documents = [self._documents[path] for path in named if path in self._documents]
        everything = list(dict.fromkeys([*self._own, *documents, *self._specs]))
        index = resolve.Index(self._own, everything[len(self._own) :])
        found: list[Passage] = []
        for document in documents:
            found += [each for reference in named[document.path] for each in index.place(reference, document)]
        settled = set(found)
        for cited in self._ids:
            placed = [each for document in documents for each in index.find(cited, [document])]
            defined = [each for each in placed if each in found] or self._defining(cited, index)
            found += defined
            if defined:
                settled.update(defined, index.others_of(cited, defined[0].document))
        found += resolve.by_name(self._text, everything)
        candidates = self._quote(Part.CITED, dict.fromkeys(found))
        placed_in = {each.document for each in found}
        for document in documents:
            if document not in placed_in and document not in self._own:
                candidates += self._whole_document(document)
        return candidates, settled

    def _defining(self, cited: citations.Id, index: resolve.Index) -> list[Passage]:
        found = index.find(cited)
        if not found or found[0].document not in self._own:
            return found
        # The plan may only keep track of what a spec defines. Its criteria are always its own.
        near = [spec for spec in self._specs if spec.path in self._near]
        if near and cited[0] != "ac":
            found += index.find(cited, near)
        return [each for each in found if not self._is_phase(each)]

    def _is_phase(self, passage: Passage) -> bool:
        """All of a section that holds the task. Its text comes with the plan's."""
        document, section = passage.document, passage.section
        holds_task = document is self._own[0] and section.row < self._assignment.task.line <= section.end
        return holds_task and passage == whole_section(document, section)

    def _whole_document(self, document: Document) -> list[Candidate]:
        """Or, of a long one, the passages that match best."""
        if (whole := self._whole_file(document.path)) is None:
            return []
        best = self._quote(Part.CITED, self._best_of(document))
        most = int(self._budget * WHOLE_DOCUMENT_SHARE)
        if self._count.up_to(whole.text, most) > most:
            return [*best, replace(whole, part=Part.POINTERS)]
        return [replace(whole, part=Part.CITED, instead=tuple(best))]

    def _whole_file(self, path: Path) -> Candidate | None:
        file = self._files.read(path)
        if file is None or not file.text.strip():
            return None
        editable = file.exact and path.is_relative_to(self._files.work.path)
        text = file.text.removesuffix("\n")
        return Candidate(Part.CODE, text, self._files.name(path), 1, whole=True, editable=editable)

    def _best_of(self, document: Document) -> list[Passage]:
        return rank(passages(document), self._terms)[:BEST_OF_A_FILE]

    def _earlier(self) -> list[Candidate]:
        memory = self._assignment.memory
        lines = []
        for task in memory.dependencies:
            title = f": {one_line(task.title, 120)}" if task.title else ""
            files = f" (changed {one_line(some(list(task.files), 4), 300)})" if task.files else ""
            lines.append(Candidate(Part.EARLIER, self._redact(f"- Task {task.id}{title}{files}")))
        if text := self._redact(memory.epic_handoff.strip()):
            start = opening(text, int(self._budget * EPIC_HANDOFF_SHARE), self._count)
            lines.append(Candidate(Part.EARLIER, start, "The handoff to this epic"))
        return lines

    def _setting(self) -> list[Candidate]:
        """Where the task stands in the plan."""
        plan = self._assignment.plan
        epic = plan.epics.get(self._assignment.task.epic or "")
        lines = []
        if epic and epic.title:
            lines.append(f"Epic {epic.id}: {epic.title}")
        if self._phase and not (epic and epic.title and epic.title in self._phase):
            lines.append(f"Under the heading: {one_line(self._phase)}")
        if not self._own and plan.intro:
            lines.append(opening(plan.intro, int(self._budget * INTRO_SHARE), self._count))
        return [Candidate(Part.PLAN, self._redact(line)) for line in lines]

    def _code(self, sources: dict[Path, list[Reference]]) -> list[Candidate]:
        named = citations.symbols(self._text)
        found = [
            candidate
            for path, references in list(sources.items())[:MOST_FILES]
            for candidate in self._source(in_work_folder(path, self._files), references, named)
        ]
        return found or self._definitions(named)

    def _definitions(self, named: Sequence[str]) -> list[Candidate]:
        """For a task that names symbols and no file."""
        paths = self._files.work.defining(named[:MOST_REFERENCES])
        found = []
        for path in paths if len(paths) <= MOST_NAMESAKES else ():
            if whole := self._whole_file(path):
                found += code.bodies(whole, outline.symbols(whole.path, whole.text), named)
        return found

    def _source(self, path: Path, references: Sequence[Reference], named: Sequence[str]) -> list[Candidate]:
        if (whole := self._whole_file(path)) is None:
            return []
        if code.is_generated(whole):
            return [replace(whole, part=Part.POINTERS)]
        symbols = outline.symbols(whole.path, whole.text)
        spans = [resolve.widened(each.lines) for each in references if each.lines]
        parts = [code.lines_of(whole, first, last) for first, last in spans if first <= whole.last]
        parts += code.bodies(whole, symbols, [*named, *(each.anchor for each in references)])
        if not parts:
            parts = code.bodies(whole, symbols, code.plain_names(self._assignment.task.title))
        if not parts and (not symbols or path.suffix.lower() in specs.PROSE):
            best = self._best_of(prose.read_document(whole.text, path))
            parts = [code.lines_of(whole, each.start + 1, each.end, each.heading) for each in best]
        parts += code.outline_of(whole, symbols, self._budget, self._count)
        if code.is_small(whole, self._budget, self._count):
            return [replace(whole, instead=tuple(parts))]
        return [*parts, replace(whole, part=Part.POINTERS)]
