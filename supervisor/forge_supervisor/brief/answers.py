"""What a person has said to a task, or to every task, as a prompt quotes it."""

from collections.abc import Sequence

from forge_supervisor.brief.model import Exchange
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.trim import fit

ANSWERS_SHARE = 0.2
"""Of the ceiling: the most that `answer` accepts for one task, since no answer is ever cut."""
QUESTIONS_SHARE = 0.2
"""Of the ceiling: past this, questions lose their middles, the oldest first."""
LEAST_QUESTION = 100


def quoted(exchanges: Sequence[Exchange], ceiling: int, prompts: Prompts, count: Counter) -> str:
    """Empty if there are none. Every line of theirs is marked, so none reads as a heading, rule or marker."""
    if not exchanges:
        return ""
    room, shown = int(ceiling * QUESTIONS_SHARE), []
    for exchange in reversed(exchanges):
        questions = [fit(text, max(room, LEAST_QUESTION), count) for text in exchange.questions]
        room -= sum(map(count, questions))
        shown.append(Exchange(list(map(_quote, questions)), _quote(exchange.answer)))
    return prompts.render("answers", exchanges=shown[::-1])


def standing(instructions: Sequence[str], prompts: Prompts) -> str:
    """Empty if there are none."""
    return (
        prompts.render("instructions", instructions=list(map(_quote, instructions))) if instructions else ""
    )


def _quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
