"""Faults, limits, paging, and where the token goes."""

import time

import pytest

from forge_supervisor import hosts
from forge_supervisor.config.model import HostSettings
from forge_supervisor.errors import ConfigError
from forge_supervisor.hosts import client
from forge_supervisor.text import Redactor
from tests.hosts.serving import serving
from tests.hosts.test_hosts import with_branch


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0))


async def test_every_page_is_read_through_faults(github):
    github.fake.page_size = 2
    numbers = [github.open_issue("A") for _ in range(5)]
    github.fail_next("GET", "issues", 502)
    github.fail_next("GET", "issues", 429, headers={"Retry-After": "0"})
    async with github.open() as host:
        assert [each.number for each in await host.issues("forge")] == numbers


@pytest.mark.parametrize("status", [502, None])
async def test_a_post_whose_fate_is_unknown_is_not_repeated(github, box, status):
    with_branch(github, box)
    github.fail_next("POST", "pulls", status, after=True)
    github.fail_next("POST", "comments", status, after=True)
    async with github.open() as host:
        number = (await host.open_pull("forge/work", "main", "Work", "")).number
        with pytest.raises(hosts.UnavailableError):
            await hosts.comment_once(host, number, "key", "Once")
        await hosts.comment_once(host, number, "key", "Once")
    assert (len(github.pulls()), len(github.posted(number))) == (1, 1)


async def test_nothing_is_sent_until_a_rate_limit_ends(github):
    reset = int(time.time()) + 900
    github.fail_next("GET", "issues", 403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset})
    async with github.open() as host:
        for _ in range(2):
            with pytest.raises(hosts.UnavailableError) as raised:
                await host.issues("forge")
            assert raised.value.retry_at == pytest.approx(reset, abs=30)
    assert len(github.fake.requests) == 1


async def test_the_token_follows_no_redirect_or_link_elsewhere(github):
    elsewhere = github.fake.storage_url
    github.job("abc", "failure", log="FAILED test_a\n##[error]Exit 1\nCleaning up")
    github.status("abc", "failure", url=f"{elsewhere}/1")
    github.fail_next("GET", "issues", 301, headers={"Location": f"{elsewhere}/1"})
    async with github.open() as host:
        with pytest.raises(hosts.HostError, match="redirects"):
            await host.issues("forge")
        logs = [await host.log_end(each) for each in (await host.checks("abc")).failed]
    assert logs == ["", "FAILED test_a\n##[error]Exit 1"]
    assert [each.headers.get("authorization") for each in github.fake.storage_requests] == [None]


async def test_a_missing_permission_is_named_on_github(github):
    async with github.open() as host:
        github.fake.scopes = "gist, public_repo"
        with pytest.raises(hosts.AccessError, match="scope `repo`"):
            await host.require("pulls")
        github.fake.scopes = None
        github.fail_next("POST", "pulls", 403)
        with pytest.raises(hosts.AccessError, match="Pull requests: write"):
            await host.require("pulls")
        github.fake.roles["bot"] = "read"
        with pytest.raises(hosts.AccessError, match="cannot write"):
            await host.require("issues")


async def test_a_token_from_gh_is_learned_and_never_offered_to_gitea(github, box):
    gh = box.write("bin/gh", f"#!/bin/sh\necho {github.token}\n", executable=True)
    environment, redact = {"PATH": str(gh.parent)}, Redactor()
    async with hosts.open_host(HostSettings(), f"{github.url}/acme/app.git", environment, redact) as host:
        assert (await host.identity()).login == "bot"
    assert redact(github.token) == "[redacted HOST_TOKEN]"
    environment["GH_TOKEN"] = github.token
    with pytest.raises(hosts.AccessError, match="Set GITEA_TOKEN"):
        async with hosts.open_host(HostSettings(kind="gitea"), f"{github.url}/a/b", environment, redact):
            pass


async def test_gitlab_is_told_what_works():
    with (
        serving(lambda request: (401, "", {"X-Gitlab-Meta": "{}"})) as url,
        pytest.raises(ConfigError, match="only `--branch` and `--push`"),
    ):
        async with hosts.open_host(HostSettings(), f"{url}/group/sub/app.git", {}, Redactor()):
            pass
