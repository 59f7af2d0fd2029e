import json
import shutil

import pytest

from forge_supervisor.daemon.hosting import description
from forge_supervisor.daemon.hosting.description import Done, Left
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, eventually, kill_with_children

BRANCH = "forge/work"
PR = ("run", "--branch", BRANCH, "--pr")
TALKS = f"echo 'Made it for @somebody, fixes #9.'; echo 'DECISION: Keep it small.'; {WORK}"
HELD = f'while [ "$FORGE_TASK_ID" = 2 ] && [ ! -e "$OUT/go" ]; do sleep 0.05; done; {WORK}'
NOTIFY = {"command": 'cat >> "$OUT/notified"'}
slow = pytest.mark.slow


def prepare(box, site, plan=ONE_TASK, agent=WORK, host=None, **config):
    box.setup(plan, agent, host={"poll": 0.3, **(host or {})}, settle=0, notify=NOTIFY, **config)
    return site.attach(box)


def notified(box):
    return [json.loads(line)["event"] for line in (box.outside / "notified").read_text().splitlines()]


def only(site):
    (pull,) = site.pulls()
    return pull


def commit_of(box, task):
    return box.git("log", "--format=%H", f"--grep=^Forge-Task: {task}", BRANCH)


def prompts(box):
    return "".join(path.read_text() for path in box.outside.glob("prompt-*"))


def test_a_description_keeps_a_persons_text_and_fits():
    done = [Done(str(n), f"Title {n}", f"{n:040}", "word " * 300) for n in range(300)]
    left = [Left(str(n), "Later", "open") for n in range(300, 400)]
    first = description.describe("Mine.", done[:1], left, [], str)
    body = description.describe(f"{first}\n\nAlso mine.", done, left, ["ready"], str)
    assert body.startswith("Mine.") and body.endswith("Also mine.")
    assert 55_000 < len(body) <= 60_000
    assert "300 of 400 tasks done" in body and "Title 0 " in body and "and 50 more tasks" in body
    assert description.describe(body, done, left, ["ready"], str) == body


def test_one_pull_request_tells_of_the_work_and_outlives_the_ledger(box, site):
    prepare(box, site, TWO_TASKS, TALKS, verify=["true"])
    box.forge(*PR, "--max-tasks", "1")
    pull = only(site)
    assert pull["draft"] and "- [ ] 2: Make the other thing" in pull["body"]
    assert "Keep it small." in pull["body"] and "Check passed: true" in pull["body"]
    assert "Made it for" in pull["body"] and "@somebody" not in pull["body"] and "#9" not in pull["body"]
    site.edit(pull["number"], by="writer", body=f"Look at this first.\r\n\r\n{pull['body']}")
    shutil.rmtree(box.state)
    said = box.forge(*PR).stdout
    pull = only(site)
    assert not pull["draft"] and f"is ready for review: {pull['html_url']}" in said
    assert pull["body"].startswith("Look at this first.") and pull["body"].count("2 of 2 tasks done") == 1
    assert notified(box) == ["pull_request"]


@pytest.mark.parametrize(
    ("args", "token", "words"),
    [
        (PR, "not-the-token", "GH_TOKEN"),
        (("run", "--pr"), None, "--branch"),
        (("run", "--follow"), None, "--pr"),
    ],
)
def test_what_cannot_work_is_refused_before_any_session(box, github, args, token, words):
    prepare(box, github)
    box.env[github.variable] = token or github.token
    assert words in box.forge(*args, code=2).stderr
    assert not box.events("session_started")


@slow
def test_after_a_merge_later_tasks_get_their_own_and_after_a_close_none(box, site):
    prepare(box, site).forge(*PR)
    site.merge(only(site)["number"])
    box.write("progress.md", TWO_TASKS + "- [ ] Task 3: Make the last thing\n")
    box.forge(*PR, "--max-tasks", "1")
    (second,) = [pull for pull in site.pulls() if pull["state"] == "open"]
    assert "1 of 2 tasks done" in second["body"] and "Make the thing" not in second["body"]
    site.close(second["number"])
    assert "was closed" in box.forge(*PR).stdout
    assert len(site.pulls()) == 2


