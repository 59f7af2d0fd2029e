"""The commands. The loop is imported only where it is used, since it takes longer than all of `status`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from forge_supervisor.api.queries import Queries
from forge_supervisor.commands import client, requests
from forge_supervisor.commands.requests import Answer, Command, TaskCommand
from forge_supervisor.config import Settings
from forge_supervisor.daemon.summary import Logging, Summary
from forge_supervisor.errors import DependantsError, ForgeError
from forge_supervisor.events import Emit
from forge_supervisor.loop.request import last_plans, locate_plans
from forge_supervisor.store import Ledger

if TYPE_CHECKING:
    from forge_supervisor.api.memory import MemoryEntry

EXIT_SECONDS = 10
"""What a supervisor is given to exit, beyond its `timeouts.stop`."""


class Supervisor(Queries):
    """A project's supervisor, whether it runs in this process, in another, or not at all."""

    def run(
        self, epic: str | None = None, *, listeners: Sequence[Emit] = (), log: Logging = "none"
    ) -> Summary:
        """Work until done or stuck. `log` is how much of the log goes to standard error."""
        import asyncio

        from forge_supervisor.daemon.foreground import run_plan

        return asyncio.run(run_plan(replace(self.request, epic=epic), listeners, log))

    def serve(
        self, epic: str | None = None, *, branch: str | None = None, billing: str | None = None
    ) -> None:
        """Work until stopped, and wait when no task is open."""
        import asyncio

        from forge_supervisor.daemon.serve import serve

        asyncio.run(serve(replace(self.request, epic=epic), branch, billing))

    def preview(self, epic: str | None = None) -> dict[str, Any] | None:
        """The next session's prompt, its size and its command line. None if no task is ready."""
        from forge_supervisor.commands.preview import preview

        return preview(replace(self.request, epic=epic))

    def pause(self) -> str:
        return self._do(requests.Pause())["message"]

    def resume(self) -> str:
        return self._do(requests.Resume())["message"]

    def reload(self) -> str:
        return self._do(requests.Reload())["message"]

    def stop(self) -> str:
        """Returns when the supervisor has let go of the project, or is overdue."""
        state = self.request.state
        answer = client.send(state, requests.Stop())
        if answer is None:
            return "No supervisor is running in this project."
        deadline = time.monotonic() + answer["seconds"] + EXIT_SECONDS
        while state.holder() == answer["pid"]:
            if time.monotonic() > deadline:
                return "It is still stopping."
            time.sleep(0.05)
        return "Stopped."

    def pivot(
        self, strategy: requests.StrategyName | None = None, task: str | None = None
    ) -> requests.Outlooks:
        return self._do(requests.Pivot(strategy, task))

    def retry(self, task: str) -> str:
        return self._do(requests.Retry(task))["message"]

    def skip(self, task: str) -> str:
        return self._do(requests.Skip(task))["message"]

    def done(self, task: str) -> str:
        return self._do(requests.Done(task))["message"]

    def answer(self, task: str, text: str, question: int | None = None) -> str:
        """For the task's briefs. It answers all of its open questions, or the one with that number."""
        return self._do(requests.AnswerTask(task, text, question))["message"]

    def undo(self, task: str, note: str = "", *, with_dependants: bool = False) -> requests.Undone:
        """Revert a task and open it again. Raises DependantsError if later tasks build on it."""
        answer = self._do(requests.Undo(task, note, with_dependants))
        if answer["dependants"] and not answer["undone"]:
            raise DependantsError(answer["message"], answer["dependants"])
        return answer

    def tell(self, text: str, task: str | None = None) -> str:
        """For a task's running session and its later briefs. With no task, it is for every one from now on."""
        command = requests.TellAll(text) if task is None else requests.TellTask(task, text)
        return self._do(command)["message"]

    def sync(self, label: str | None = None) -> requests.Synced:
        """Add the open issues with this label, or `host.label`, to the plan, and follow those that are there."""
        import asyncio

        from forge_supervisor.commands.issues import starting

        command = starting.command_for(self.request, label)
        answer = None if self.request.is_about_another_branch() else client.send(self.request.state, command)
        return answer or asyncio.run(starting.sync_alone(self.request, command))

    def split(self, task: str) -> list[str]:
        return self._do(requests.Split(task))["steps"]

    def clear(self, task: str) -> str:
        """Flags are only in the ledger, so no supervisor needs to be told."""
        with self._reading() as (_, ledger, found):
            # A flag can outlive its task, or belong to none.
            places = [(key, each) for key in found.by_key for each in ledger.flags(key)]
            named = [place for place in places if found.name(*place) == task]
            if not named and found.several:
                named = [place for place in places if place == found.find(task)]
            if not named:
                raise ForgeError(f"{task} has no flags.", "`forge-supervisor status` lists those that have.")
            for place in named:
                ledger.clear_flags(*place)
        return f"Cleared the flags of {task}."

    def memory(self) -> "list[MemoryEntry]":
        """The standing instructions, decisions and lessons that briefs carry, each with its source."""
        from forge_supervisor.api import memory

        return memory.listing(self.request)

    def remember(self, text: str) -> "MemoryEntry":
        """Add a standing instruction, for every task from now on."""
        from forge_supervisor.api import memory

        return memory.remember(self.request, text)

    def forget(self, number: int) -> "MemoryEntry":
        """By its number in `memory()`. The other entries keep theirs."""
        from forge_supervisor.api import memory

        return memory.forget(self.request, number)

    def create_checkpoint(self, note: str = "Made by hand.") -> str:
        return self._do(requests.CreateCheckpoint(note))["id"]

    def restore_checkpoint(self, number: str) -> str:
        """Returns the checkpoint that holds the files which it replaced."""
        import asyncio

        from forge_supervisor.commands import offline

        return asyncio.run(offline.restore_checkpoint(self.request, self.checkpoint(number)))

    def _do(self, command: Command[Answer]) -> Answer:
        """In the running supervisor if there is one, and otherwise here."""
        sent = self._for_the_supervisor(command)
        answer = client.send(self.request.state, sent) if sent else None
        if answer is not None:
            return answer
        import asyncio

        from forge_supervisor.commands import offline

        return asyncio.run(offline.carry_out(self.request, command))

    def _for_the_supervisor(self, command: Command[Answer]) -> Command[Answer] | None:
        """None if it is about a plan that no running supervisor has."""
        if not isinstance(command, TaskCommand):
            return command
        if self.request.is_about_another_branch():
            return None
        if not self.request.named_plans:
            return command
        with Ledger(self.request.state) as ledger:
            if self.request.is_about_last_plan(ledger):
                return command
            if self.request.state.holder() is None:
                return None
            running = Settings(plan=tuple(map(str, last_plans(self.project, ledger))))
            paths = locate_plans(self.project, running, ledger)
        with self._reading() as (_, _, found):
            key, task = found.find(command.task)
        path = found.by_key[key].path
        return replace(command, task=f"{path}:{task}") if path in paths else None
