import contextlib
import sqlite3

import pytest

from forge_supervisor.errors import StorageError
from forge_supervisor.store import Ledger, StateFolder, TaskRow, database
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints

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