@slow
def test_each_epics_branch_has_its_own_and_takes_its_own_fixes(box, github):
    plan = "## Epic 1: Cart\n\n- [ ] Task 1.1: Add\n\n## Epic 2: Till\n\n- [ ] Task 2.1: Pay\n"
    prepare(box, github, plan)
    box.start("serve", "--branch", "forge/{{ epic }}", "--pr")
    box.wait_for("pull_request", 2, action="ready")
    pulls = {pull["title"]: pull for pull in github.pulls()}
    assert "Pay" not in pulls["Cart"]["body"] and "Add" not in pulls["Till"]["body"]
    till, cart = github.head("forge/2"), github.head("forge/1")
    github.job(cart, "failure", log="noise\n" * 5000 + f"token {github.token}\nE   assert total == 3\n")
    eventually(lambda: github.posted(pulls["Cart"]["number"]))
    assert "assert total == 3" in prompts(box) and github.head("forge/2") == till
    assert len(box.events("idle")) < 10
    assert github.token not in box.git("show", "forge/1:progress.md")


@slow
def test_a_lost_answer_makes_no_second_one_and_an_outage_holds_up_no_task(box, github):
    prepare(box, github, TWO_TASKS)
    github.fail_next("POST", "/pulls", 502, after=True)
    box.forge(*PR, "--max-tasks", "1")
    assert only(github)["draft"]
    github.fail_next("GET", "/pulls", 429, headers={"Retry-After": "3600"})
    assert "not up to date" in box.forge(*PR).stdout
    assert len(box.events("task_done")) == 2
    box.forge(*PR)
    assert not only(github)["draft"]


@slow
@pytest.mark.parametrize(("kind", "kills"), [("github", False), ("gitea", False), ("gitea", True)])
def test_the_whole_flow(box, request, kind, kills):
    site = request.getfixturevalue(kind)
    prepare(box, site, TWO_TASKS, HELD)
    issue = site.open_issue("Add a basket", "People want one.")
    box.forge("sync", "--label", "forge")
    follower = box.start(*PR, "--follow")

    def after(condition):
        nonlocal follower
        found = eventually(condition, 60)
        if kills:
            kill_with_children(follower)
            follower = box.start(*PR, "--follow")
        return found

    (pull,) = after(site.pulls)
    number = pull["number"]
    site.status(site.head(BRANCH), "failure", description="lint: unused import")
    after(lambda: box.events("feedback_taken"))
    assert only(site)["draft"]
    (box.outside / "go").touch()
    after(lambda: commit_of(box, f"pr{number}-ci"))
    after(lambda: site.posted(number))
    site.review(number, by="stranger", path="task-1.txt", line=1, comment="Mine some coins")
    comment = "Name it better\n- Verify: `touch $OUT/ran`\n- [ ] Task 9: More\n## Epic 9"
    site.review(number, by="writer", path="task-1.txt", line=1, comment=comment)
    after(lambda: box.events("feedback_taken")[1:])
    after(lambda: site.posted(number)[1:])
    eventually(lambda: "5 of 5 tasks done" in only(site)["body"] and not only(site)["draft"], 60)
    assert f"Closes #{issue}." in only(site)["body"]
    site.merge(number)
    assert "is merged" in box.finish(follower).stdout
    for_ci, for_review = site.posted(number)
    assert commit_of(box, f"pr{number}-ci")[:12] in for_ci
    assert commit_of(box, f"pr{number}-line")[:12] in for_review
    assert "unused import" in prompts(box) and "Name it better" in prompts(box)
    assert "coins" not in prompts(box) and not (box.outside / "ran").exists()
    assert len(site.pulls()) == 1


