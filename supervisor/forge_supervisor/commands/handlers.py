"""The one function that carries out each command, in a supervisor or without one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from forge_supervisor.commands import answers, checkpoints, issues, requests, steering, tasks, telling, undo
from forge_supervisor.commands.requests import Command, Needs, TaskCommand
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop import branching
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.run import Run

Handlers = Mapping[type[Command[Any]], Callable[[Run, Any], Awaitable[Any]]]

HANDLERS: Handlers = {
    requests.Status: steering.status,
    requests.Pause: steering.pause,
    requests.Resume: steering.resume,
    requests.Stop: steering.stop,
    requests.Pivot: steering.pivot,
    requests.Retry: tasks.retry,
    requests.Skip: tasks.skip,
    requests.Done: tasks.done,
    requests.AnswerTask: answers.answer,
    requests.Undo: undo.undo,
    requests.TellTask: telling.tell_task,
    requests.TellAll: telling.tell_all,
    requests.Sync: issues.sync,
    requests.Split: tasks.split,
    requests.CreateCheckpoint: checkpoints.create,
}


async def handle(run: Run, handlers: Handlers, command: Command[Any]) -> Any:
    """The handler of a command about a task gets that task's plan, and its plain id."""
    handler = handlers[type(command)]
    if not isinstance(command, TaskCommand):
        return await handler(run, command)
    found = await run.plans.read(run.plan)
    key, task = found.find(command.task)
    run, command = replace(run, plan=run.plans.file(found.by_key[key].path)), replace(command, task=task)
    if command.needs is Needs.PLAN or run.branch is None:
        return await handler(run, command)
    async with branching.on_tasks_branch(run, found.by_key[key].get(task)):
        return await handler(run, command)


async def answer(run: Run, handlers: Handlers, message: dict[str, Any]) -> dict[str, Any]:
    """Serve one request from the control socket."""
    name = message["command"]
    kind = next((kind for kind in handlers if kind.name == name), None)
    if kind is None:
        raise ForgeError(f"The running supervisor does not know `{name}`.", "Restart it.")
    try:
        result = await handle(run, handlers, TypeAdapter(kind).validate_python(message))
    except Stopped:
        raise ForgeError(f"The supervisor stopped before `{name}` was finished.", "Try again.") from None
    return dict(run.host.redact.scrub(result))
