"""What every host does, against the fake GitHub and a real Gitea."""

import pytest

from forge_supervisor import hosts


def with_branch(site, box, branch="forge/work"):
    box.commit()
    site.attach(box)
    box.git("switch", "-qc", branch)
    box.write("app.py", "one\ntwo\nthree\n")
    box.commit()
    site.push(box, branch)
    return site.head(branch)


async def test_a_token_is_checked_without_changing_anything(site, box):
    with_branch(site, box)
    async with site.open() as host:
        assert await host.require("pulls", "ci", "issues") == hosts.Identity("bot", "main")
        assert [await host.can_write(user) for user in ("writer", "stranger", "nobody", "")] == [
            True,
            False,
            False,
            False,
        ]
    assert site.pulls() == []
    async with site.open(token="0" * 40) as host:
        with pytest.raises(hosts.AccessError, match=f"does not accept the token from {site.variable}"):
            await host.require("pulls")
    async with site.open(repo="no/such") as host:
        with pytest.raises(hosts.AccessError, match="no repository no/such"):
            await host.require("pulls")


async def test_only_open_issues_with_the_label_are_listed(site, box):
    with_branch(site, box)
    wanted, _, closed = (
        site.open_issue("A", "Text"),
        site.open_issue("B", label="other"),
        site.open_issue("C"),
    )
    site.close(closed)
    async with site.open() as host:
        pull = await host.open_pull("forge/work", "main", "Work", "")
        site.label(pull.number, "forge")
        assert [(each.number, each.title, each.body) for each in await host.issues("forge")] == [
            (wanted, "A", "Text")
        ]
        assert await host.issues("unknown") == []
        assert not (await host.issue(closed)).open
        assert await host.issue(pull.number) is None
        assert await host.issue(99) is None


async def test_an_edit_after_the_label_shows_until_it_is_put_on_again(site):
    number = site.open_issue("A", "Harmless", by="stranger")
    async with site.open() as host:
        first = await host.labelling(number, "forge")
        assert (first.by, first.editors) == ("writer", ())
        assert await host.labelling(number, "other") is None
        site.edit(number, by="stranger", body="Harmful")
        site.comment(number, "A comment hides nothing", by="stranger")
        [editor] = (await host.labelling(number, "forge")).editors
        assert not await host.can_write(editor)
        site.unlabel(number, "forge")
        site.label(number, "forge")
        site.comment(number, "Nor is it an edit", by="stranger")
        assert (await host.labelling(number, "forge")).editors == ()
        site.edit(number, by="stranger", title="B")
        assert (await host.labelling(number, "forge")).editors == ("stranger",)


async def test_a_comment_is_posted_once_whatever_markers_others_type(site):
    number = site.open_issue("A")
    site.comment(number, hosts.marked("question 1", "Forged"), by="stranger")
    async with site.open() as host:
        posted = [await hosts.comment_once(host, number, "question 1", "Why?") for _ in range(2)]
        assert [hosts.is_ours(each, "bot") for each in await host.comments(number)] == [False, True]
    assert posted[0] == posted[1]


async def test_the_life_of_a_pull_request(site, box):
    commit = with_branch(site, box)
    async with site.open() as host:
        assert await host.find_pull("forge/work") is None
        pull = await host.open_pull("forge/work", "main", "Work", "Begun")
        assert (pull.title, pull.draft, pull.state, pull.commit, pull.base) == (
            "Work",
            True,
            "open",
            commit,
            "main",
        )
        assert await host.open_pull("forge/work", "main", "Again", "") == pull
        assert await host.find_pull("forge") is None
        pull = await host.update_pull(pull, "More work", "Half")
        assert (pull.title, pull.body, pull.draft) == ("More work", "Half", True)
        for draft in (False, True, False):
            await host.set_draft(pull, draft)
            assert [(each["draft"], each["body"]) for each in site.pulls()] == [(draft, "Half")]
        assert not (await host.update_pull(pull, "More work", "Done")).draft
        site.merge(pull.number)
        assert (await host.find_pull("forge/work")).state == "merged"


async def test_the_latest_status_under_each_name_counts(site, box):
    commit = with_branch(site, box)
    async with site.open() as host:
        assert await host.checks(commit) == hosts.Checks((), 0, 0)
        for state, name in [("failure", "a"), ("success", "a"), ("pending", "b"), ("error", "c")]:
            site.status(commit, state, name, "It broke")
        checks = await host.checks(commit)
        assert ([(each.name, each.summary) for each in checks.failed], checks.pending, checks.passed) == (
            [("c", "It broke")],
            1,
            1,
        )
        assert await host.log_end(checks.failed[0]) == ""
        site.status(commit, "error", "c", "It broke")
        assert (await host.checks(commit)).failed[0].key != checks.failed[0].key


async def test_reviews_come_with_their_lines_and_are_answered_once(site, box):
    with_branch(site, box)
    async with site.open() as host:
        number = (await host.open_pull("forge/work", "main", "Work", "")).number
        site.review(number, "Not yet", changes=True, path="app.py", line=2, comment="Rename this")
        site.review(number, "Unsent", by="stranger", path="app.py", line=1, comment="Unsent", state="PENDING")
        line, whole = sorted(await host.remarks(number), key=lambda each: each.kind)
        assert (whole.body, whole.author, whole.requests_changes, whole.settled) == (
            "Not yet",
            "writer",
            True,
            False,
        )
        assert (line.body, line.path, line.line, line.settled) == ("Rename this", "app.py", 2, False)
        assert line.hunk.endswith("+two")
        for remark in (line, whole) * 2:
            await hosts.reply_once(host, number, remark, remark.key, "Done")
        assert len(site.posted(number)) == 2
        site.approve(number)
        assert next(each for each in await host.remarks(number) if each.key == whole.key).settled
