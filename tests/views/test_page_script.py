"""page.js in Chromium. The test answers the browser's requests itself, so that it decides when a page changes."""

import pytest
from playwright.sync_api import expect, sync_playwright

from forge_supervisor.views import pages
from tests.support import need as program
from tests.views.page_data import need, running, status, task

pytestmark = pytest.mark.slow

FRAME = pages.Frame(status())
STREAM = "window.EventSource = class extends EventTarget { constructor() { super(); window.events = this } close() {} }"


class Tab:
    def __init__(self, page):
        self.page, self.html, self.posted = page, "", []
        page.add_init_script(STREAM)
        page.route("**/*", self.answer)

    def answer(self, route):
        path = route.request.url.split("/", 3)[3]
        if path.startswith("static/"):
            route.fulfill(path=pages.STATIC.parent / path)
        elif route.request.method == "POST":
            self.posted.append(path)
            route.fulfill(status=400, body=pages.error("Not done", "It is too long."))
        else:
            route.fulfill(body=self.html, content_type="text/html")

    def open(self, html):
        self.html = html
        self.page.goto("http://127.0.0.1/")

    def update(self, html, sign):
        self.html = html
        self.page.evaluate("events.dispatchEvent(new Event('tasks'))")
        expect(self.page.get_by_text(sign)).to_be_attached()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 375, "height": 500}) as context:
        yield Tab(context.new_page())


def test_an_update_keeps_typing_focus_choice_and_place(tab):
    tab.open(pages.now(FRAME))
    tab.page.get_by_label("For which task").select_option("3.2")
    box = tab.page.get_by_label("Tell the agent")
    box.fill("Use tabs")
    box.press("ArrowLeft")
    place = box.bounding_box()["y"]
    later = status(sessions=[running(session=42, words="Another.")], in_hand=[], blocked=[], flagged=[])
    tab.update(pages.now(pages.Frame(later)), "Another.")
    assert box.bounding_box()["y"] == pytest.approx(place, abs=2)
    tab.page.keyboard.type("1")
    expect(box).to_have_value("Use tab1s")
    expect(tab.page.get_by_label("For which task")).to_have_value("3.2")


def test_an_answer_stays_with_its_question_while_others_come_and_go(tab):
    def asking(*names):
        return pages.needs(FRAME, [need(name=name, text=f"Why {name}?") for name in names])

    tab.open(asking("a", "b"))
    box = tab.page.locator("#question-b textarea")
    box.fill("Because")
    for names in ("cb", "bd", "e"):
        tab.update(asking(*names), f"Why {names.replace('b', '')}?")
        expect(box).to_be_focused()
        expect(box).to_have_value("Because")
    expect(tab.page.locator("article")).to_have_count(2)


def test_keys_are_letters_in_a_note_and_a_refusal_keeps_it(tab):
    tab.open(pages.review(FRAME, [task(), task("9")], task()))
    tab.page.keyboard.type("ujak?")
    tab.page.keyboard.press("Control+Enter")
    expect(tab.page.locator("#notice")).to_have_text("It is too long.")
    expect(tab.page.get_by_label("Note for the next attempt")).to_have_value("jak?")
    assert tab.posted == ["undo"]
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_lost_stream_is_shown_until_it_is_back(tab):
    tab.open(pages.now(FRAME))
    tab.page.evaluate("events.onerror()")
    expect(tab.page.get_by_text("Disconnected.")).to_be_in_viewport()
    tab.page.evaluate("events.onopen()")
    expect(tab.page.get_by_text("Disconnected.")).to_be_hidden()
