"""The commands that work through the plan."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer
from typer import Option

import forge_supervisor
from forge_supervisor.cli.app import (
    AsJson,
    EpicArgument,
    PlanOption,
    ReadAsOption,
    UnitOption,
    app,
    invocation,
    live_view,
    show,
    supervisor,
)
from forge_supervisor.cli.cluster import (
    NamespaceOption,
    RemoteOption,
    TaskQueueOption,
    TemporalOption,
    TlsOption,
)
from forge_supervisor.cli.web import WebPort, page_beside
from forge_supervisor.text import plural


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
        float | None, Option(metavar="USD", help="Stop when the plans have cost that much.")
    ] = None
    max_time: Annotated[
        str | None, Option(metavar="TIME", help="Wrap up and stop after this long, such as 8h.")
    ] = None
    until: Annotated[str | None, Option(metavar="HH:MM", help="Wrap up and stop at this time of day.")] = None
    keep_going: Annotated[bool, Option("--keep-going", help="Shelve a blocked task and go on.")] = False
    allow_failing: Annotated[
        bool, Option("--allow-failing", help="Let tests that failed before the run go on failing.")
    ] = False
    jobs: Annotated[
        int | None, Option(metavar="N", help="Run up to N independent tasks at once, in worktrees.")
    ] = None
    worktree: Annotated[
        bool, Option("--worktree", help="Work in a worktree, so that you can keep editing here.")
    ] = False
    temporal: TemporalOption = None
    remote: RemoteOption = None
    namespace: NamespaceOption = None
    task_queue: TaskQueueOption = None
    tls: TlsOption = False
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="Land tasks on this branch, such as 'forge/{{ epic }}', and not here."),
    ] = None
    push: Annotated[bool, Option("--push", help="Push after each task, never by force.")] = False
    pr: Annotated[bool, Option("--pr", help="Push, and keep a pull request for the branch.")] = False
    follow: Annotated[
        bool, Option("--follow", help="Make tasks of the pull request's failed checks and review comments.")
    ] = False
    contain: Annotated[
        bool, Option("--contain", help="Run the agent, the checks and the hooks under bubblewrap.")
    ] = False
    optional: Annotated[bool, Option("--optional", help="Run optional tasks too.")] = False
    unit: UnitOption = None
    read_as: ReadAsOption = None
    log_format: Annotated[str | None, Option(metavar="text|json", help="For the log on standard error.")] = (
        None
    )

    def supervisor(self, metrics: str | None = None) -> "forge_supervisor.Supervisor":
        if self.agent and self.agent_command:
            raise typer.BadParameter("give --agent or --agent-command, not both.")
        flags = asdict(self)
        del flags["epic"]
        # An error in the settings is itself reported in the format that the flag asks for.
        invocation.json_logs = self.log_format == "json"
        found = supervisor(**flags, metrics=metrics or None)
        invocation.json_logs = found.request.load().settings.log_format == "json"
        return found


def with_loop_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of LoopOptions in place of a command's first parameter."""
    shared = inspect.signature(LoopOptions).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        command(LoopOptions(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*shared.values(), *own]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


DryRun = Annotated[bool, Option("--dry-run", help="Show the next prompt, its size and the command line.")]


def show_preview(shown: dict[str, Any] | None, as_json: bool) -> None:
    if shown is None:
        show(None, "No task is ready to run.", as_json)
        return
    size = f"about {shown['prompt_tokens']:,} tokens, of a ceiling of {shown['ceiling']:,}"
    parts = [f"  {name.replace('_', ' '):<15}{tokens:>6,}" for name, tokens in shown["parts"].items()]
    lines = [shown["prompt"], "", "-" * 40, f"Prompt: {size}", *parts, f"Command: {shown['command']}"]
    lines += [f"note: {text}" for text in shown["notes"]]
    show(shown, "\n".join(lines), as_json)


@app.command(epilog="Example: forge-supervisor run epic-4 --verify 'make test' --max-cost 20")
@with_loop_options
def run(options: LoopOptions, web: WebPort = None, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Work through the open tasks until done or stuck."""
    from forge_supervisor.views.status import needs_a_person

    project = options.supervisor()
    if dry_run:
        show_preview(project.preview(options.epic), as_json)
        return
    draws = not invocation.json_logs and options.log_format is None
    with page_beside(project, web, as_json), live_view(draws, project) as listeners:
        summary = project.run(options.epic, listeners=listeners, log="brief" if listeners else "full")
    flagged = needs_a_person({"blocked": [], "flagged": summary.flagged})
    spent = f"{plural(summary.done, 'task')} done, for {summary.tokens:,} tokens and ${summary.cost:.2f}."
    show(asdict(summary), "\n".join([spent, summary.message, *flagged]), as_json)
    raise typer.Exit(summary.exit_code)
