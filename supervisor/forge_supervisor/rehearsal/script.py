"""What a scripted model is shown and what it can answer, whatever API carries it."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    thinking: str = ""
    cut_short: bool = False
    """End as if the output limit had been reached."""
    delay: float = 0.0
    report_usage: bool = True
    hidden_thinking: str = ""
    """Thinking that is billed but not shown. `thinking` is then its summary, and may be empty."""
    headers: Mapping[str, str] = field(default_factory=dict)
    late_usage: bool = False
    """As a gateway does, open the stream with zeros, and give the figures only at its end."""
    breaks_off: "Refusal | None" = None
    """End the stream with this error, just after it has opened."""


@dataclass(frozen=True)
class Refusal:
    """An HTTP error from the provider."""

    status: int
    message: str = "Refused by the script."
    kind: str = "api_error"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """One model call, with the server's own count of it."""

    prompt: str
    turn: int
    """How many replies the conversation already holds."""
    latest: str
    """Everything that was added after the last reply."""
    whole: str
    tools: tuple[str, ...]
    model: str
    context: int
    task_tokens: int
    effort: str = ""
    """What the request says of thinking, as JSON."""
    stream: bool = True


Script = Callable[[Request], Reply | Refusal]
Scene = Generator[Reply | Refusal, Request, None]

COMPLETE = "<promise>TASK COMPLETE</promise>"


def use(tool: str, **arguments: Any) -> Reply:
    return Reply(calls=(Call(tool, arguments),))


def shell(*commands: str) -> Reply:
    """Run commands, as parallel calls of whichever shell tool the agent has."""
    return Reply(calls=tuple(Call("shell", {"command": command}) for command in commands))


def finish(text: str = "Finished.") -> Reply:
    return Reply(f"{text}\n{COMPLETE}")


class Scenes:
    """A script that plays one generator a session: it yields replies and is sent each next request."""

    def __init__(self, play: Callable[[Request], Scene]) -> None:
        self._play = play
        self._running: dict[str, Scene] = {}

    def __call__(self, request: Request) -> Reply | Refusal:
        try:
            # A CLI that compacts its history comes back with another prompt.
            if request.turn == 0 or request.prompt not in self._running:
                self._running[request.prompt] = self._play(request)
                return next(self._running[request.prompt])
            return self._running[request.prompt].send(request)
        except StopIteration:
            return Reply("The script has no more lines.")
