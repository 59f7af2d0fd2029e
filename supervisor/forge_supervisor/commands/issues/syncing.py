"""`sync`: labelled issues become tasks, and a task follows its issue out of the plan's way and back."""

import os
from dataclasses import replace

from forge_supervisor import events, hosts
from forge_supervisor.commands import requests, tasks
from forge_supervisor.commands.issues import questions
from forge_supervisor.commands.issues.holding import Held, Holding
from forge_supervisor.commands.requests import IssueNews, Synced
from forge_supervisor.loop import branching
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import NewTask
from forge_supervisor.store.issues import Issues, task_id
from forge_supervisor.text import one_line

HEADING = "Issues"


async def sync(run: Run, command: requests.Sync) -> Synced:
    async with branching.visiting(run):
        holding = await Holding.read(run, command.plan)
    holding.require_markdown()
    found = await run.repo.attempt("remote", "get-url", "--", run.settings.commit.remote)
    remote = os.fsdecode(found.stdout).strip() or None
    async with hosts.open_host(run.settings.host, remote, os.environ, run.host.redact) as host:
        await host.require("issues")
        news = await _Pass(run, host, holding, command.label).make()
        news += await questions.exchange(host, await Holding.read(run, command.plan))
    return {
        "plan": run.project.users.show(run.project.users.plan_path(holding.target.key)),
        "label": command.label,
        "issues": news,
    }


async def poll_issues(run: Run, host: hosts.Host) -> None:
    if label := run.settings.host.label:
        holding = await Holding.read(run)
        await _Pass(run, host, holding, label).make()


class _Pass:
    def __init__(self, run: Run, host: hosts.Host, holding: Holding, label: str) -> None:
        self._run = run
        self._host = host
        self._holding = holding
        self._label = label
        self._store = Issues(run.ledger)
        self._news: list[IssueNews] = []

    async def make(self) -> list[IssueNews]:
        listed = {issue.number: issue for issue in await self._host.issues(self._label)}
        for number, held in sorted(self._holding.by_issue.items()):
            unfinished = [each for each in held if each.state != "done"]
            if unfinished:
                # A listing may leave an issue out, as when its pages shift. So that one is asked for itself.
                await self._follow(number, listed.get(number) or await self._host.issue(number), unfinished)
        for number, issue in sorted(listed.items()):
            if not self._holding.has(number):
                await self._add(issue)
        return self._news

    def _tell(self, number: int, change: requests.IssueChange, task: str | None, detail: str) -> None:
        self._news.append({"number": number, "change": change, "task": task, "detail": detail})
        if change != "passed over":
            self._run.bus.emit(events.Notice(task=task, message=f"Issue #{number}: {change}. {detail}"))

    async def _distrust(self, number: int, label: str, *, of_text: bool) -> str:
        """Why the label does not count, if it does not."""
        labelling = await self._host.labelling(number, label)
        if labelling is None:
            return "The host does not say who labelled it. Take the label off, and put it on again."
        if not await self._host.can_write(labelling.by):
            return f"It was labelled by {labelling.by}, who has no write access."
        for editor in labelling.editors if of_text else ():
            if not editor or not await self._host.can_write(editor):
                who = editor or "someone"
                return (
                    f"It was edited after it was labelled, by {who}, who has no write access. Label it again."
                )
        return ""

    async def _add(self, issue: hosts.Issue) -> None:
        number, known, redact = issue.number, self._store.get(issue.number), self._run.host.redact
        if why := await self._distrust(number, self._label, of_text=not known.title):
            self._tell(number, "passed over", None, why)
            return
        if not known.title:
            title, body = (hosts.without_secrets(text, redact) for text in (issue.title, issue.body))
            known = replace(known, title=title or f"Issue {number}", body=body)
        # The record comes first: it tells our `Issue:` field from one that an agent wrote.
        self._store.put(number, replace(known, label=self._label))
        quote = f"{known.title}\n\n{known.body}"
        async with branching.visiting(self._run):
            await self._holding.add(
                NewTask(task_id(number), known.title, quote, HEADING, {"Issue": f"#{number}"})
            )
        self._tell(number, "added", task_id(number), one_line(known.title))

    async def _follow(self, number: int, issue: hosts.Issue | None, unfinished: list[Held]) -> None:
        label = self._label_of(number, issue, unfinished)
        if issue is None:
            # A hand-written field may name a pull request.
            why = "It was deleted or moved." if label else ""
        elif not issue.open:
            why = "It is closed."
        else:
            why = f"It has lost the label {label}." if label and not issue.has(label) else ""
        for held in unfinished:
            if why and held.state != "skipped":
                await self._withdraw(number, held, why)
            elif not why and held.key in self._store.get(number).withdrawn:
                await self._bring_back(number, held, label)

    def _label_of(self, number: int, issue: hosts.Issue | None, unfinished: list[Held]) -> str | None:
        """The label that it must keep. A hand-written task asks for none until its issue has had ours."""
        known = self._store.get(number)
        if known.label and (issue is None or issue.has(known.label)):
            return known.label
        # Another clone may have added the task.
        ours = not known.label and any(held.task.id == task_id(number) for held in unfinished)
        if ours or (issue and issue.has(self._label)):
            self._store.put(number, replace(known, label=self._label))
            return self._label
        return known.label

    async def _withdraw(self, number: int, held: Held, why: str) -> None:
        known = self._store.get(number)
        self._store.put(number, replace(known, withdrawn=tuple({*known.withdrawn, held.key})))
        await tasks.skip(held.run, requests.Skip(held.task.id))
        self._tell(number, "withdrawn", held.name, why)

    async def _bring_back(self, number: int, held: Held, label: str | None) -> None:
        if label and (why := await self._distrust(number, label, of_text=False)):
            self._tell(number, "passed over", held.name, why)
            return
        if held.state == "skipped":
            await tasks.retry(held.run, requests.Retry(held.task.id))
            self._tell(number, "restored", held.name, "Its task is open again.")
        known = self._store.get(number)
        self._store.put(number, replace(known, withdrawn=tuple(set(known.withdrawn) - {held.key})))
