import pytest

from forge_supervisor.context.coverage import Shown
from forge_supervisor.context.handoff import Handoff
from forge_supervisor.context.transcript import Call, Message
from forge_supervisor.context.working_set import working_set
from tests.support import exact_count, source_text

CODE = source_text(400)
LINES = CODE.splitlines()


def read(path, first, last, **fields):
    text = "\n".join(LINES[first - 1 : last])
    call = Call("1", "Read", "read", path)
    return Message("tool", text, call, first_line=first, line_count=last - first + 1, **fields)


def ran(command, text="output"):
    return Message("tool", text, Call("1", "Bash", "shell", command))


def edited(path, after):
    return Message("tool", "", Call("1", "Edit", "edit", path, "", after))


def after(folder, *sessions, budget=3000, changed=()):
    handoff = Handoff(changed=list(changed))
    for messages in sessions:
        handoff = handoff.after_session(messages, messages)
    return working_set(handoff, folder, budget, exact_count())


@pytest.mark.parametrize(
    ("command", "spans"),
    [
        ("sed -n '10,20p' a.py", [(10, 20)]),
        ("sed -n '10,20p;50,55p' ./a.py 2>/dev/null", [(10, 20), (50, 55)]),
        ("nl -ba a.py | sed -n '395,$p'", [(395, 400)]),
        ("head -n 7 a.py; echo; cd sub && sed -n 30p ../a.py", [(1, 7), (30, 30)]),
        ("tail -n +50 a.py | head -5; sed -n 70,+2p a.py", [(50, 54), (70, 72)]),
        ("cat a.py | head", [(1, 10)]),
        ("cat a.py | wc -l", []),
        ("cat > a.py <<EOF\ncat a.py\nEOF", []),
        ("echo 'x; cat a.py'", []),
        ("sed -i '10,20p' a.py", []),
    ],
)
def test_ranges_that_the_shell_printed_count_as_read(box, command, spans):
    box.write("a.py", CODE)
    assert [(part.first, part.last) for part in after(box.root, [ran(command)]).shown] == spans


@pytest.mark.parametrize(
    "reading", [read("a.py", 100, 120), ran("sed -n 100,120p a.py", "\n".join(LINES[99:120]))]
)
def test_a_range_follows_edits_above_it_and_inside_it_whatever_made_them(box, reading):
    edits = (
        ["# above"] * 30
        + LINES[:99]
        + ["# first line, changed"]
        + LINES[100:110]
        + ["# inside"] * 3
        + LINES[110:]
    )
    box.write("a.py", "\n".join(edits))
    found = after(box.root, [reading], [ran("make format")])
    assert found.shown == (Shown("a.py", 130, 153, whole=False),)
    assert "\n".join(edits[129:153]) in found.text


@pytest.mark.parametrize("budget", [0, 100, 700, 2500])
def test_the_newest_ranges_are_kept_within_the_budget(box, budget):
    for n in range(10):
        box.write(f"f{n}.py", CODE)
    found = after(box.root, [read(f"f{n}.py", 1, 400) for n in range(10)], budget=budget)
    assert budget * 0.6 <= exact_count()(found.text) <= budget
    assert [part.path for part in found.shown] == ["f9.py", "f8.py", "f7.py", "f6.py", "f5.py"][
        : len(found.shown)
    ]


def test_a_long_range_is_cut_to_the_lines_around_the_last_edit(box):
    box.write("a.py", CODE.replace(LINES[299], "    mended = True"))
    box.write("b.py", CODE)
    sessions = [read("a.py", 1, 400), read("b.py", 1, 400)], [edited("a.py", "    mended = True")]
    (part,) = after(box.root, *sessions, budget=500).shown
    assert (part.path, part.first < 300 < part.last) == ("a.py", True)


def test_lines_that_were_cut_from_a_read_reach_the_next_session(box):
    box.write("a.py", CODE)
    assert after(box.root, [read("a.py", 5, 20, lines_cut=30)]).shown == (Shown("a.py", 5, 50, whole=False),)


def test_a_pointer_to_lines_already_seen_does_not_shrink_their_range(box):
    box.write("a.py", CODE)
    found = after(box.root, [read("a.py", 5, 40)], [read("a.py", 5, 5, repeat=True)], budget=900)
    assert found.shown == (Shown("a.py", 5, 40, whole=False),)


def test_changed_files_are_outlined_in_a_project_below_the_top_or_shown_whole_if_short(box):
    box.write("app/cart.py", "def total():\n" + CODE)
    box.write("app/small.py", "def fence():\n    return '```'\n")
    box.write("other/tax.py", "def rate():\n    return 2\n")
    changed = ["app/cart.py", "app/small.py", "app/gone.py", "other/tax.py"]
    found = after(box.root / "app", [], changed=changed)
    assert found.text == (
        "`cart.py`, outline:\n```\ntotal() 1-401\n```\n\n`small.py`, whole:\n````\ndef fence():\n    return '```'\n````"
    )
    assert found.shown == (Shown("small.py", 1, 2, whole=True),)


def test_nothing_ignored_binary_or_outside_the_project_is_shown(box):
    box.write(".gitignore", ".env\n")
    box.write(".env", "KEY=1\n")
    box.write("blob", b"\x00\x01")
    box.write("fine", "text\n")
    outside = box.write("../outside", "theirs\n")
    (box.root / "link-in").symlink_to(".env")
    (box.root / "link-out").symlink_to(outside)
    command = f"cat .env blob ../outside {outside} link-in link-out .git/config fine"
    assert [part.path for part in after(box.root, [ran(command)]).shown] == ["fine"]


def test_a_name_that_git_would_take_for_a_pattern_is_shown(box):
    box.write(":(odd)[id].py", "text\n")
    assert [part.path for part in after(box.root, [ran("cat './:(odd)[id].py'")]).shown] == [":(odd)[id].py"]
