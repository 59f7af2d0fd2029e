BEGIN TRANSACTION;
CREATE TABLE attempts (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER, at REAL NOT NULL,
        reason TEXT NOT NULL);
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('plan','"progress.md"');
CREATE TABLE remarks (plan TEXT NOT NULL, task TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
        UNIQUE (plan, kind, text));
CREATE TABLE savings (session INTEGER NOT NULL, stage TEXT NOT NULL, processor TEXT NOT NULL,
        tokens INTEGER NOT NULL, what TEXT NOT NULL);
CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, plan TEXT NOT NULL, task TEXT NOT NULL, epic TEXT,
        kind TEXT NOT NULL, agent TEXT NOT NULL, ceiling INTEGER NOT NULL, warning INTEGER NOT NULL,
        critical INTEGER NOT NULL, started REAL NOT NULL, ended REAL, outcome TEXT, detail TEXT,
        tokens INTEGER NOT NULL DEFAULT 0, context INTEGER NOT NULL DEFAULT 0,
        overhead INTEGER NOT NULL DEFAULT 0, calls INTEGER NOT NULL DEFAULT 0,
        input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
        cost REAL NOT NULL DEFAULT 0, cost_estimated INTEGER NOT NULL DEFAULT 1,
        curve TEXT NOT NULL DEFAULT '');
INSERT INTO "sessions" VALUES(1,'progress.md','1',NULL,'work','command',15000,12000,14000,1.79819959129236459733e+09,1.79819959133752965921e+09,'complete',NULL,495,495,0,1,495,0,0.002475,1,' 495');
INSERT INTO "sessions" VALUES(2,'progress.md','2',NULL,'work','command',15000,12000,14000,1.79819959144003343586e+09,1.79819959146629452704e+09,'blocked',NULL,504,504,0,1,504,0,0.00252,1,' 504');
CREATE TABLE signals (plan TEXT NOT NULL, task TEXT NOT NULL, session INTEGER, at REAL NOT NULL,
        type TEXT NOT NULL, action TEXT NOT NULL, evidence TEXT NOT NULL, cleared REAL);
CREATE TABLE spend (plan TEXT NOT NULL, day TEXT NOT NULL, tokens INTEGER NOT NULL, cost REAL NOT NULL,
        PRIMARY KEY (plan, day));
INSERT INTO "spend" VALUES('progress.md','2026-12-25',999,0.004995);
CREATE TABLE tasks (
        plan TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, title TEXT NOT NULL, epic TEXT,
        fingerprint TEXT NOT NULL, reason TEXT NOT NULL, chain TEXT, commit_id TEXT, files TEXT NOT NULL,
        updated REAL NOT NULL, PRIMARY KEY (plan, id));
INSERT INTO "tasks" VALUES('progress.md','1','done','Make the thing',NULL,'60513b4b2019fcaa','',NULL,'042f0aea95005d404a47e3775cdd81967cdd376c','["task-1.txt"]',1.79819959141624546045e+09);
INSERT INTO "tasks" VALUES('progress.md','2','blocked','Make the other thing',NULL,'35a50429fd5d67f0','Which port?','{"task": {"id": "2", "title": "Make the other thing", "epic": null, "state": "open", "line": 2, "block": "- [ ] Task 2: Make the other thing", "parents": [], "section": "", "checks": [], "targets": [], "mentions": [], "acceptance": [], "depends": null, "parallel": false, "heading_line": 0, "budget": null, "estimate": null, "minutes": null, "agent": null, "model": null, "fingerprint": "35a50429fd5d67f0", "key": "2", "twins": [0, 1], "landmarks": ["", "1", ""]}, "checks": [], "baseline": {"branch": "main", "commit": "042f0aea95005d404a47e3775cdd81967cdd376c", "tree": "589b37acba7977bd7958c20a0fa3cd4340b8e8ee", "dirty": {}, "staged": {}}, "tree": "f4deacf939b6642a712b8e51faa5cadc482c0bbd", "version": 1, "phase": "idle", "since": 1798199591.563291, "sessions": [2], "asides": [], "counted": 1, "attempts": 0, "stalls": 0, "steps": [], "depth": 0, "promised": false, "ran_commands": false, "seen": ["ab47401c757a"], "sees_tools": false, "trees": ["ab47401c757a"], "failures": [], "bent": {}, "incidental": {}, "handoff": {"why": "Which port?", "progress": ["Which port?"], "decisions": ["Use cents."], "notes": [], "lessons": [], "read": {}, "changed": ["half"], "test_status": "", "test_output": "", "failing": [], "next_steps": [], "trail": [], "summary": ""}, "checkpoint": "1", "shelved": false, "checkout": ".git", "stranded": "", "worktree": null, "pending": [], "onto": null, "parent": null, "commits": true}',NULL,'[]',1.79819959156355595585e+09);
CREATE TABLE waits (id INTEGER PRIMARY KEY, agent TEXT NOT NULL, reason TEXT NOT NULL,
        detail TEXT NOT NULL, started REAL NOT NULL, until REAL NOT NULL);
CREATE INDEX unfinished ON tasks (plan) WHERE state != 'done';
CREATE INDEX sessions_of_task ON sessions (plan, task);
CREATE INDEX sessions_of_epic ON sessions (plan, epic, tokens);
CREATE INDEX open_sessions ON sessions (id) WHERE ended IS NULL;
CREATE INDEX latest_remarks ON remarks (plan, kind);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',2);
COMMIT;
PRAGMA user_version = 1;
