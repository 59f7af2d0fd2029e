"""Paths as people write them in constraints and `protected_paths`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_supervisor.globs import matches


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("app/[user-id]/*", "app/[user-id]/edit/page.tsx", "app/u/page.tsx"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[[...slug]]/", "app/[[...slug]]/page.tsx", "app/s/page.tsx"),
        ("pages/[id].tsx", "pages/[id].tsx", "pages/index.tsx"),
        ("app/[id]/*.[jt]s", "app/[id]/route.ts", "app/[id]/route.rs"),
        ("*.[ch]", "lib/a.h", "lib/a.o"),
        ("*.[!c]", "a.h", "a.c"),
        ("shards/[a-f]/", "shards/c/x", "shards/g/x"),
        ("[Mm]akefile", "lib/makefile", "Rakefile"),
        ("./src", "src/a/b.py", "srcs/b.py"),
        ("src/", "lib/src/b.py", "lib/b.py"),
        ("/src", "src/b.py", "lib/src/b.py"),
        ("b.py", "src/b.py", "src/ab.py"),
        ("src/*.py", "src/b.py", "src/a/b.py"),
        ("src/**/*.py", "src/a/b.py", "lib/src/b.py"),
        ("src/**.py", "src/a/b.py", "src/a/b.js"),
        ("#notes", "#notes", "notes"),
        ("!old", "!old", "new"),
        ("my docs/[z-a", "my docs/[z-a", "my docs/z"),
    ],
)
def test_a_glob_means_what_its_writer_meant(glob, inside, outside):
    assert matches(inside, [glob])
    assert not matches(outside, [glob])


@given(st.text("[]!^-\\/*?.az#&~| \n", max_size=12))
def test_no_glob_crashes_or_spoils_another(glob):
    assert matches("src/a.py", ["src", glob])
    assert matches("src/a.py", [glob, "src"])


@given(st.text("[]!^-\\az#&~| ", max_size=12))
def test_a_name_with_no_wildcard_matches_itself(name):
    assert matches(f"app/{name}x/page.tsx", [f"app/{name}x/*"])
