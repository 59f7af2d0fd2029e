"""What the live view's keys do, and the lines at its foot that say so."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from rich.text import Text

from forge_supervisor.errors import ForgeError
from forge_supervisor.text import one_line
from forge_supervisor.views.editor import Editor
from forge_supervisor.views.keys import Key
from forge_supervisor.views.status import Status

EVERY_TASK = "every task from now on"
LISTED = 5
"""How many tasks the list shows at once."""


class Steered(Protocol):
    """The part of `Supervisor` that keys use."""

    def status(self) -> Status: ...
    def pause(self) -> str: ...
    def resume(self) -> str: ...
    def stop(self) -> str: ...
    def skip(self, task: str) -> str: ...
    def tell(self, text: str, task: str | None = None) -> str: ...


@dataclass
class Choosing:
    verb: str
    labels: dict[str | None, str]
    """By task. None stands for every task."""
    then: Callable[[str | None], None]
    at: int = 0


@dataclass
class Confirming:
    question: str
    action: Callable[[], str]


@dataclass
class Telling:
    task: str | None
    editor: Editor
    for_all: bool = False


class Dialogue:
    def __init__(
        self,
        supervisor: Steered,
        later: Callable[[Callable[[], None]], object],
        leave: Callable[[], None] | None = None,
    ) -> None:
        """`later` runs a command, which may be slow. `leave` closes a view that only watches."""
        self._supervisor = supervisor
        self._later = later
        self._leave = leave
        self._mode: Choosing | Confirming | Telling | None = None
        self._answer = Text()
        self._unsent = ""

    def press(self, key: Key) -> None:
        mode, self._answer = self._mode, Text()
        try:
            if key.name == "escape":
                self._mode = None
            elif isinstance(mode, Choosing):
                self._choose(mode, key)
            elif isinstance(mode, Confirming):
                self._mode = None
                if key.name in ("y", "Y"):
                    self._do(mode.action)
            elif isinstance(mode, Telling):
                self._type(mode, key)
            else:
                self._begin(key)
        except (ForgeError, OSError) as error:
            self._answer = Text(one_line(str(error), 300), "red")

    def _begin(self, key: Key) -> None:
        match key.name:
            case "p":
                self._do(self._pause_or_resume)
            case "s":
                self._ask_which("Skip", self._confirm_skip, {})
            case "t":
                self._ask_which("Tell", self._start_telling, {None: EVERY_TASK})
            case "x":
                self._mode = Confirming("Stop the run? Unfinished work is saved.", self._supervisor.stop)
            case "q" if self._leave:
                self._leave()

    def _pause_or_resume(self) -> str:
        return self._supervisor.resume() if self._supervisor.status()["paused"] else self._supervisor.pause()

    def _ask_which(self, verb: str, then: Callable[[str | None], None], more: dict[str | None, str]) -> None:
        labels: dict[str | None, str] = {
            each["task"]: f"Task {each['task']}: {each['title']}"
            for each in self._supervisor.status()["in_hand"]
        }
        if len(labels) > 1:
            self._mode = Choosing(verb, labels | more, then)
        else:
            then(next(iter(labels), None))

    def _choose(self, mode: Choosing, key: Key) -> None:
        tasks = list(mode.labels)
        digits = dict(zip("123456789", tasks, strict=False))
        if key.name in digits:
            mode.then(digits[key.name])
        elif key.name == "enter":
            mode.then(tasks[mode.at])
        elif key.name in ("up", "down"):
            mode.at = (mode.at + (1 if key.name == "down" else -1)) % len(tasks)

    def _confirm_skip(self, task: str | None) -> None:
        if task is None:
            self._answer = Text("No task is running.")
        else:
            self._mode = Confirming(f"Skip task {task}?", lambda: self._supervisor.skip(task))

    def _start_telling(self, task: str | None) -> None:
        self._mode, self._unsent = Telling(task, Editor(self._unsent)), ""

    def _type(self, mode: Telling, key: Key) -> None:
        if key.name == "tab":
            mode.for_all = not mode.for_all
        elif key.name != "enter":
            mode.editor.press(key)
        else:
            self._mode = None
            if text := mode.editor.text.strip():
                self._do(lambda: self._tell(text, None if mode.for_all else mode.task))

    def _tell(self, text: str, task: str | None) -> str:
        try:
            return self._supervisor.tell(text, task)
        except ForgeError as error:
            self._unsent = text
            raise ForgeError(str(error), "`t` brings your text back.") from None

    def _do(self, action: Callable[[], str]) -> None:
        def carry_out() -> None:
            try:
                self._answer = Text(one_line(action(), 300))
            except (ForgeError, OSError) as error:
                self._answer = Text(one_line(str(error), 300), "red")

        self._answer = Text("Sent…", "dim")
        self._later(carry_out)

    def lines(self, width: int, *, paused: bool) -> list[Text]:
        match mode := self._mode:
            case Choosing():
                heading = Text(f"{mode.verb} which task?", "bold")
                hint = _hint({"1-9 ↑↓ Enter": "choose", "Esc": "cancel"})
                return [heading, *_choices(mode, width), hint]
            case Confirming():
                return [Text(one_line(mode.question), "bold yellow"), _hint({"y": "yes", "n": "no"})]
            case Telling():
                whom = EVERY_TASK if mode.for_all or mode.task is None else f"task {mode.task}"
                keys = {"Enter": "send", "Esc": "cancel"}
                if mode.task:
                    keys["Tab"] = "one" if mode.for_all else "all"
                return [Text(one_line(f"Tell {whom}:"), "bold"), mode.editor.drawn(width), _hint(keys)]
        keys = {"p": "resume" if paused else "pause", "s": "skip", "t": "tell", "x": "stop"}
        if self._leave:
            keys["q"] = "close"
        return [*filter(None, [self._answer]), _hint(keys)]


def _choices(mode: Choosing, width: int) -> list[Text]:
    rows = []
    for index, label in enumerate(mode.labels.values()):
        pointer, style = ("›", "cyan") if index == mode.at else (" ", "")
        row = Text(f"{pointer} [{index + 1}] {one_line(label)}", style)
        row.truncate(width, overflow="ellipsis")
        rows.append(row)
    first = max(0, mode.at - LISTED + 1)
    below = len(rows) - first - LISTED
    return rows[first : first + LISTED] + ([Text(f"  and {below} more", "dim")] if below > 0 else [])


def _hint(keys: dict[str, str]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold"), (f" {what}", "dim")) for key, what in keys.items())
