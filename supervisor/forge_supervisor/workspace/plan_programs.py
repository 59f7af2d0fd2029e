"""Saving a plan through the program that owns it: `backlog` or `bd`."""

import asyncio
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.contain.outside import cage_for_plan_program
from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Plan, disk
from forge_supervisor.plan.folders import beads, bundle, programs
from forge_supervisor.plan.folders.backlog import BacklogLayout
from forge_supervisor.plan.folders.backlog_file import TaskFile
from forge_supervisor.plan.folders.programs import Program
from forge_supervisor.process import Finished, Reaper
from forge_supervisor.process.host_tokens import without_tokens
from forge_supervisor.project import Project, own_environment
from forge_supervisor.text import one_line, some

TIMEOUT = 120
GRACE = 5


@dataclass(frozen=True)
class Runner:
    program: Program
    plan: Path
    project: Project
    cwd: Path

    async def run(self, *args: str, env: Mapping[str, str] | None = None) -> Finished:
        # The state folder names the owner of all our children, so a sweep after a crash finds these too.
        reaper = Reaper(str(self.project.state), GRACE)
        argv = [self.program.require(self.plan), *args]
        env = {**without_tokens(own_environment()), **(env or {})}
        cage = cage_for_plan_program(self.project, self.cwd)
        try:
            return await reaper.run(argv, cwd=self.cwd, env=env, timeout=TIMEOUT, cage=cage)
        except OSError as error:
            raise PlanError(f"Cannot start {argv[0]}: {error.strerror}.", "Install it again.") from error
        finally:
            await reaper.close()

    def failure(self, args: list[str], done: Finished) -> PlanError:
        said = one_line((done.stderr or done.stdout).decode(errors="replace"), 400)
        what = f"failed (exit {done.status})" if done.status else f"left {self.plan} as it was"
        command = shlex.join([self.program.command, *args])
        return PlanError(
            f"`{command}` {what}. {said}".strip(), f"Make it work in {self.cwd}, then run again."
        )


async def save(plan: Plan, data: bytes, project: Project) -> bool:
    """Like `plans.save`, for any plan."""
    program = programs.owner(plan.path, plan.raw)
    if program is None:
        return await asyncio.to_thread(plans.save, plan.path, data, expected=plan.raw)
    if program is programs.BACKLOG:
        return await _save_backlog(plan, data, project)
    await _save_beads(plan, data, project)
    return True


def _depths(plan: Plan) -> dict[str | None, int]:
    """By id. The deepest are closed first, since a parent may not be closed before its parts."""
    depths: dict[str | None, int] = {}
    for node in plan.layout.nodes.values():
        line = [*reversed(list(node.ancestors())), node]
        depths |= {each.id: depth for depth, each in enumerate(line)}
        depths |= dict.fromkeys(node.aliases, len(line))
    return depths


async def _save_backlog(plan: Plan, data: bytes, project: Project) -> bool:
    """`backlog` makes a task done. To undo a change, the lines that the file had are put back."""
    layout, home = plan.layout, bundle.home(plan.path)
    assert isinstance(layout, BacklogLayout)
    settings, wanted = layout.settings, bundle.unpack(data)

    def is_done(name: str, text: bytes) -> bool:
        return settings.state(TaskFile.read(name, text, home).status) == "done"

    changed = [
        file for file in layout.task_files.values() if wanted.get(file.name, b"") != layout.files[file.name]
    ]
    finished = [
        file
        for file in changed
        if settings.state(file.status) != "done" and is_done(file.name, wanted.get(file.name, b""))
    ]
    rest = bundle.pack("backlog", wanted | {file.name: layout.files[file.name] for file in finished})
    if not await asyncio.to_thread(plans.save, plan.path, rest, expected=plan.raw):
        return False
    runner = Runner(programs.BACKLOG, plan.path, project, settings.project or project.root)
    # Its own commit would part the tick from the work, so it is shown no repository.
    env = {"GIT_DIR": os.devnull} if settings.auto_commit else {}
    depth = _depths(plan)
    for file in sorted(finished, key=lambda file: -depth.get(file.id, 0)):
        plain = ["task", "edit", file.id, "-s", settings.done]
        unchecked = [str(number) for number, (_, mark, _) in enumerate(file.criteria(), 1) if mark == " "]
        checks = [word for number in unchecked for word in ("--check-ac", number)]
        for args in [plain + checks, plain] if checks else [plain]:
            done = await runner.run(*args, env=env)
            if await asyncio.to_thread(_is_done_now, plan, file):
                break
        else:
            raise runner.failure(plain, done)
    return True


def _is_done_now(plan: Plan, file: TaskFile) -> bool:
    """By its id, since `backlog` may have renamed the file."""
    layout = plans.load(plan.path, plan.root).layout
    assert isinstance(layout, BacklogLayout)
    return any(
        each.id.lower() == file.id.lower() and layout.settings.state(each.status) == "done"
        for each in layout.task_files.values()
    )


def _bd(plan: Path, project: Project) -> Runner:
    folder = beads.export_of(plan).parent
    return Runner(
        programs.BEADS, plan, project, folder.parent if folder.name == beads.FOLDER else project.root
    )


async def export_beads(plan: Path, project: Project, *, may_lose: bool = True) -> bool:
    """Bring the export up to date with the database. True if that changed it."""
    file, runner = beads.export_of(plan), _bd(plan, project)
    if not beads.has_database(file):
        return False
    done = await runner.run("export")
    if done.status:
        raise runner.failure(["export"], done)
    old = file.read_bytes() if file.exists() else b""
    if done.stdout == old:
        return False
    if not may_lose and (lost := beads.ids_in(old) - beads.ids_in(done.stdout)):
        name = shlex.quote(str(file))
        raise PlanError(
            f"{file} has issues that the beads database lacks: {some(sorted(lost))}.",
            f"Bring them in with `bd import`, or drop them with `bd export -o {name}`.",
        )
    await asyncio.to_thread(disk.overwrite, file, done.stdout)
    return True


def _bd_command(name: str, old: str, new: str) -> list[str]:
    if new == "closed":
        return ["close", name]
    return ["reopen", name] if old == "closed" else ["update", name, "--status", new]


async def _save_beads(plan: Plan, data: bytes, project: Project) -> None:
    file, runner = beads.export_of(plan.path), _bd(plan.path, project)
    old, new = beads.statuses(plan.raw, file), beads.statuses(data, file)
    changed = [name for name in new if old.get(name, new[name]) != new[name]]
    depth = _depths(plan)
    for name in sorted(changed, key=lambda name: -depth.get(name, 0)):
        args = _bd_command(name, old[name], new[name])
        done = await runner.run(*args)
        await export_beads(plan.path, project)
        now = beads.statuses(plans.read_bytes(file), file).get(name)
        if now == new[name] or (now == "open" and args[0] == "reopen"):
            continue
        if args[0] == "close" or beads.has_database(file):
            raise runner.failure(args, done)
        # With no database the file is all there is, and an unearned tick must not stay in it.
        await asyncio.to_thread(disk.overwrite, file, data)
        return
