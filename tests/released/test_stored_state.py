"""What a release stored opens and finishes. The archives were made by record.py with commit d6f0b7d."""

import contextlib
import hashlib
import sqlite3
import tarfile
from pathlib import Path

import pytest

from tests.released.record import CASES, PLAN, RECORDED_IN
from tests.support import WORK


def change_ledger(box, statement, *values):
    with contextlib.closing(sqlite3.connect(box.state / "ledger.sqlite")) as ledger, ledger:
        ledger.execute(statement, values)


def unpack(box, name):
    """The records of a worktree hold its path, which depends on where the project is."""
    with tarfile.open(Path(__file__).with_name("d6f0b7d") / f"{name}.tar.xz") as archive:
        archive.extractall(box.outside, filter="data")
    for old in box.home.glob(".cache/forge-supervisor/worktrees/*"):
        new = old.rename(old.with_name(hashlib.sha256(bytes(box.state)).hexdigest()[:10]))
        recorded = str(RECORDED_IN / old.relative_to(box.outside))
        change_ledger(box, "UPDATE tasks SET chain = replace(chain, ?, ?)", recorded, str(new))
        for link in [*new.glob("*/.git"), *box.root.glob(".git/worktrees/*/gitdir")]:
            text = link.read_text().replace(recorded, str(new))
            link.write_text(text.replace(str(RECORDED_IN), str(box.outside)))
        break


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_it_opens_and_finishes(box, name):
    unpack(box, name)
    asked = name in ("blocked", "shelved")
    first, second, _ = box.json("tasks")
    assert (first["state"], second["state"]) == ("done", "blocked" if asked else "open")
    shown = box.json("show", "1", "--diff")
    assert box.git("show", "-s", "--format=%s", shown["commit"]).startswith("1:")
    assert [(file["path"], file["notice"]) for file in shown["diff"]] == [("task-1.txt", None)]
    if asked:
        assert second["reason"] == second["question"] == "Which port?"
        box.forge("retry", "2")
    if name == "shelved":
        box.forge("retry", "3")
    box.forge("run", "--agent-command", box.agent(WORK))
    assert (box.read(), box.status()) == (PLAN.replace("[ ]", "[x]"), "?? mine")
    assert [subject[:2] for subject in box.subjects()] == ["3:", "2:", "1:", "Se"]
    assert box.committed("HEAD~") == ["half", "progress.md", "task-2.txt"]
    assert box.json("report")["totals"]["sessions"] == len(box.events("session_started"))
    if "working" not in name:
        assert ("Use cents.",) in box.query("SELECT text FROM remarks")


def stored(box):
    files = {path: path.read_bytes() for path in box.outside.rglob("*") if path.is_file()}
    ours = ("ledger.sqlite", "lock", "forge.jsonl")
    tables = [box.query(f"SELECT * FROM {name}") for name in ("tasks", "sessions")]
    return {path: data for path, data in files.items() if not path.name.startswith(ours)}, tables


@pytest.mark.parametrize("newer", ["chain", "transcript"])
def test_what_a_newer_release_wrote_is_refused_and_nothing_is_touched(box, newer):
    unpack(box, "working")
    box.forge("status")
    agent = box.agent(WORK)
    if newer == "chain":
        change_ledger(box, "UPDATE tasks SET chain = json_set(chain, '$.version', 99) WHERE chain NOT NULL")
    else:
        box.write(".git/forge/sessions/2/transcript.jsonl", '{"version": 99}\n{"role": "new", "shape": 1}\n')
    before = stored(box)
    said = box.forge("run", "--agent-command", agent, code=2).stderr
    assert "format 99, from a newer release" in said and "Upgrade" in said
    assert stored(box) == before


@pytest.mark.slow
def test_what_a_release_finished_is_reviewed_answered_and_undone(box):
    unpack(box, "blocked")
    report = box.json("report")
    assert (report["review"][0]["id"], report["needs_you"][0]["text"]) == ("1", "Which port?")
    box.forge("answer", "2", "8080")
    box.forge("run", "--agent-command", box.agent(WORK))
    assert "> Which port?" in box.prompt(3) and "> 8080" in box.prompt(3)
    assert "Use cents." in box.forge("memory", "list").stdout
    box.forge("undo", "1")
    box.forge("undo", "2")
    assert "Use cents." not in box.forge("memory", "list").stdout
    assert "undone" in box.json("show", "1")["notice"]
    assert [task["id"] for task in box.json("report")["review"]] == ["3"]
