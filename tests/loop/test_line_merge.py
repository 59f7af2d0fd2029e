import pytest

from forge_supervisor.loop.branches.line_merge import merge

A, B, C = "- [ ] Add the login page\n", "- [ ] Cache every query\n", "- [ ] Write a manual\n"
TICKED = A.replace("[ ]", "[x]")
CHECK = "  - Verify: `make test`\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        pytest.param(A, TICKED, A + B, TICKED + B, id="added next to a tick"),
        pytest.param(A.strip(), TICKED.strip(), A + B, TICKED + B, id="no last line break"),
        pytest.param(A, TICKED + "  - Files: a\n", A + B, TICKED + "  - Files: a\n" + B, id="after a note"),
        pytest.param(B, TICKED + B, A + B, TICKED + B, id="picked up already"),
        pytest.param("", TICKED + B, A + C + B, TICKED + B + C, id="no common version"),
        pytest.param(A, A + B + CHECK, A + C + CHECK, A + B + CHECK + C + CHECK, id="both add"),
        pytest.param(A + B, TICKED + B, A, TICKED, id="an open task removed"),
        pytest.param(A + B, TICKED + B, B, TICKED + B, id="a done task removed"),
        pytest.param(A + B, TICKED + B, A + B + CHECK, TICKED + B + CHECK, id="an open task edited"),
        pytest.param(A + B + C, TICKED + B + C, B + C + A, B + C + TICKED, id="a done task moved"),
        pytest.param(A + B + C, TICKED + B + C, C + A + B, C + TICKED + B, id="an open task moved"),
    ],
)
def test_both_sides_changes_are_kept_once(base, ours, theirs, merged):
    assert merge(base.encode(), ours.encode(), theirs.encode()) == (merged.encode(), [])
    assert merge(base.encode(), merged.encode(), theirs.encode())[0] == merged.encode()


def test_rewording_a_done_task_gives_way():
    reworded = "- [ ] Add the login page, with a logo"
    assert merge(A.encode(), TICKED.encode(), reworded.encode()) == (TICKED.encode(), [reworded])
