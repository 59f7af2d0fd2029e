import contextlib
import sqlite3
from pathlib import Path

import pytest

from forge_supervisor.errors import StorageError
from forge_supervisor.events import Escalated
from forge_supervisor.store import Ledger, StateFolder, TaskRow, database
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints
from tests.support import TWO_TASKS

ROW = TaskRow("progress.md", "1", "blocked", "Title", None, "print", "Why")


def test_an_older_ledger_is_migrated_and_a_newer_one_is_refused(tmp_path, monkeypatch):
    state = StateFolder(tmp_path)
    with Ledger(state, create=True) as ledger:
        ledger.put_task(ROW)
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, "CREATE TABLE later (x)"))
        with Ledger(state) as ledger:
            assert (ledger.task("progress.md", "1"), ledger.db.run("SELECT * FROM later")) == (ROW, [])
    with pytest.raises(StorageError, match="newer release"):
        Ledger(state)
    with contextlib.closing(sqlite3.connect(state.ledger)) as connection:
        assert connection.execute("SELECT count(*) FROM tasks").fetchone() == (1,)


def test_a_checkpoint_comes_back_as_saved_and_a_damaged_one_hides_no_other(tmp_path):
    StateFolder(tmp_path).create()
    store = Checkpoints(StateFolder(tmp_path))
    saved = Checkpoint(
        id=store.reserve(), reason="no", task="4.10", branch=None, commit=None, ref="r", handoff="a: \n- 注\n"
    )
    store.save(saved)
    store.path(store.reserve()).write_text("{{{")
    assert store.readable() == [saved]


def test_what_format_1_stored_still_opens_whole(box):
    """The files in version1/ were written by the first release. Never regenerate them."""
    stored = Path(__file__).with_name("version1")
    box.setup(TWO_TASKS.replace("[ ]", "[x]", 1)).write(
        ".git/forge/checkpoints/1.yaml", (stored / "checkpoint.yaml").read_text()
    )
    with contextlib.closing(sqlite3.connect(box.state / "ledger.sqlite")) as connection:
        connection.executescript((stored / "ledger.sql").read_text())
    assert box.json("status")["blocked"][0]["reason"] == "Which port?"
    assert box.json("report")["totals"]["sessions"] == 2
    assert box.json("checkpoint", "show", "1")["files_changed"] == ["half"]
    box.forge("retry", "2")
    assert "Use cents." in box.forge("run", "--dry-run").stdout


def test_migrating_format_1_keeps_every_value_and_takes_the_new_facts(tmp_path):
    state = StateFolder(tmp_path)
    state.create()
    with contextlib.closing(sqlite3.connect(state.ledger)) as connection:
        connection.row_factory = sqlite3.Row
        connection.executescript((Path(__file__).with_name("version1") / "ledger.sql").read_text())
        tables = [row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        before = {table: list(map(dict, connection.execute(f"SELECT * FROM {table}"))) for table in tables}
    with Ledger(state) as ledger:
        for table, rows in before.items():
            for old, new in zip(rows, ledger.db.run(f"SELECT * FROM {table}"), strict=True):
                assert old.items() <= dict(new).items()
        assert [tuple(row) for row in ledger.db.run("SELECT thinking_tokens, rung FROM sessions")] == [
            (0, 0)
        ] * 2
        ledger.record(Escalated(task="2", rung=1, agent="claude", model=None, ceiling=30_000, reason="Why"))
        assert [tuple(row) for row in ledger.db.run("SELECT plan, rung FROM climbs")] == [("progress.md", 1)]
