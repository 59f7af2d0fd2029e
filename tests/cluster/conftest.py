import contextlib

import pytest

from tests.cluster.network import HUB, network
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


@pytest.fixture(params=["loopback", "namespaces"])
def frail_rig(box, needs_temporal, request):
    """With a server of its own, which the test may kill."""
    with contextlib.ExitStack() as stack:
        machines, place = None, {}
        if request.param == "namespaces":
            machines = stack.enter_context(network())
            place = {"host": HUB, "prefix": machines.hub}
        server = Temporal(box.outside / "temporal", **place)
        stack.callback(server.kill)
        yield stack.enter_context(rigged(box, server.start(), machines))
