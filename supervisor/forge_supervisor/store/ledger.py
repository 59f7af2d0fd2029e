"""The ledger: what has been tried, spent and waited for. The plan alone says what is done."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from forge_supervisor import events
from forge_supervisor.happening import SIGNS_OF_LIFE
from forge_supervisor.store import chains
from forge_supervisor.store.database import Database
from forge_supervisor.store.state import StateFolder

if TYPE_CHECKING:
    from forge_supervisor.task import Chain

TaskState = Literal["open", "blocked", "skipped", "done"]
_LAST_SESSION = "FROM sessions WHERE task = ? ORDER BY id DESC LIMIT 1"
"""An event names no plan, but the last session of its task does."""
_BY_PLAN = (
    "tasks",
    "sessions",
    "attempts",
    "signals",
    "remarks",
    "spend",
    "climbs",
    "finishes",
    "notes",
    "stories",
    "accepted",
)
_PUT_CHECK = "INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?)"
PASSED = "passed"
BY_HAND = "Ticked by hand."
"""The reason of a task that a person ticked."""


@dataclass
class TaskRow:
    plan: str
    id: str
    state: TaskState
    title: str
    epic: str | None
    fingerprint: str
    reason: str = ""
    chain: "Chain | None" = None
    commit: str | None = None
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Spend:
    tokens: int
    cost: float


def _task(row: sqlite3.Row) -> TaskRow:
    plan, task, state, title, epic, fingerprint, reason, chain, commit, files, _ = row
    loaded = chain and chains.load(json.loads(chain), task)
    return TaskRow(plan, task, state, title, epic, fingerprint, reason, loaded, commit, json.loads(files))


def _today() -> str:
    return time.strftime("%Y-%m-%d")


class Ledger:
    def __init__(self, state: StateFolder, *, create: bool = False) -> None:
        exists = state.ledger.exists()
        if create:
            state.create()
        self.db = Database(state.ledger if create or exists else None)
        if create and not exists and (numbers := state.session_numbers()):
            # A replaced ledger must not hand out the numbers of transcripts that are still there.
            self.db.run("INSERT INTO sqlite_sequence VALUES ('sessions', ?)", numbers[-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    # Tasks

    def task(self, plan: str, task: str) -> TaskRow | None:
        return next(
            map(
                self._with_question, self.db.run("SELECT * FROM tasks WHERE plan = ? AND id = ?", plan, task)
            ),
            None,
        )

    def unfinished(self, plan: str | None = None) -> list[TaskRow]:
        rows = self.db.run("SELECT * FROM tasks INDEXED BY unfinished WHERE state != 'done'")
        return [self._with_question(row) for row in rows if plan in (None, row["plan"])]

    def _with_question(self, stored: sqlite3.Row) -> TaskRow:
        """A chain of format 1 has no question, but the reason is one if the agent ended by saying it was blocked."""
        row = _task(stored)
        if row.state == "blocked" and row.chain and json.loads(stored["chain"])["version"] == 1:
            asked = "SELECT 1 FROM sessions WHERE id = ? AND outcome = 'blocked'"
            if self.db.run(asked, row.chain.session):
                row.chain = replace(row.chain, question=row.reason)
        return row

    def finished(self, plan: str, epic: str | None) -> list[TaskRow]:
        query = "SELECT * FROM tasks WHERE plan = ? AND epic IS ? AND state = 'done' ORDER BY updated"
        return list(map(_task, self.db.run(query, plan, epic)))

    def finished_since(self, plan: str, moment: float) -> set[str]:
        query = "SELECT id FROM tasks WHERE plan = ? AND state = 'done' AND updated >= ?"
        return {row[0] for row in self.db.run(query, plan, moment)}

    def who_changed(self, plan: str, paths: list[str], latest: int) -> dict[str, list[tuple[str, str]]]:
        """For each path, the (task, commit) pairs among the latest tasks that changed it, newest first."""
        query = (
            "SELECT id, commit_id, files FROM tasks NOT INDEXED WHERE plan = ? AND commit_id NOT NULL "
            "ORDER BY rowid DESC LIMIT ?"
        )
        found: dict[str, list[tuple[str, str]]] = {}
        wanted = set(paths)
        for task, commit, files in self.db.run(query, plan, latest) if paths else ():
            for path in wanted.intersection(json.loads(files)):
                found.setdefault(path, []).append((task, commit))
        return found

    def put_task(self, row: TaskRow) -> None:
        self.db.run(
            "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(row.plan, row.id, row.state, row.title, row.epic, row.fingerprint, row.reason),
            *(
                row.chain and json.dumps(chains.dump(row.chain)),
                row.commit,
                json.dumps(row.files),
                time.time(),
            ),
        )

    def forget_task(self, plan: str, task: str) -> None:
        self.db.run("DELETE FROM tasks WHERE plan = ? AND id = ?", plan, task)

    def move_plan(self, old: str, new: str) -> None:
        with self.db.transaction():
            for table in _BY_PLAN:
                self.db.run(f"UPDATE OR REPLACE {table} SET plan = ? WHERE plan = ?", new, old)

    def add_attempt(self, plan: str, task: str, session: int | None, reason: str) -> None:
        self.db.run("INSERT INTO attempts VALUES (?, ?, ?, ?, ?)", plan, task, session, time.time(), reason)

    def add_remarks(
        self,
        plan: str,
        task: str,
        kind: str,
        texts: Iterable[str],
        commit: str | None = None,
        session: int | None = None,
        *,
        in_body: bool = False,
    ) -> None:
        """They take the place of those that the task left before with no commit."""
        earlier = "DELETE FROM remarks WHERE plan = ? AND task = ? AND kind = ? AND commit_id IS NULL"
        self.db.run(earlier, plan, task, kind)
        for text in texts:
            values = (plan, task, kind, text, commit, session, in_body)
            self.db.run("INSERT OR REPLACE INTO remarks VALUES (?, ?, ?, ?, ?, ?, ?)", *values)

    # Signals

    def add_signal(
        self, plan: str, task: str, session: int | None, sign: str, action: str, evidence: str
    ) -> None:
        self.db.run(
            "INSERT INTO signals VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            plan,
            task,
            session,
            time.time(),
            sign,
            action,
            evidence,
        )

    def flags(self, plan: str) -> dict[str, list[dict[str, str]]]:
        """The signals that still wait for a person, by task."""
        flags: dict[str, list[dict[str, str]]] = {}
        for row in self.db.run(
            "SELECT * FROM signals WHERE plan = ? AND action = 'flag' AND cleared IS NULL", plan
        ):
            flags.setdefault(row["task"], []).append({"type": row["type"], "evidence": row["evidence"]})
        return flags

    def flagged(self, plan: str) -> list[dict[str, Any]]:
        return [{"id": task, "flags": flags} for task, flags in self.flags(plan).items()]

    def clear_flags(self, plan: str, task: str) -> None:
        self.db.run(
            "UPDATE signals SET cleared = ? WHERE plan = ? AND task = ? AND cleared IS NULL",
            time.time(),
            plan,
            task,
        )

    # Sessions and spend

    def open_session(
        self, plan: str, task: str, epic: str | None, kind: str, agent: str, lines: tuple[int, int, int]
    ) -> int:
        """`lines` are the warning line, the critical line and the ceiling."""
        self.db.run(
            "INSERT INTO sessions (plan, task, epic, kind, agent, warning, critical, ceiling, started)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(plan, task, epic, kind, agent, *lines, time.time()),
        )
        return int(self.db.run("SELECT last_insert_rowid()")[0][0])

    def record(self, event: events.Event) -> None:
        """A listener for the bus."""
        if event.worker and isinstance(event, (*SIGNS_OF_LIFE, events.SessionEnded)):
            # It was opened when it was queued, and its start may have come while no supervisor listened.
            started = time.time() if isinstance(event, events.SessionStarted) else None
            self.db.run(
                "UPDATE sessions SET worker = ?, started = coalesce(?, started)"
                " WHERE id = ? AND worker IS NULL AND ended IS NULL",
                *(event.worker, started, event.session),
            )
        match event:
            case events.Usage():
                with self.db.transaction():
                    self.db.run(
                        "UPDATE sessions SET tokens = max(tokens, ?1), context = max(context, ?2), overhead = ?3,"
                        " calls = calls + 1, input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5,"
                        " cost = cost + ?6, curve = curve || ' ' || ?1 WHERE id = ?7",
                        *(
                            event.tokens,
                            event.context,
                            event.overhead,
                            event.input_tokens,
                            event.output_tokens,
                        ),
                        *(event.cost, event.session),
                    )
                    self._spend(event.session, event.input_tokens + event.output_tokens, event.cost)
            case events.SessionEnded():
                with self.db.transaction():
                    so_far = self.db.run("SELECT total(cost) FROM sessions WHERE id = ?", event.session)[0][0]
                    self._spend(event.session, 0, event.cost - so_far)
                    self.db.run(
                        "UPDATE sessions SET ended = ?, outcome = ?, detail = ?, cost = ?, cost_estimated = ?,"
                        " thinking_tokens = ?, halted_at = ?, advice = ? WHERE id = ?",
                        *(time.time(), event.outcome, event.detail, event.cost, event.cost_estimated),
                        *(event.thinking_tokens, event.halted_at, event.advice, event.session),
                    )
            case events.SessionStarted() if event.rung:
                self.db.run("UPDATE sessions SET rung = ? WHERE id = ?", event.rung, event.session)
            case events.LinesMeasured():
                statement = "UPDATE sessions SET warning = ?, critical = ?, ceiling = ? WHERE id = ?"
                self.db.run(statement, event.warning, event.critical, event.ceiling, event.session)
            case events.Escalated():
                self.db.run(
                    f"INSERT INTO climbs SELECT plan, task, ?, ?, ?, ?, ?, ? {_LAST_SESSION}",
                    *(time.time(), event.rung, event.agent, event.model, event.ceiling, event.reason),
                    event.task,
                )
            case events.TaskDone() if event.sessions:
                statement = f"INSERT OR REPLACE INTO finishes SELECT plan, task, ? {_LAST_SESSION}"
                self.db.run(statement, event.rung, event.task)
                self.db.run(
                    "UPDATE sessions SET task_finished = ? WHERE task_finished IS NULL"
                    " AND (plan, task) = (SELECT plan, task FROM sessions WHERE id = ?)",
                    *(time.time(), event.session),
                )
            case events.Alert(alert="SessionTokenBreach"):
                for plan, task in self.db.run("SELECT plan, task FROM sessions WHERE id = ?", event.session):
                    self.add_signal(plan, task, event.session, "breach", "flag", event.message)
            case events.Flagged():
                flag = {"type": event.type, "evidence": event.message}
                if flag not in self.flags(event.plan).get(event.task or "", ()):
                    self.add_signal(
                        event.plan, event.task or "", event.session, event.type, "flag", event.message
                    )
            case events.CheckPassed() if event.session:
                self.db.run(_PUT_CHECK, event.session, event.command, PASSED, "")
            case events.CheckFailed() if event.session:
                self.db.run(_PUT_CHECK, event.session, event.command, event.status, event.output)
            case events.ResultTrimmed() | events.TranscriptPruned():
                stage = "live" if isinstance(event, events.ResultTrimmed) else "handoff"
                values = (event.session, stage, event.processor, event.saved, event.what)
                calls = "(SELECT calls FROM sessions WHERE id = ?1)"
                self.db.run(f"INSERT INTO savings VALUES (?1, ?2, ?3, ?4, ?5, {calls})", *values)

    def _spend(self, session: int | None, tokens: int, cost: float) -> None:
        self.db.run(
            "INSERT INTO spend SELECT plan, ?, ?, ? FROM sessions WHERE id = ? ON CONFLICT DO UPDATE"
            " SET tokens = tokens + excluded.tokens, cost = cost + excluded.cost",
            *(_today(), tokens, cost, session),
        )

    def note_handoff(self, session: int | None, why: str) -> None:
        self.db.run("UPDATE sessions SET handoff = ? WHERE id = ?", why, session)

    def close_dead_sessions(self, but: Collection[int] = ()) -> list[int]:
        dead = [
            row[0] for row in self.db.run("SELECT id FROM sessions WHERE ended IS NULL") if row[0] not in but
        ]
        for number in dead:
            self.db.run("UPDATE sessions SET ended = started, outcome = 'crashed' WHERE id = ?", number)
        return dead

    def plan_spend(self, plan: str) -> Spend:
        tokens, cost = self.db.run("SELECT total(tokens), total(cost) FROM spend WHERE plan = ?", plan)[0]
        return Spend(int(tokens), cost)

    def cost_today(self) -> float:
        return float(self.db.run("SELECT total(cost) FROM spend WHERE day = ?", _today())[0][0])

    def sessions_spend(self, sessions: list[int]) -> Spend:
        """The sum of these sessions' peak task tokens, and their cost."""
        query = "SELECT total(tokens), total(cost) FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
        tokens, cost = self.db.run(query, json.dumps(sessions))[0]
        return Spend(int(tokens), cost)

    def epic_tokens(self, plan: str, epic: str) -> int:
        return int(
            self.db.run("SELECT total(tokens) FROM sessions WHERE plan = ? AND epic = ?", plan, epic)[0][0]
        )

    # Waits

    def add_wait(self, agent: str, reason: str, detail: str, until: float) -> None:
        self.db.run(
            "INSERT INTO waits VALUES (NULL, ?, ?, ?, ?, ?)", agent, reason, detail, time.time(), until
        )

    def waits(self) -> list[sqlite3.Row]:
        """Those that are still on, the longest last."""
        return self.db.run("SELECT * FROM waits WHERE until > ? ORDER BY until", time.time())

    def cut_waits(self) -> None:
        self.db.run("UPDATE waits SET until = ?1 WHERE until > ?1", time.time())

    # Single facts, such as whether the project is paused

    def fact(self, key: str, default: Any = None) -> Any:
        rows = self.db.run("SELECT value FROM facts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def set_fact(self, key: str, value: Any) -> None:
        self.db.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))
