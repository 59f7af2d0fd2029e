import os
import signal

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import Sandbox  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs under `make test-slow`, not `make test`")
    # A run started with `&` ignores these, and so would every child that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture
def box(tmp_path):
    sandbox = Sandbox(tmp_path, forks=True)
    yield sandbox
    sandbox.close()


@pytest.fixture
def github(tmp_path):
    """An empty repository on a fake GitHub."""
    from tests.hosts import github_site

    with github_site.running(tmp_path / "github.git") as made:
        yield made


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    from tests.hosts import gitea_site

    if not gitea_site.PROGRAM.exists():
        pytest.skip("needs Gitea, which `make .venv/gitea/bin/gitea` installs")
    with gitea_site.running(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(gitea_server):
    """An empty repository on a real Gitea. Mark the test slow."""
    from tests.hosts import gitea_site

    return gitea_site.GiteaSite(gitea_server)


@pytest.fixture(params=["github", pytest.param("gitea", marks=pytest.mark.slow)])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped where nothing may be: {report.longrepr}"
    return report
