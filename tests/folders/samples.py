"""Small Backlog.md, GSD and beads projects, and stand-ins for the two programs."""

import json
import sys

PHASE = ".planning/phases/01-packets"
ROADMAP = """# Roadmap

- [ ] **Phase 1: Packets** - Store and date packets
- [ ] **Phase 2: Loans** - Lend packets out

Plans:
- [ ] 01-01-PLAN.md - Store packets
- [ ] 01-02-PLAN.md - Date packets
- [ ] 02-01: TBD
"""

# It knows `backlog task edit ID -s Done`, and nothing else.
BACKLOG = """
import pathlib, sys
_, task, edit, name, flag, status = sys.argv
assert (task, edit, flag, status) == ("task", "edit", "-s", "Done")
for path in pathlib.Path("backlog/tasks").iterdir():
    if f"id: {name}\\n" in (text := path.read_text()):
        path.with_name(".new").write_text(text.replace("status: To Do", "status: Done"))
        path.with_name(".new").replace(path)
"""
# With a database it leaves the export alone, as beads does. Without, it knows only `bd close ID`.
BD = """
import json, os, pathlib, sys
home = pathlib.Path(os.environ["OUT"], "project/.beads")
store = home / "beads.db" if (home / "beads.db").exists() else home / "issues.jsonl"
verb = sys.argv[1]
assert verb == "close" or store.suffix == ".db"
if verb == "export":
    sys.exit(print(store.read_text(), end=""))
issues = [json.loads(line) for line in store.read_text().splitlines()]
for issue in issues:
    if issue["id"] == sys.argv[2]:
        issue["status"] = {"close": "closed", "reopen": "open"}[verb]
(home / "new.db").write_text("".join(json.dumps(issue) + "\\n" for issue in issues))
(home / "new.db").replace(store)
"""


def backlog_task(number, title, status="To Do", more="dependencies: []", body=""):
    text = (
        f"---\nid: TASK-{number}\ntitle: {title}\nstatus: {status}\nassignee: @ann\n{more}\n---\n\n"
        f"## Description\n\n{body or title}\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n"
        "- [ ] #1 It survives a restart\n- [ ] #2 Nothing else changes\n<!-- AC:END -->\n"
    )
    return {f"backlog/tasks/task-{number} - {title.replace(' ', '-')}.md": text}


def gsd_task(name, kind="auto", verify="true"):
    return (
        f'<task type="{kind}">\n  <name>Task 1: {name}</name>\n  <files>seeds/store.py</files>\n'
        f"  <action>Do it if a < b && c.</action>\n  <verify>{verify}</verify>\n  <done>It works.</done>\n</task>\n"
    )


def gsd_plan(*tasks, matter="depends_on: []"):
    return (
        f"---\nphase: 01-packets\nplan: 01\n{matter}\n---\n\n<objective>\nKnow each packet.\n</objective>\n\n"
        f"<tasks>\n{''.join(tasks)}</tasks>\n\n<success_criteria>\n- [ ] Each has a date\n</success_criteria>\n"
    )


def bead(name, title):
    return (
        json.dumps({"id": name, "title": title, "status": "open", "priority": 1, "issue_type": "task"}) + "\n"
    )


def install(box, name, script):
    """Each call is logged in $OUT/calls."""
    folder = box.outside / "programs"
    folder.mkdir(exist_ok=True)
    log = "import os, sys\nprint(*sys.argv[1:], file=open(os.environ['OUT'] + '/calls', 'a'), flush=True)\n"
    (folder / name).write_text(f"#!{sys.executable} -S\n{log}{script}")
    (folder / name).chmod(0o755)
    box.env["PATH"] = f"{folder}:{box.env['PATH']}"
