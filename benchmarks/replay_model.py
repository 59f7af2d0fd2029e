"""A scripted model that repeats the shape of a recorded session, and can use only what is in its context.

A shape has sizes and no text, so the files and the outputs are made up to those sizes. Each read gets a
region of its file to itself, and one line of it, drawn at random, is what the model came for.
"""

import itertools
import random
from dataclasses import dataclass

from forge_supervisor.rehearsal import COMPLETE, Call, Reply
from forge_supervisor.rehearsal.wire import compact
from tests.support import exact_count

DENSITY = 1.3
"""The model server's tokens for each cl100k token."""
NEEDED_READS, REREAD_LINES = 3, 60
END = "# end of file"
WORDS = ["total", "order", "price", "item", "customer", "stock", "refund", "basket"]
PROGRAMS = {"test": "pytest", "search": "search", "shell": "tool"}


def tokens(text):
    return exact_count()(text) * DENSITY


def size_of(reply):
    return tokens(reply.text) + sum(tokens(call.tool + compact(call.arguments)) for call in reply.calls)


def up_to(size, lines, numbering=0):
    """Lines that come to about `size` tokens."""
    taken = []
    while size > 0:
        taken.append(next(lines))
        size -= tokens(taken[-1] + "\n") + numbering
    return taken


def code_lines(dice):
    """Functions of 5 to 40 lines. No line comes twice, so none can be found by luck."""
    serial = itertools.count(1)
    while True:
        yield f"def {dice.choice(WORDS)}_{next(serial)}({dice.choice(WORDS)}):"
        for _ in range(dice.randrange(4, 40)):
            yield f"    {dice.choice(WORDS)} = find_{dice.choice(WORDS)}({next(serial)})"


def prose_lines(dice):
    while True:
        yield "The {} depends on the {} and the {}.".format(*dice.sample(WORDS, 3))


@dataclass(frozen=True)
class Need:
    path: str
    number: int
    line: str

    def reread(self):
        offset = max(1, self.number - REREAD_LINES // 2)
        return Call("Read", {"file_path": self.path, "offset": offset, "limit": REREAD_LINES})


@dataclass(frozen=True)
class Step:
    reply: Reply
    needs: tuple[Need, ...]


class Replay:
    """`files` is the project that it works on, and `play` its script. It keeps its place between sessions."""

    def __init__(self, shape):
        self.outputs = []
        self.rereads = 0
        self.output_tokens = 0
        self._dice = random.Random(compact(shape))
        self._code, self._prose = code_lines(self._dice), prose_lines(self._dice)
        self._reads = []
        self._written = set()
        self._lines = {}
        self._changes = []
        tools = [tool for step in shape["steps"] for tool in step["tools"]]
        self._read_ever = {tool["target"] for tool in tools if tool["kind"] == "read"}
        self._steps = [self._step(step) for step in shape["steps"]]
        self.files = {path: "\n".join([*lines, END, ""]) for path, lines in self._lines.items()}

    def _step(self, step):
        changes = sum(tool["kind"] in ("edit", "write") for tool in step["tools"])
        needs = tuple(self._reads[-NEEDED_READS:]) if changes else ()
        calls = tuple(self._call(tool, step["out"] / max(1, changes)) for tool in step["tools"])
        words = up_to(step["out"] - size_of(Reply(calls=calls)), self._prose)
        return Step(Reply(" ".join(words), calls), needs)

    def _call(self, tool, written):
        kind, path = tool["kind"], f"src/part{tool['target']}.py"
        if kind in PROGRAMS:
            self.outputs.append("\n".join(up_to(tool["tokens"], self._prose)))
            return Call("shell", {"command": f"bin/{PROGRAMS[kind]} {len(self.outputs)}"})
        if kind == "read":
            lines = self._lines.setdefault(path, [])
            first = len(lines) + 1
            lines += up_to(max(1, tool["tokens"]), self._code, numbering=2 * DENSITY)
            number = self._dice.randint(first, len(lines))
            self._reads.append(Need(path, number, lines[number - 1]))
            return Call("Read", {"file_path": path, "offset": first, "limit": len(lines) + 1 - first})
        # A tenth is left for the call's own syntax and a remark.
        code = "\n".join([*up_to(written * 0.9, self._code), END])
        self._changes.append((path, code.removesuffix(END)))
        exists = path in self._lines or path in self._written or tool["target"] in self._read_ever
        if kind == "write" and not exists:
            self._written.add(path)
            return Call("Write", {"file_path": path, "content": code + "\n"})
        if path not in self._written:
            self._lines.setdefault(path, [])
        return Call("Edit", {"file_path": path, "old_string": END, "new_string": code})

    def finished_in(self, root):
        """Whether every change reached its file."""
        return all(
            (root / path).exists() and code in (root / path).read_text() for path, code in self._changes
        )

    def play(self, request):
        while True:
            reply = self._answer(request)
            self.output_tokens += size_of(reply)
            request = yield reply

    def _answer(self, request):
        if not request.tools:
            return Reply("I cannot shorten or split this.")
        step = self._steps[0]
        if not step.reply.calls:
            return Reply(f"{step.reply.text}\n{COMPLETE}")
        if request.turn and "Wrap up now" in request.latest:
            return Reply(" ".join(up_to(150, self._prose)) + "\nNext: Carry on with the task.")
        if missing := [need for need in step.needs if need.line not in request.whole]:
            self.rereads += len(missing)
            return Reply(calls=tuple(need.reread() for need in missing))
        return self._steps.pop(0).reply
