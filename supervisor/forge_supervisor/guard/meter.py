"""The meter: the provider's last figure, plus a cautious estimate of what came after."""

import math

START_FACTOR = 1.4
"""Provider tokens for each of ours, until the provider has shown otherwise."""
LEAST_FACTOR, GREATEST_FACTOR = 1.2, 4.0
FACTOR_MARGIN = 1.08
LEAST_SAMPLE = 300
FRAMING = 12
"""What a provider wraps around each result."""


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
        if not context:
            context = self.projected
        elif self.overhead is None:
            # Any calls before this one reported nothing, so all that we counted so far is the task's.
            self.overhead = max(0, context - self.projected)
        elif self._reply is not None and (sample := sum(self._tail.values())) >= LEAST_SAMPLE:
            self._densest = max(self._densest, (context - self.settled) / sample)
            self.factor = min(GREATEST_FACTOR, max(self._least_factor, self._densest * FACTOR_MARGIN))
        self._context = context
        self._reply = None
        self._reply_estimate = 0
        self._tail.clear()
        return context
