"""Who gets in, over plain HTTP."""

import contextlib
import socket

import pytest

from forge_supervisor.web import Door
from forge_supervisor.web.actions import ACTIONS
from tests.support import TWO_TASKS, WORK, Sandbox
from tests.web.serving import Site

SECRET = "sk-not-for-the-page"
PATHS = ("/", "/needs", "/review", "/tasks", "/events", "/static/page.css", "/nothing")


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("entry"), forks=True)) as box:
        box.env["SHOP_API_KEY"] = SECRET
        yield box.setup(TWO_TASKS + f"- [ ] Task 3: Use {SECRET} <b>here</b>\n", WORK)


@pytest.fixture(scope="module")
def site(box):
    return Site(box.start("web"))


def test_the_token_moves_from_the_address_to_a_cookie(site):
    answer = site.get(f"/tasks?token={site.token}&page=1", Cookie=None)
    assert (answer.status, answer.headers["Location"]) == (303, "/tasks?page=1")
    cookie, *attributes = answer.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(attributes)
    assert "Make the thing" in site.get("/tasks", Cookie=cookie).text


def test_nothing_is_served_or_done_without_the_token(site, box):
    for cookie in (None, f"forge-token-{site.port}=", f"forge-token-{site.port}={site.token[:-1]}é"):
        assert {site.get(f"{path}?token=%C3%A9", Cookie=cookie).status for path in PATHS} == {403}
        assert {site.post(f"/{name}", {"task": "1"}, Cookie=cookie).status for name in ACTIONS} == {403}
    assert not box.json("status")["paused"]


def test_only_our_own_names_are_answered(site):
    for host in (
        "shop.example",
        "localhost.example",
        "127.0.0.1.example",
        "a@localhost",
        "localhost:99999",
        "",
    ):
        assert site.get(f"/?token={site.token}", Host=host).status == 403


def test_a_tunnel_may_have_any_name_of_loopback_and_another_port(site):
    for host in ("localhost:9000", "[::1]:9000"):
        cookie = site.get(f"/?token={site.token}", Host=host, Cookie=None).headers["Set-Cookie"].split(";")[0]
        assert cookie.startswith("forge-token-9000=")
        assert site.post("/resume", Host=host, Cookie=cookie, Origin=f"http://{host}").status == 303


def test_changes_come_only_by_post_and_from_the_page_itself(site, box):
    for origin in (None, "null", "http://shop.example", f"http://127.0.0.1:{site.port + 1}"):
        assert site.post("/pause", Origin=origin).status == 403
    assert {site.get(f"/{name}?task=1").status for name in ACTIONS} == {405}
    assert not box.json("status")["paused"]
    assert site.post("/pause").status == 303
    assert box.json("status")["paused"]
    site.post("/resume")


def test_a_form_leads_back_only_to_this_site(site):
    for wanted in ("//shop.example", "/\\shop.example", "http://shop.example", "/\t/shop.example", ""):
        assert site.post("/resume", {"next": wanted}).headers["Location"] == "/"
    assert site.post("/resume", {"next": "/review?task=a%20b"}).headers["Location"] == "/review?task=a%20b"


def test_a_body_is_refused_before_it_is_read(site):
    assert site.ask("POST", "/tell", **{"Content-Length": "300000"}).status == 413
    assert site.ask("POST", "/tell", **{"Transfer-Encoding": "chunked"}).status == 411


def test_every_answer_has_the_content_policy(site):
    for answer in (
        site.get("/"),
        site.get("/", Cookie=None),
        site.get("/nothing"),
        site.get("/static/page.js"),
    ):
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_secrets_are_redacted_and_markup_is_text(site):
    for path in ("/tasks?page=x", "/review?task=3"):
        assert "Use [redacted SHOP_API_KEY] &lt;b&gt;here" in site.get(path).text


def test_a_refusal_says_why_and_keeps_what_was_typed(site):
    answer = site.post("/answer", {"task": "77", "text": "my long answer"})
    assert answer.status == 409
    assert "77" in answer.text
    assert "my long answer" in answer.text


def test_a_broken_plan_is_a_page_until_it_is_mended(site, box):
    plan = box.read()
    box.write("progress.md", "No tasks here.\n")
    broken = site.get("/review")
    box.write("progress.md", plan)
    assert broken.status == 409
    assert "progress.md" in broken.text
    assert site.get("/review").status == 200


def test_a_door_on_every_interface_is_exposed_and_still_refuses_strange_names():
    # A socket that was never bound has the wildcard address, and nothing can reach it.
    with socket.socket() as unbound:
        door = Door(unbound, "0.0.0.0", "token")
        assert door.exposed
        assert door.address.startswith(f"http://{socket.gethostname()}:")
        assert door.answers_to("192.0.2.7")
        assert not door.answers_to("shop.example")
