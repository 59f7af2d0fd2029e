"""Gathering all that `preflight` says. It calls no model, and changes nothing."""

import contextlib
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, replace

from forge_supervisor import events, hosts
from forge_supervisor.agents import registry
from forge_supervisor.checks import all_checks
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.daemon.deadline import end_of_run
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.budgets import Budgets
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.loop.sessions import notes
from forge_supervisor.onboarding.containment import wary_if_on
from forge_supervisor.onboarding.findings import Finding, fault
from forge_supervisor.onboarding.preflight import checks, obstacles
from forge_supervisor.onboarding.preflight.forecast import Forecast, Limit, forecast
from forge_supervisor.onboarding.preflight.order import Entry, Order, order_of
from forge_supervisor.plan import Check, Plans, check_writable
from forge_supervisor.process import Reaper
from forge_supervisor.store import Ledger, history, storing
from forge_supervisor.store.standing import total_spend
from forge_supervisor.text import some

MOST_NOTES = 3


@dataclass(frozen=True)
class Night:
    """What the plans and the ledger say by themselves."""

    settings: Settings
    plans: Plans
    order: Order

    def name(self, entry: Entry) -> str:
        return self.plans.name(entry.key, entry.task.id)


@dataclass(frozen=True)
class Question:
    task: str
    number: int
    text: str


@dataclass(frozen=True)
class Outlook:
    night: Night
    began: float
    checks: list[checks.Tried]
    billing: list[obstacles.Billing]
    forecast: Forecast | None
    questions: list[Question]
    findings: list[Finding]


@contextlib.contextmanager
def on_its_branch(request: Request) -> Iterator[Request]:
    """The same request, about the plan and the files of the branch that the night would land on."""
    with (
        wary_if_on(request),
        Ledger(request.state) as ledger,
        viewing(request.project, request.load().settings, ledger, whole=True) as there,
    ):
        yield replace(request, project=there)


def read_night(request: Request, ledger: Ledger) -> Night:
    settings = request.load().settings
    plans = read_plans(request.project, settings, ledger)
    order = order_of(plans.with_epic(request.epic), request.epic, ledger.unfinished(), settings)
    return Night(settings, plans, order)


def open_questions(night: Night, ledger: Ledger) -> list[Question]:
    """Of every task that an agent has yet to do, the night's first."""
    about = {key: notes.by_task(ledger, key, plan) for key, plan in night.plans.by_key.items()}
    return [
        Question(night.name(entry), number, note.text)
        for entry in (*night.order.will_run, *night.order.blocked, *night.order.not_reached)
        for number, note in notes.waiting(about[entry.key][entry.task.id]).items()
    ]


async def look_ahead(request: Request, progress: Callable[[str], None]) -> Outlook:
    """`progress` is told of each check as it starts."""
    with Ledger(request.state) as ledger:
        night = read_night(request, ledger)
        settings, tasks = night.settings, [entry.task for entry in night.order.will_run]
        async with _repo(request, settings) as repo:
            findings = await obstacles.of_project(request, settings, ledger, repo)
            billing, of_agents = await obstacles.of_agents(request.project.users, settings, tasks, repo)
            tried = await checks.try_all(request.project, settings, repo, _checks_of(night), progress)
        findings += [*of_agents, *obstacles.of_checks(tried), *_of_plans(night, ledger)]
        began = time.time()
        expected = _forecast(night, ledger, began)
        return Outlook(night, began, tried, billing, expected, open_questions(night, ledger), findings)


def brought_up_to_date(request: Request, outlook: Outlook) -> Outlook:
    """After `--ask`, which adds questions and spends some of what the caps leave."""
    night, now = outlook.night, time.time()
    with Ledger(request.state) as ledger:
        return replace(
            outlook,
            began=now,
            forecast=_forecast(night, ledger, now),
            questions=open_questions(night, ledger),
        )


@contextlib.asynccontextmanager
async def _repo(request: Request, settings: Settings) -> AsyncIterator[Repo]:
    project, state = request.project.users, request.state
    env = hosts.work_environment(settings.host)
    containment = containment_for(settings, project, env)
    reaper = Reaper(f"preflight {os.getpid()}", settings.timeouts.stop)
    repo = Repo(project.top, project.git_dir, project.common_dir, reaper, env, containment)
    has_run = state.path.exists()
    with storing("scratch files", state.path):
        state.scratch.mkdir(parents=True, exist_ok=True)
    try:
        yield repo
    finally:
        await reaper.close()
        if not has_run and state.holder() is None:
            with contextlib.suppress(OSError):
                state.scratch.rmdir()
                state.path.rmdir()


def _checks_of(night: Night) -> list[tuple[Check, list[str]]]:
    keys = dict.fromkeys(entry.key for entry in night.order.will_run) or night.plans.by_key
    shared = all_checks(night.settings, [check for key in keys for check in night.plans.by_key[key].checks])
    own: dict[Check, list[str]] = {}
    for entry in night.order.will_run:
        for check in dict.fromkeys((*entry.task.checks, *entry.task.joined_checks)):
            if check not in shared:
                own.setdefault(check, []).append(night.name(entry))
    return [*((check, []) for check in shared), *own.items()]


def _of_plans(night: Night, ledger: Ledger) -> list[Finding]:
    found = [Finding("plan", "warning", note) for note in night.plans.notes[:MOST_NOTES]]
    if len(night.plans.notes) > MOST_NOTES:
        found.append(Finding("plan", "warning", "There are more like these.", "See `forge-supervisor lint`."))
    for key in dict.fromkeys(entry.key for entry in night.order.will_run):
        try:
            check_writable(night.plans.by_key[key].path)
        except ForgeError as error:
            found.append(fault("plan", error))
    keys = list(night.plans.by_key)
    spent = Budgets(night.settings, ledger, keys[0], keys, events.Bus()).spent_cap()
    if spent and night.order.will_run:
        found.append(Finding("budget", "fault", "No session would start.", spent, Exit.TASKS_LEFT))
    unchecked = [
        night.name(entry)
        for entry in night.order.will_run
        if not (night.settings.verify or night.plans.by_key[entry.key].checks)
        if not (entry.task.checks or entry.task.joined_checks)
    ]
    if unchecked:
        cause = f"With no check, these are ticked on the agent's word: {some(unchecked)}."
        found.append(Finding("checks", "warning", cause, "Set `verify`, or pass --verify."))
    return found


def _forecast(night: Night, ledger: Ledger, now: float) -> Forecast | None:
    settings, order = night.settings, night.order
    caps, money = settings.budgets, []
    if caps.max_cost is not None:
        left = max(0, caps.max_cost - total_spend(ledger, night.plans.by_key).cost)
        money.append(Limit(left, f"the cap of ${caps.max_cost:g}"))
    if caps.daily_cost is not None:
        left = max(0, caps.daily_cost - ledger.cost_today())
        money.append(Limit(left, f"the daily cap of ${caps.daily_cost:g}"))
    end = end_of_run(settings, now)
    return forecast(
        history.samples(ledger.db, settings.timeouts.check),
        registry.profile(settings).name,
        len(order.will_run),
        order.rounds,
        min(money, key=lambda limit: limit.left, default=None),
        None if end is None else Limit(end - now, "the time limit"),
    )
