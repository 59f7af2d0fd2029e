"""The meter: the provider's last figure, plus a cautious estimate of what came after."""

import math
from dataclasses import dataclass

START_FACTOR = 1.4
"""Provider tokens for each of ours, until the provider has shown otherwise."""
LEAST_FACTOR, GREATEST_FACTOR = 1.2, 4.0
FACTOR_MARGIN = 1.08
LEAST_SAMPLE = 300
FRAMING = 12
"""What a provider wraps around each result."""


@dataclass(frozen=True)
class Growth:
    """What came between a reply and the next call, in our tokens."""

    counted: int
    arrived: float
    """By the provider's figure."""


@dataclass(frozen=True)
class _Departure:
    """The meter as a call left, against which that call's figure is read whenever it comes."""

    projected: int
    settled: int | None
    """None if the last reply's size was only our estimate."""
    tail: int
    overhead: int | None
    factor: float
    densest: float


class Meter:
    def __init__(self, prompt: int, *, exact: bool) -> None:
        """`prompt` is our count of our prompt. `exact` says whether our counts come from the vocabulary."""
        self.factor = START_FACTOR
        self.overhead: int | None = None
        # An estimator's error varies with the text, so one kind of text cannot vouch for the next.
        self._least_factor = LEAST_FACTOR if exact else START_FACTOR
        self._densest = 0.0
        self._prompt = math.ceil(prompt * START_FACTOR)
        self._context = self._prompt
        self._reply: int | None = None
        self._reply_estimate = 0
        self._tail: dict[str, int] = {}
        self._departure = self._depart()
        self._earlier_thinking = 0
        self._reported_thinking = 0
        self._thinking_estimate: int | None = None
        """Our count of the reply's thinking, whose text may be a summary or empty. None if it showed none."""

    @property
    def settled(self) -> int:
        """The context before the tool results that are on their way in."""
        if self._reply is None:
            return self._context + math.ceil(self._reply_estimate * self.factor)
        return self._context + self._reply

    @property
    def projected(self) -> int:
        """The context of the next model call."""
        return self.settled + math.ceil(sum(self._tail.values()) * self.factor)

    @property
    def thinking(self) -> int:
        """How many tokens of all the replies were thinking."""
        return self._earlier_thinking + (self._reported_thinking or self._derived_thinking())

    def _derived_thinking(self) -> int:
        """The provider bills thinking as output, shown or not. So it is what the rest of a reply leaves over."""
        shown = self._thinking_estimate or 0
        if self._reply is None:
            return math.ceil(shown * self.factor)
        spoken = math.ceil((self._reply_estimate - shown) * self.factor)
        left_over = self._reply - spoken
        if self._thinking_estimate is not None:
            return min(self._reply, max(left_over, shown))
        # With no sign of thinking, a small difference is only the error of our count.
        return left_over if left_over > spoken + LEAST_SAMPLE else 0

    def add_reply(self, tokens: int, *, thinking: bool = False) -> None:
        """Our count of part of the model's reply, which stands until the provider gives its own."""
        self._reply_estimate += tokens
        if thinking:
            self._thinking_estimate = (self._thinking_estimate or 0) + tokens

    def replied(self, tokens: int, thinking: int = 0) -> None:
        """The provider's figures: the whole reply, and the part of it that was thinking. Zero is no figure."""
        self._reply = tokens or None
        self._reported_thinking = thinking

    def add(self, key: str, tokens: int) -> None:
        """Our count of something that will enter the context. A later count for the same key replaces it."""
        self._tail[key] = tokens + FRAMING

    def called(self, context: int) -> int:
        """A model call was made. Returns its context: the provider's figure, or ours if that was zero."""
        self._earlier_thinking = self.thinking
        self._reported_thinking, self._thinking_estimate = 0, None
        self._departure = self._depart()
        self._context = self.projected
        self._reply = None
        self._reply_estimate = 0
        self._tail.clear()
        if context:
            self.measured(context)
        return self._context

    def measured(self, context: int) -> None:
        """The provider's figure for the last call. A later one for the same call replaces it."""
        left, self._context = self._departure, context
        if left.overhead is None:
            # Any calls before this one reported nothing, so all that we counted so far is the task's.
            self.overhead = max(0, context - left.projected)
        elif left.settled is not None and left.tail >= LEAST_SAMPLE:
            self._densest = max(left.densest, (context - left.settled) / left.tail)
            self.factor = min(GREATEST_FACTOR, max(self._least_factor, self._densest * FACTOR_MARGIN))

    @property
    def growth(self) -> Growth | None:
        """For a call that has its figure. None if there is no earlier figure to hold that against."""
        left = self._departure
        if left.overhead is None or left.settled is None:
            return None
        return Growth(left.tail, (self._context - left.settled) / left.factor)

    def _depart(self) -> _Departure:
        settled = None
        if self._reply is not None:
            settled = self.settled
        tail = sum(self._tail.values())
        return _Departure(self.projected, settled, tail, self.overhead, self.factor, self._densest)
