import pytest

from tests.cluster.rig import PROGRAM, Temporal, rigged


@pytest.fixture(scope="session")
def needs_temporal():
    if not PROGRAM.exists():
        pytest.skip("needs Temporal, which `make .venv/temporal/bin/temporal` installs")


@pytest.fixture(scope="session")
def shared_temporal(needs_temporal, tmp_path_factory):
    server = Temporal(tmp_path_factory.mktemp("temporal"), remembers=False)
    try:
        yield server.start()
    finally:
        server.kill()


@pytest.fixture
def rig(box, shared_temporal):
    """Each test's remote has a task queue of its own."""
    with rigged(box, shared_temporal) as made:
        yield made


@pytest.fixture
def own_rig(box, needs_temporal):
    """With a server that the test starts, and may kill."""
    server = Temporal(box.outside / "temporal")
    try:
        with rigged(box, server) as made:
            yield made
    finally:
        server.kill()
