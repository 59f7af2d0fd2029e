"""The ledger's SQLite file: its schema, its version and its faults."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from forge_supervisor.errors import StorageError

# A ledger's version is the number of these that it has had. Add to the end; never edit one.
MIGRATIONS = (
    """
    CREATE TABLE tasks (
        plan TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, title TEXT NOT NULL, epic TEXT,
        fingerprint TEXT NOT NULL, reason TEXT NOT NULL, chain TEXT, commit_id TEXT, files TEXT NOT NULL,
        updated REAL NOT NULL, PRIMARY KEY (plan, id));
    CREATE INDEX unfinished ON tasks (plan) WHERE state != 'done';
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, plan TEXT NOT NULL, task TEXT NOT NULL, epic TEXT,
        kind TEXT NOT NULL, agent TEXT NOT NULL, ceiling INTEGER NOT NULL, warning INTEGER NOT NULL,
        critical INTEGER NOT NULL, started REAL NOT NULL, ended REAL, outcome TEXT, detail TEXT,
        tokens INTEGER NOT NULL DEFAULT 0, context INTEGER NOT NULL DEFAULT 0,
        overhead INTEGER NOT NULL DEFAULT 0, calls INTEGER NOT NULL DEFAULT 0,
        input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
        cost REAL NOT NULL DEFAULT 0, cost_estimated INTEGER NOT NULL DEFAULT 1,
        curve TEXT NOT NULL DEFAULT '');
    CREATE INDEX sessions_of_task ON sessions (plan, task);
    CREATE INDEX sessions_of_epic ON sessions (plan, epic, tokens);
    CREATE INDEX open_sessions ON sessions (id) WHERE ended IS NULL;
    CREATE TABLE attempts (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER, at REAL NOT NULL,
        reason TEXT NOT NULL);
    CREATE TABLE waits (id INTEGER PRIMARY KEY, agent TEXT NOT NULL, reason TEXT NOT NULL,
        detail TEXT NOT NULL, started REAL NOT NULL, until REAL NOT NULL);
    CREATE TABLE signals (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER, at REAL NOT NULL,
        type TEXT NOT NULL, action TEXT NOT NULL, evidence TEXT NOT NULL, cleared REAL);
    CREATE TABLE remarks (plan TEXT NOT NULL, task TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
        UNIQUE (plan, kind, text));
    CREATE INDEX latest_remarks ON remarks (plan, kind);
    CREATE TABLE savings (session INTEGER NOT NULL, stage TEXT NOT NULL, processor TEXT NOT NULL,
        tokens INTEGER NOT NULL, what TEXT NOT NULL);
    CREATE TABLE spend (plan TEXT NOT NULL, day TEXT NOT NULL, tokens INTEGER NOT NULL, cost REAL NOT NULL,
        PRIMARY KEY (plan, day));
    CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
    """
    ALTER TABLE sessions ADD COLUMN thinking_tokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN halted_at INTEGER;
    ALTER TABLE sessions ADD COLUMN advice TEXT;
    ALTER TABLE sessions ADD COLUMN rung INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE climbs (plan TEXT NOT NULL, task TEXT NOT NULL, at REAL NOT NULL, rung INTEGER NOT NULL,
        agent TEXT NOT NULL, model TEXT, ceiling INTEGER NOT NULL, reason TEXT NOT NULL);
    CREATE TABLE finishes (plan TEXT NOT NULL, task TEXT NOT NULL, rung INTEGER NOT NULL,
        PRIMARY KEY (plan, task));
    """,
    """
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, plan TEXT NOT NULL, task TEXT NOT NULL, title TEXT NOT NULL,
        fingerprint TEXT NOT NULL, key TEXT NOT NULL, twin INTEGER NOT NULL, twins INTEGER NOT NULL,
        landmarks TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, at REAL NOT NULL, answer INTEGER);
    ALTER TABLE sessions ADD COLUMN task_finished REAL;
    UPDATE sessions SET task_finished = (
        SELECT updated FROM tasks WHERE plan = sessions.plan AND id = sessions.task AND state = 'done'
        AND reason != 'Ticked by hand.');
    """,
    """
    CREATE TABLE memory (number INTEGER PRIMARY KEY AUTOINCREMENT, is_instruction INTEGER NOT NULL,
        text TEXT NOT NULL, at REAL NOT NULL, forgotten REAL);
    ALTER TABLE remarks ADD COLUMN commit_id TEXT;
    ALTER TABLE remarks ADD COLUMN session INTEGER;
    ALTER TABLE remarks ADD COLUMN in_body INTEGER NOT NULL DEFAULT 0;
    UPDATE remarks SET
        commit_id = (SELECT commit_id FROM tasks WHERE plan = remarks.plan AND id = remarks.task),
        session = (SELECT max(id) FROM sessions WHERE plan = remarks.plan AND task = remarks.task AND kind = 'work');
    CREATE TABLE stories (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER NOT NULL, summary TEXT NOT NULL,
        decisions TEXT NOT NULL, lessons TEXT NOT NULL, checks TEXT NOT NULL, trees TEXT NOT NULL,
        PRIMARY KEY (plan, task));
    CREATE TABLE accepted (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER NOT NULL,
        PRIMARY KEY (plan, task));
    CREATE TABLE checks (session INTEGER NOT NULL, command TEXT NOT NULL, status TEXT NOT NULL,
        output TEXT NOT NULL, PRIMARY KEY (session, command));
    ALTER TABLE sessions ADD COLUMN handoff TEXT;
    CREATE INDEX savings_of_session ON savings (session);
    """,
    "ALTER TABLE savings ADD COLUMN call INTEGER",
    "ALTER TABLE sessions ADD COLUMN worker TEXT",
)


