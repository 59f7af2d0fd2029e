"""The commands that work through the plan."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from forge_supervisor.cli.app import (
    AsJson,
    EpicArgument,
    PlanOption,
    app,
    invocation,
    live_view,
    plan_flag,
    project,
    show,
)
from forge_supervisor.text import plural

if TYPE_CHECKING:
    from forge_supervisor.loop.opening import Request


@dataclass
class LoopOptions:
    """The options of every command that runs the loop. Each overrides the setting of the same name."""

    epic: EpicArgument = None
    plan: PlanOption = None
    agent: Annotated[str | None, Option(metavar="NAME", help="The agent CLI. Default: claude.")] = None
    agent_command: Annotated[
        str | None, Option(metavar="CMD", help="Any program as the agent, with the prompt on standard input.")
    ] = None
    model: Annotated[str | None, Option(metavar="NAME", help="The model. Default: the agent's own.")] = None
    verify: Annotated[
        list[str] | None, Option(metavar="CMD", help="A check that every task must pass. Repeatable.")
    ] = None
    ceiling: Annotated[
        str | None, Option(metavar="N", help="Tokens a session, or a share of the window. Default: 15000.")
    ] = None
    count: Annotated[
        str | None,
        Option(metavar="task|context", help="Whether the ceiling leaves out the agent's overhead."),
    ] = None
    max_tasks: Annotated[int | None, Option(metavar="N", help="Stop after N tasks.")] = None
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Stop when this plan has cost that much.")
    ] = None
    keep_going: Annotated[bool, Option("--keep-going", help="Shelve a blocked task and go on.")] = False
    jobs: Annotated[
        int | None, Option(metavar="N", help="Run up to N independent tasks at once, in worktrees.")
    ] = None
    worktree: Annotated[
        bool, Option("--worktree", help="Work in a worktree, so that you can keep editing here.")
    ] = False
    optional: Annotated[bool, Option("--optional", help="Run optional tasks too.")] = False
    log_format: Annotated[str | None, Option(metavar="text|json", help="For the log on standard error.")] = (
        None
    )

    def flags(self) -> dict[str, Any]:
        given = {
            name: value for name, value in asdict(self).items() if value is not None and value is not False
        }
        given.pop("epic", None)
        return given | plan_flag(self.plan)

    def request(self, **more: Any) -> "Request":
        from forge_supervisor.loop.opening import Request

        if self.agent and self.agent_command:
            raise typer.BadParameter("give --agent or --agent-command, not both.")
        invocation.json_logs = self.log_format == "json"
        request = Request(
            project(), self.epic, self.flags() | {name: value for name, value in more.items() if value}
        )
        invocation.json_logs = request.load().settings.log_format == "json"
        return request


def _load_structlog() -> None:
    """Given the chance, it spends 60 ms loading rich for tracebacks that we never show."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("structlog")
        finally:
            del sys.modules["rich"]


def with_loop_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of LoopOptions in place of a command's first parameter."""
    shared = inspect.signature(LoopOptions).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        _load_structlog()
        command(LoopOptions(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*shared.values(), *own]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


DryRun = Annotated[bool, Option("--dry-run", help="Show the next prompt, its size and the command line.")]


def dry_run_of(request: "Request", as_json: bool) -> None:
    from forge_supervisor.loop.preview import preview

    if (shown := preview(request)) is None:
        show(None, "No task is ready to run.", as_json)
        return
    size = f"about {shown['prompt_tokens']:,} tokens, of a ceiling of {shown['ceiling']:,}"
    parts = [f"  {name.replace('_', ' '):<15}{tokens:>6,}" for name, tokens in shown["parts"].items()]
    lines = [shown["prompt"], "", "-" * 40, f"Prompt: {size}", *parts, f"Command: {shown['command']}"]
    show(shown, "\n".join(lines), as_json)


@app.command(epilog="Example: forge-supervisor run epic-4 --verify 'make test' --max-cost 20")
@with_loop_options
def run(options: LoopOptions, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Work through the open tasks until done or stuck."""
    import asyncio

    from forge_supervisor.daemon.foreground import run_plan
    from forge_supervisor.views.status import needs_a_person

    request = options.request()
    if dry_run:
        dry_run_of(request, as_json)
        return
    with live_view(not invocation.json_logs and options.log_format is None) as listeners:
        summary = asyncio.run(run_plan(request, listeners, brief=bool(listeners)))
    flagged = needs_a_person({"blocked": [], "flagged": summary.flagged})
    spent = f"{plural(summary.done, 'task')} done, for {summary.tokens:,} tokens and ${summary.cost:.2f}."
    show(asdict(summary), "\n".join([spent, summary.message, *flagged]), as_json)
    raise typer.Exit(summary.exit_code)
