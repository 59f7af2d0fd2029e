import pytest

from forge_supervisor.guard.pivots import choose


@pytest.mark.parametrize(
    ("share", "signs", "kind", "strategy"),
    [
        (0.4, {"circling"}, "complex", "continue"),
        (0.6, set(), "complex", "continue"),
        (0.6, {"rereading"}, "complex", "chunk"),
        (0.6, {"rereading"}, "simple", "continue"),
        (0.75, set(), "simple", "continue"),
        (0.75, {"wandering"}, "simple", "compress"),
        (0.75, set(), "research", "chunk"),
        (0.9, {"circling"}, "research", "export"),
        (0.95, set(), "simple", "spawn"),
    ],
)
def test_the_matrix(share, signs, kind, strategy):
    assert choose(share, signs, kind) == strategy