class Database:
    """Writes go to the write-ahead log without a sync: they survive any kill, and take microseconds."""

    def __init__(self, path: Path | None) -> None:
        """With no path, an empty ledger in memory, for reporting on a project that has never run."""
        self._path = path
        try:
            self._connection = sqlite3.connect(path or ":memory:", timeout=10, isolation_level=None)
        except sqlite3.DatabaseError as error:
            raise self._fault(error) from None
        self._connection.row_factory = sqlite3.Row
        try:
            self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = NORMAL")
            self._migrate()
        except StorageError:
            self.close()
            raise

    def _migrate(self) -> None:
        version = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StorageError(
                f"The ledger {self._path} has format {version}, from a newer release.",
                "Upgrade forge-supervisor.",
            )
        if version < len(MIGRATIONS):
            with self.transaction():
                for migration in MIGRATIONS[self.run("PRAGMA user_version")[0][0] :]:
                    for statement in migration.split(";"):
                        self.run(statement)
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def verify(self) -> None:
        if (verdict := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self._fault(sqlite3.DatabaseError(verdict.splitlines()[-1]))

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        # A file name that is not UTF-8 arrives with surrogates, which SQLite refuses.
        clean = [v.encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
        try:
            return self._connection.execute(statement, clean).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._fault(error) from None

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        """A nested one joins the outer, which alone commits. If it fails, its own writes are taken back."""
        return self._nested() if self._connection.in_transaction else self._outermost()

    @contextlib.contextmanager
    def _nested(self) -> Iterator[None]:
        self.run("SAVEPOINT nested")
        try:
            yield
        except BaseException:
            # After some faults, such as a full disk, SQLite has already taken everything back.
            if self._connection.in_transaction:
                self.run("ROLLBACK TO nested")
            raise
        finally:
            if self._connection.in_transaction:
                self.run("RELEASE nested")

    @contextlib.contextmanager
    def _outermost(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def _fault(self, error: sqlite3.DatabaseError) -> StorageError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            fix = "Free some disk space or mend the permissions, then run again."
            return StorageError(f"The ledger {self._path} cannot be written: {error}.", fix)
        if code.startswith("SQLITE_BUSY"):
            fix = "Close the program that has it open, then run again."
            return StorageError(f"The ledger {self._path} is locked.", fix)
        return StorageError(
            f"The ledger {self._path} is damaged: {error}.",
            "Move it and its -wal file away to start a new one. The plan, commits and checkpoints stay.",
        )
