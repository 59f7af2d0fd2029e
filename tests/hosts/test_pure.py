"""Addresses, environments, and text that is safe to post."""

import pytest

from forge_supervisor import hosts
from forge_supervisor.config.model import HostSettings
from forge_supervisor.errors import ConfigError
from forge_supervisor.hosts.address import locate
from forge_supervisor.text import Redactor


@pytest.mark.parametrize(
    ("remote", "kind", "url"),
    [
        ("git@github.com:a/b.git", "github", "https://github.com"),
        ("ssh://git@ssh.github.com:443/a/b", "github", "https://github.com"),
        (
            "https://me:secret@gitea.example:8443/sub/path/a/b.git/",
            "gitea",
            "https://gitea.example:8443/sub/path",
        ),
        ("ssh://git@code.example:2222/a/b.git", None, "https://code.example"),
        ("http://[::1]:3000/a/b", None, "http://[::1]:3000"),
        ("gitlab.example:group/a/b.git", "gitlab", "https://gitlab.example"),
    ],
)
def test_the_remote_tells_the_address(remote, kind, url):
    assert locate(HostSettings(), remote) == hosts.Address(kind, url, "a/b")


@pytest.mark.parametrize(
    "remote", [None, "/srv/a/b.git", "file:///srv/a/b", "http://code.example/a/b", "https://x:y/a/b"]
)
def test_a_remote_that_tells_no_safe_address_needs_the_settings(remote):
    with pytest.raises(ConfigError, match=r"host\.url"):
        locate(HostSettings(), remote)
    assert locate(HostSettings(url="http://code.example/", repo="a/b"), remote).url == "http://code.example"


def test_tokens_are_withheld_only_when_a_host_is_in_use(monkeypatch):
    for name in ("GH_TOKEN", "COPY"):
        monkeypatch.setenv(name, "the-same-token")
    assert "GH_TOKEN" in hosts.work_environment(HostSettings())
    assert "the-same-token" not in hosts.work_environment(HostSettings(pr=True)).values()


@pytest.mark.parametrize(
    "syntax",
    [
        "@o",
        "#1",
        "!1",
        "GH-1",
        "<!--",
        "<img",
        "![",
        "](",
        "]:",
        "&#64;",
        "&commat;",
        "://",
        "/issues/",
        "/pull/",
    ],
)
def test_syntax_is_broken_and_reads_the_same(syntax):
    text = f"Fixes {syntax}x"
    made = hosts.safe(text, Redactor())
    assert syntax not in made
    assert made.replace("\u2060", "") == text


def test_secrets_go_before_the_text_is_cut():
    text = f"my-own-\x1b[0msecret ghp_{'a' * 36} " + "@x" * 500
    made = hosts.safe(text, Redactor({"A_KEY": "my-own-secret"}), 100)
    assert made.startswith("[redacted A_KEY] [redacted] ")
    assert len(made) <= 100
