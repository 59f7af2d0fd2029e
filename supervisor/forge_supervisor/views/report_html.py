"""The report as one page that needs nothing else: no script, no font, no link."""

from typing import Any

from forge_supervisor.plan import Plans
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import sessions_of
from forge_supervisor.views.pages import charts
from forge_supervisor.views.pages.rendering import render
from forge_supervisor.views.report_text import headline


def page(report: dict[str, Any], ledger: Ledger, plans: Plans) -> str:
    sessions = [
        dict(
            row,
            task=plans.name(row["plan"], row["task"]),
            epic=plans.epic_name(row["plan"], row["epic"]),
            curve=list(map(int, row["curve"].split())),
        )
        for row in sessions_of(ledger, plans.by_key)
    ]
    worked_on = {row["epic"] for row in sessions}
    budgeted = [epic for epic in report["epics"] if epic["budget"] and epic["id"] in worked_on]
    waits = list(map(dict, ledger.db.run("SELECT * FROM waits")))
    return render(
        "report.html",
        **report,
        headline=headline(report),
        sessions=[row for row in sessions if row["curve"]],
        burn_downs=[charts.burn_down(epic, sessions) for epic in budgeted],
        timeline=charts.timeline(sessions, waits) if sessions else None,
    )
