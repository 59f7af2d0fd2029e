"""What is particular to Gitea."""

import pytest

from forge_supervisor import hosts
from tests.hosts.gitea_site import SCOPES, GiteaSite

pytestmark = pytest.mark.slow


async def test_each_missing_scope_is_named(gitea):
    for scope in SCOPES:
        token = gitea.server.token(scopes=[each for each in (*SCOPES, "read:repository") if each != scope])
        async with gitea.open(token=token) as host:
            with pytest.raises(hosts.AccessError, match=scope):
                await host.require("pulls", "issues")


async def test_a_team_that_can_only_read_is_not_taken_for_writers(gitea_server):
    call = gitea_server.call
    call("POST", "orgs", username="company")
    site = GiteaSite(gitea_server, private=True, organisation="company")
    async with site.open() as host:
        assert await host.can_write("writer")
        units = {"repo.code": "read", "repo.pulls": "read"}
        team = call(
            "POST",
            "orgs/company/teams",
            name="readers",
            permission="read",
            units_map=units,
            includes_all_repositories=True,
        )
        call("PUT", f"teams/{team['id']}/members/stranger")
        with pytest.raises(hosts.AccessError, match="an admin"):
            await host.require("issues")
        site.call("PUT", "collaborators/bot", permission="admin")
        assert [await host.can_write(user) for user in ("writer", "stranger")] == [True, False]


async def test_git_pushes_with_the_token_and_an_edit_shows_in_a_private_repository(gitea_server, box):
    site = GiteaSite(gitea_server, private=True)
    box.commit()
    box.hook("pre-push", 'env > "$OUT/seen"')
    number = site.open_issue("A", by="stranger")
    site.edit(number, by="stranger", body="Harmful")
    async with site.open() as host:
        assert (await host.labelling(number, "forge")).editors == ("",)
        box.env |= host.git_environment()
    box.git("push", site.remote, "main")
    assert site.head("main") == box.git("rev-parse", "main")
    assert not (box.outside / "seen").exists()
