import os

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import Sandbox  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs under `make test-slow`, not `make test`")


@pytest.fixture
def box(tmp_path):
    sandbox = Sandbox(tmp_path, forks=True)
    yield sandbox
    sandbox.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped where nothing may be: {report.longrepr}"
    return report
