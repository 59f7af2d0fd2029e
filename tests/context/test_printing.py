import pytest

from forge_supervisor.context.printing import Printed, located, only_printed, printed
from forge_supervisor.context.transcript import Message


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("cat -n 'my file.py'", Printed("my file.py")),
        ("cd src && cat a.py", Printed("src/a.py")),
        ("sed -n '20,80p' a.py", Printed("a.py", 20, whole=False, last=80)),
        ("nl -ba a.py | sed -n '20,$p'", Printed("a.py", 20, whole=False)),
        ("tail -n +11 a.py | sed -n 5,9p | head -3", Printed("a.py", 15, whole=False, last=17)),
        ("head -n 40 a.py", Printed("a.py", whole=False, last=40)),
        ("cat a.py | grep x", None),
        ("cat a.py b.py", None),
        ("cat >a.py", None),
        ("cat a.py; make", None),
        ("sed -i 1,5p a.py", None),
        ("cat 'a.py", None),
    ],
)
def test_a_command_that_only_prints_a_range_of_one_file_is_known(command, file):
    assert only_printed(command) == file


def test_each_step_of_a_command_is_told_apart():
    assert printed("cat a.py b.py; make") == [Printed("a.py"), Printed("b.py"), None]


@pytest.mark.parametrize(
    ("output", "first", "lines"),
    [
        ("\none\ntwo\n\n", 1, (1, 3)),
        ("one\ntwo", 1, (1, 3)),
        ("     3\ttwo\n     4\t\n", 3, (3, 1)),
        ("one\nother\n", 2, (None, 0)),
        ("two\nand more\n", 3, (None, 0)),
        ("", 9, (None, 0)),
    ],
    ids=["exact", "stripped", "numbered", "changed", "longer", "past the end"],
)
def test_output_counts_as_lines_of_a_file_only_if_the_file_has_them(output, first, lines):
    result = located(Message("tool", output), first, "\none\ntwo\n\n")
    assert (result.first_line, result.line_count) == lines
