import contextlib

import pytest

from forge_supervisor.store.database import Database


@pytest.fixture
def db(tmp_path):
    with contextlib.closing(Database(tmp_path / "ledger")) as opened:
        yield opened


def put(db, key):
    db.run("INSERT INTO facts VALUES (?, '')", key)


def keys(db):
    return [key for (key,) in db.run("SELECT key FROM facts ORDER BY key")]


def put_and_fail(db, key):
    with db.transaction():
        with db.transaction():
            put(db, key)
        raise KeyError(key)


def test_a_nested_transaction_is_committed_only_with_the_outer(db, tmp_path):
    with contextlib.closing(Database(tmp_path / "ledger")) as reader:
        with db.transaction():
            with db.transaction():
                put(db, "inner")
            assert keys(reader) == []
            put(db, "outer")
        assert keys(reader) == ["inner", "outer"]


def test_an_outer_transaction_that_fails_takes_the_nested_one_back(db):
    with pytest.raises(KeyError):
        put_and_fail(db, "inner")
    assert keys(db) == []


def test_a_nested_transaction_that_fails_takes_back_only_its_own_writes(db):
    with db.transaction():
        put(db, "before")
        with pytest.raises(KeyError):
            put_and_fail(db, "inner")
        put(db, "after")
    assert keys(db) == ["after", "before"]
