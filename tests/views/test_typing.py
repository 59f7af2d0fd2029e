import pytest
from rich.cells import cell_len

from forge_supervisor.views.editor import Editor
from forge_supervisor.views.keys import Key, KeyDecoder


def typed(*reads):
    decoder, editor = KeyDecoder(), Editor()
    for data in reads:
        for key in decoder.feed(data):
            editor.press(key)
    return editor


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("naïvx\x7fe 注文", "naïve 注文"),
        ("ac\x1b[Db\x01>\x05<", ">abc<"),
        ("one two \x17three", "one three"),
        ("gone\x15xkept\x1b[H\x1b[3~", "kept"),
        ("a\x1b[15~\x1b[1;5C\x02b", "ab"),
        ("\x1b[200~one\r\ntwo\x1b[2J\x7f\x1b[201~!", "one\ntwo!"),
    ],
)
def test_a_line_is_the_same_however_its_bytes_arrive(keys, line):
    data = keys.encode()
    assert typed(data).text == line
    assert typed(*(bytes([byte]) for byte in data)).text == line


def test_escape_is_known_by_the_silence_after_it():
    decoder = KeyDecoder()
    assert decoder.feed(b"\x1b") == []
    assert decoder.feed(b"") == [Key("escape")]


def test_a_paste_presses_no_key():
    assert KeyDecoder().feed(b"\x1b[200~xy\x1b[201~") == [Key("paste", "xy")]


def test_a_long_line_shows_its_cursor():
    drawn = typed(("注文" * 100 + "end").encode()).drawn(30).plain
    assert cell_len(drawn) <= 30
    assert drawn.endswith("end ")
