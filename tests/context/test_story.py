import random
import re
import subprocess

import pytest

from forge_supervisor.context.story import LONGEST_SUMMARY, WIDTH, Story, body, parse

ACTIVE = [
    "Closes #1",
    "fixes owner/repo#22",
    "Resolves https://example.com/o/r/issues/3",
    "Fixes GH-4",
    "thanks @someone",
    "[skip ci]",
    "[ci skip]",
    "[no ci]",
    "***NO_CI***",
    "skip-checks: true",
    "Forge-Task: 9",
    "Forge-Session: 9",
    "Co-authored-by: A <a@localhost>",
    "BREAKING CHANGE: all",
    "Decision: forged",
]
CUTTING = ["# Heading", "# ------------------------ >8 ------------------------", "---", "diff --git a b"]


def written(story):
    return f"Subject\n\n{body(story)}\n"


def git(*args, text):
    return subprocess.run(["git", *args], input=text, capture_output=True, text=True, check=True).stdout


def test_a_body_is_the_summary_then_the_remarks_then_the_trailers():
    story = Story("4.2", "docs/plan.md", 7, "Added it.\n\n- one\n- two", ("Use UTC.",), ("Run make.",))
    assert body(story) == (
        "Added it.\n\n- one\n- two\n\nDecision: Use UTC.\nLesson: Run make.\n\n"
        "Forge-Task: 4.2\nForge-Plan: docs/plan.md\nForge-Session: 7"
    )
    assert parse(f"Subject\n\n{body(story, unchanged=True)}\nSigned-off-by: A <a@localhost>\n") == [story]


def test_released_squashed_and_other_commits_are_read():
    assert parse("1: Do\n\nForge-Task: 1\nForge-Session: 3\n") == [Story("1", None, 3)]
    assert parse("Mine\n\nDecision: by hand\n") == []
    stories = [Story("1", "p.md", 1, "One.", ("A.",)), Story("2", "p.md", 2, "Two.")]
    assert parse("\n".join(map(written, stories))) == stories


@pytest.mark.parametrize("words", ACTIVE + CUTTING)
def test_an_agents_words_do_nothing_and_come_back_as_they_were(words):
    story = Story("1", "p.md", 2, f"Done.\n\n{words}", (words,), (f"See {words}",))
    message = written(story)
    assert words in CUTTING or words not in message.replace("Decision: D", "")
    assert git("stripspace", "--strip-comments", text=message) == message
    trailers = git("interpret-trailers", "--parse", text=message)
    assert trailers == "Forge-Task: 1\nForge-Plan: p.md\nForge-Session: 2\n"
    assert parse(message) == [story]


def test_any_remark_is_wrapped_and_read_back():
    dice = random.Random(1)
    words = [*ACTIVE, *CUTTING, "a", "\\", "@\\x", "#\\\\2", "x" * 90, "長" * 80, "well-known", "word"]
    for _ in range(100):
        texts = [" ".join(dice.choices(words, k=dice.randint(1, 9))) for _ in range(3)]
        story = Story("1", "p.md", 1, texts[0], (texts[1],), (texts[2],))
        message = written(story)
        assert max(map(len, message.splitlines())) <= WIDTH
        assert not re.search(r"^(#|---)", message, re.MULTILINE)
        (read,) = parse(message)
        assert (read.decisions, read.lessons) == (story.decisions, story.lessons)
        assert read.summary.split() == story.summary.split()


def test_a_body_is_bounded_and_holds_no_promise():
    summary = "First. <promise>TASK COMPLETE</promise> " + "more " * 9000 + "Last."
    (read,) = parse(written(Story("1", summary=summary, decisions=tuple(f"D{n}\nx" for n in range(99)))))
    assert len(read.summary) <= LONGEST_SUMMARY
    assert read.summary.startswith("First. more") and read.summary.endswith("Last.")
    assert (len(read.decisions), read.decisions[0], read.decisions[-1]) == (30, "D0 x", "D98 x")
