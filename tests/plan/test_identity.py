"""Finding a task again after the plan has been edited."""

import pickle

import pytest


@pytest.mark.parametrize(
    ("before", "index", "after", "line"),
    [
        ("- [ ] a\n- [ ] b", 1, "# New\n- [ ] z\n- [x] a\n- [ ] b", 4),
        ("- [ ] a\n- [ ] t\n- [ ] b", 1, "- [ ] t\n- [ ] a\n- [ ] t\n- [ ] b", 3),
        ("- [ ] a\n- [ ] t\n- [ ] b", 1, "- [ ] a\n- [ ] t\n- [ ] b\n- [ ] t", 2),
        ("- [ ] t", 0, "- [ ] t\n- [ ] t", 2),
        ("## B\n- [ ] t", 0, "## A\n- [ ] t\n## B\n- [ ] t\n## C\n- [ ] t", 4),
        ("- [ ] t\n  mine", 0, "- [ ] t\n  mine\n- [ ] t\n  other", 1),
        ("- [x] t\n- [ ] t\n- [ ] t", 1, "- [x] t\n- [x] t\n- [ ] t", 2),
        ("- [ ] t\n- [ ] t", 0, "- [ ] new\n- [x] t\n- [ ] t", 2),
        ("- [ ] t\n- [ ] t", 0, "- [ ] new\n- [ ] t\n- [ ] t", 2),
        ("- [ ] Task 1: old", 0, "- [ ] Task 10: old\n- [ ] Task 1: reworded", 2),
        ("- [ ] Task 1: mine", 0, "- [ ] Task 1: other\n- [ ] Task 1: mine", 2),
        ("- [ ] old words", 0, "- [ ] old words, edited", None),
        ("## A\n- [ ] t\n## B\n- [ ] t", 0, "## A\n## B\n- [ ] t", None),
        ("## A\n- [ ] t\n## B\n- [ ] t", 1, "## A\n## B\n- [ ] t", 3),
    ],
)
def test_a_task_is_found_by_identity(read, before, index, after, line):
    task = pickle.loads(pickle.dumps(read(before).tasks[index]))
    found = read(after).find(task)
    assert (found and found.line) == line


def test_equal_texts_get_distinct_ids_that_a_shell_leaves_alone(read):
    first, second = read("- [ ] rm $HOME; `x`\n- [ ] rm $HOME; `x`\n").tasks
    assert first.id != second.id
    assert (first.id + second.id).replace("-", "").isalnum()


def test_the_fingerprint_follows_the_words_and_not_the_marks(read):
    def fingerprint(raw):
        return read(raw).tasks[0].fingerprint

    original = fingerprint(b"### Task 1: a\n- [ ] step\n")
    assert fingerprint(b"\r\n### Task 1: a [x]\r\n- [x] step\r\n") == original
    assert fingerprint(b"### Task 1: a\n- [ ] step\nUse the cache.\n") != original
