import re
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest

from forge_supervisor.views import pages
from forge_supervisor.views.pages import charts, diff
from tests.views.page_data import change, need, running, session, status, task

FRAME = pages.Frame(status())
MARKUP = "\"'></textarea><blink style=x onclick=y>&amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append(dict(attributes, tag=tag))

    def handle_data(self, data):
        self.text += data

    def find(self, **wanted):
        return [element for element in self.elements if element.items() >= wanted.items()]

    def key(self, key):
        return [task_in(link["href"]) for link in self.find(**{"data-key": key})]


def task_in(address):
    return parse_qs(urlsplit(address).query).get("task", [None])[0]


def every_page(text):
    trims = [{"processor": text, "tokens": 1, "what": text, "call": 1}]
    shown = task(
        text,
        title=text,
        summary=text,
        decisions=[text],
        notice=text,
        flags=[{"type": text, "evidence": text}],
        checks=[{"command": text, "passed": False, "status": text, "output": text}],
        sessions=[session(agent=text, worker=text, handoff=text, trims=trims)],
        diff=[change(name, f"@@ -0,0 +1 @@ {text}\n+{text}\n") for name in (f"{text}.py", "a.html", text)],
    )
    working = [running(task=text, title=text, worker=text, words=text, steps=[text])]
    frame = pages.Frame(status(plan=text, sessions=working), pages.Notice(text))
    refusal = pages.Refusal(text, [{"id": text, "title": text, "why": text}])
    return [
        pages.now(frame),
        pages.needs(frame, [need(kind, text, text=text) for kind in ("question", "blocked", "step", "flag")]),
        pages.review(frame, [shown], shown, refusal),
        pages.review(frame, [], shown | {"state": "blocked", "question": text}),
        pages.tasks(frame, [shown]),
        pages.error(text, text, text, text),
    ]


def test_text_stays_text_and_nothing_is_inline():
    for page in map(Page, every_page(MARKUP)):
        assert MARKUP in page.text
        assert not page.find(tag="blink") + page.find(tag="style")
        assert all(script["src"] == "/static/page.js" for script in page.find(tag="script"))
        assert not [name for element in page.elements for name in element if re.match("style|on", name)]
        assert {field["value"] for field in page.find(tag="input", name="task")} <= {MARKUP}


def test_characters_that_reorder_or_steer_are_left_out():
    for html in every_page("a\u202eb\x07c"):
        assert "abc" in html
        assert not re.search("[\u202e\x07]", html)


@pytest.mark.parametrize(
    ("name", "back", "forth", "after_accept"),
    [("a/b.md:1", [], ["x&y #2"], "x&y #2"), ("x&y #2", ["a/b.md:1"], ["3"], "a/b.md:1")],
)
def test_keys_follow_the_queue_and_accept_leads_to_an_unseen_task(name, back, forth, after_accept):
    queue = [task("a/b.md:1"), task("x&y #2"), task("3", seen=True)]
    page = Page(pages.review(FRAME, queue, task(name)))
    assert (page.key("k"), page.key("j")) == (back, forth)
    assert {task_in(field["value"]) for field in page.find(name="next")} == {after_accept}


def test_only_a_finished_task_can_be_accepted_and_only_a_commit_undone():
    def actions(**more):
        return [form["action"] for form in Page(pages.review(FRAME, [], task(**more))).find(tag="form")]

    assert actions() == ["/accept", "/undo"]
    assert actions(commit=None) == ["/accept"]
    assert actions(state="blocked", reason="Why?") == ["/answer"]
    assert actions(state="blocked", reason=need("step")["text"]) == ["/done", "/skip"]


def test_long_lists_are_paged_and_a_page_past_the_end_is_the_last():
    listed = [task(str(number)) for number in range(1000)]
    last = Page(pages.tasks(FRAME, listed, page=99))
    assert "Page 10 of 10" in last.text
    assert len(last.find(tag="li")) == 100
    middle = Page(pages.review(FRAME, listed, listed[500]))
    assert len(middle.find(tag="a")) < 60
    assert [task_in(link["href"]) for link in middle.find(**{"aria-current": "true"})] == ["500"]


def test_empty_pages_say_so():
    idle = pages.Frame(
        status(running=False, sessions=[], checks=[], in_hand=[], tasks=dict.fromkeys(status()["tasks"], 0))
    )
    assert "No task is open" in pages.now(idle)
    assert "Nothing needs you" in pages.needs(idle, [])
    assert "Nothing to review yet" in pages.review(idle, [], None)
    assert "All reviewed" in pages.review(idle, [task(seen=True)], None)


def test_a_diff_is_numbered_and_a_string_is_coloured_across_lines():
    patch = '@@ -7,2 +7,3 @@\n x = """a\n-b"""\n+\n+def c"""\n\\ No newline at end of file\n'
    (hunk,) = diff.read_diff([change(patch=patch)]).files[0].hunks
    numbers = [(line.old, line.new) for line in hunk]
    assert numbers == [(None, None), (7, 7), (8, None), (None, 8), (None, 9), (None, None)]
    assert hunk[4].text.startswith('<span class="string">def c')


def test_a_huge_diff_is_cut_with_notices():
    long = change("long.js", "@@ -0,0 +1 @@\n+" + "x" * 100_000)
    binary = change("logo.png", "", added=None, removed=None, notice="A binary file.")
    many = [change(f"{number}.txt", "@@ -0,0 +1,999 @@\n" + "+line\n" * 999) for number in range(150)]
    page = Page(pages.review(FRAME, [], task(diff=[long, binary, *many])))
    assert len(page.find(tag="tr")) == diff.MOST_LINES
    for notice in ("99,600 more characters", "A binary file.", "400 more lines", "52 more files"):
        assert notice in page.text


def test_a_curve_that_passes_the_ceiling_stays_in_its_box_and_trims_sit_on_it():
    trims = [{"call": 1}, {"call": 9}, {"call": None}]
    shape = charts.curve(session(), [0, 15_000, 30_000], trims)
    assert (shape["points"], shape["ceiling"]) == ("0.0,100.0 50.0,50.0 100.0,0.0", 50)
    assert [mark[:2] for mark in shape["trims"]] == [(50, 50), (100, 0)]
