import textwrap

import pytest

from forge_supervisor import plan


@pytest.fixture
def read(tmp_path):
    """Parses bytes, or text that may be indented to suit the test, as a plan in an empty project."""

    def parse(content, name="progress.md", **options):
        raw = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        return plan.parse(raw, tmp_path / name, tmp_path, plan.Choices(**options))

    return parse


@pytest.fixture
def write(tmp_path):
    def create(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return create
