"""A line that a person is typing."""

import re

from rich.cells import cell_len
from rich.text import Text

from forge_supervisor.text import printable
from forge_supervisor.views.keys import Key

_SIGNS = str.maketrans({"\n": "↵", "\t": " "})


class Editor:
    """The text `before` the cursor, and `after` it."""

    def __init__(self, text: str = "") -> None:
        self.before, self.after = text, ""

    @property
    def text(self) -> str:
        return self.before + self.after

    def press(self, key: Key) -> None:
        match key.name:
            case "backspace":
                self.before = self.before[:-1]
            case "delete":
                self.after = self.after[1:]
            case "left":
                self.before, self.after = self.before[:-1], self.before[-1:] + self.after
            case "right":
                self.before, self.after = self.before + self.after[:1], self.after[1:]
            case "home":
                self.before, self.after = "", self.text
            case "end":
                self.before, self.after = self.text, ""
            case "erase line":
                self.before = ""
            case "erase word":
                self.before = re.sub(r"(?<!\S)\S+\Z", "", self.before.rstrip())
            case _:
                self.before += printable(key.text)

    def drawn(self, width: int) -> Text:
        """The part around the cursor that fits."""
        before, after = self.before[-width:].translate(_SIGNS), self.after[:width].translate(_SIGNS)
        while before and cell_len(before) > width - 4:
            before = before[1:]
        line = Text.assemble(("> ", "bold cyan"), before, (after[:1] or " ", "reverse"), after[1:])
        line.truncate(width)
        return line