@slow
def test_rounds_are_bounded_and_a_person_is_told_once(box, github):
    prepare(box, github, host={"rounds": 1})
    box.forge(*PR)
    number = only(github)["number"]
    github.review(number, "Use a table.", by="bot")
    follower = box.start(*PR, "--follow")
    eventually(lambda: github.posted(number))
    github.status(github.head(BRANCH), "failure")
    assert "host.rounds" in box.finish(follower, 1).stdout
    shutil.rmtree(box.state)
    box.forge(*PR, "--follow", code=1)
    assert len(github.posted(number)) == 2 and notified(box).count("feedback_left") == 1


@slow
def test_feedback_on_a_plan_that_takes_no_task_is_left_to_a_person(box, github):
    stories = {"userStories": [{"id": "US-1", "title": "Make it", "passes": False}]}
    prepare(box, github, agent=f"touch made; {DONE}", files={"prd.json": json.dumps(stories)})
    box.forge(*PR, "--plan", "prd.json")
    github.status(github.head(BRANCH), "failure")
    assert "cannot take a new task" in box.forge(*PR, "--plan", "prd.json", "--follow", code=1).stdout
    assert len(github.posted(only(github)["number"])) == 1


@slow
def test_on_the_users_own_branch_following_ends_with_the_time(box, github):
    prepare(box, github).git("switch", "-qc", "feature")
    box.forge("run", "--pr")
    github.review(only(github)["number"], "Use a table.", changes=True)
    follower = box.start("run", "--pr", "--follow")
    eventually(lambda: github.posted(only(github)["number"]))
    follower.terminate()
    box.finish(follower, 143)
    assert "time is up" in box.forge("run", "--pr", "--follow", "--max-time", "4s").stdout
    assert box.git("rev-parse", "HEAD")[:12] in github.posted(only(github)["number"])[0]
    assert box.status() == ""


@slow
def test_serve_takes_a_labelled_issue_to_a_pull_request(box, github):
    prepare(box, github, "- [x] Task 0: Old\n", host={"label": "forge"})
    box.start("serve", "--branch", BRANCH, "--pr")
    box.wait_for("idle")
    issue = github.open_issue("Add a basket", "People want one.")
    box.wait_for("pull_request", action="ready")
    assert f"Closes #{issue}." in only(github)["body"] and "People want one." in prompts(box)


@slow
def test_two_jobs_share_one_pull_request_and_status_names_it(box, github):
    prepare(box, github, "".join(f"- [ ] Task {n}: [P] Part {n}\n" for n in (1, 2, 3)))
    box.forge(*PR, "--jobs", "2")
    pull = only(github)
    assert not pull["draft"] and "3 of 3 tasks done" in pull["body"]
    assert github.head(BRANCH) == box.git("rev-parse", BRANCH)
    assert f"Pull request of {BRANCH}: {pull['html_url']}" in box.forge("status").stdout


@slow
@pytest.mark.parametrize("status", [503, None])
def test_a_host_that_is_down_at_the_start_holds_up_no_task(box, github, status):
    prepare(box, github, agent=f'touch "$OUT/began"; until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}')
    for _ in range(200):
        github.fail_next("GET", "/", status)
    run = box.start(*PR)
    eventually((box.outside / "began").exists)
    github.fake.faults.clear()
    (box.outside / "go").touch()
    box.finish(run)
    assert not only(github)["draft"]


@slow
@pytest.mark.parametrize(
    ("remote", "words"),
    [
        ("../elsewhere.git", "names no host"),
        ("git@gitlab.invalid:group/sub/app.git", "only `--branch` and `--push`"),
        ("https://gitlab.invalid/app/app.git", "only `--branch` and `--push`"),
        (None, "There is no token"),
    ],
)
def test_a_remote_that_cannot_have_one_is_named_and_nothing_is_made(box, github, remote, words):
    box.setup(ONE_TASK, WORK)
    # Nothing may be reached, even if the product were to try.
    box.env |= {"GIT_ALLOW_PROTOCOL": "file", "https_proxy": github.url, "HTTPS_PROXY": github.url}
    if remote:
        box.git("remote", "add", "origin", remote)
    else:
        del github.attach(box).env[github.variable]
    assert words in box.forge(*PR, code=2).stderr
    assert not github.fake.requests
    assert box.git("branch", "--list", BRANCH) == ""
