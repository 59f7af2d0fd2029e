"""Which branches get a pull request, and what each asks to be merged into."""

from forge_supervisor.errors import ConfigError
from forge_supervisor.loop.branches import names, record, refs
from forge_supervisor.loop.run import Run

USUAL_DEFAULTS = ("main", "master")
_NAME_A_BRANCH = "Name a branch for the work, as in `--branch forge/work`."


async def branches_of(run: Run, epic: str | None) -> list[str]:
    """Those that this run lands tasks on, whether they exist yet or not."""
    setting = run.settings.commit.branch
    if setting is None:
        return list(filter(None, [(await run.repo.head()).branch]))
    if epic is not None or not names.is_template(setting):
        return [names.name_for(setting, epic)]
    plans = (await run.plans.read(run.plan)).by_key.values()
    return list(dict.fromkeys(names.name_for(setting, task.epic) for plan in plans for task in plan.tasks))


def base_of(run: Run, branch: str, default: str) -> str:
    """The branch that it was made from, if the remote has that."""
    made_from = record.base_of(run.ledger, branch)
    is_there = made_from and refs.commit_of(run.project.users, _tracking(run, made_from))
    return run.settings.host.base or (made_from if made_from and is_there else default)


def revision_of(run: Run, base: str) -> str:
    users = run.project.users
    return refs.commit_of(users, _tracking(run, base)) or f"refs/heads/{base}"


def _tracking(run: Run, branch: str) -> str:
    return f"refs/remotes/{run.settings.commit.remote}/{branch}"


async def require_branch(run: Run, default: str | None) -> None:
    """`default` is the repository's default branch, if the host has told us."""
    settings = run.settings
    if not settings.commit.enabled:
        raise ConfigError("A pull request needs commits.", "Turn `commit.enabled` on, or `host.pr` off.")
    branch = settings.commit.branch or (await run.repo.head()).branch
    if branch is None:
        raise ConfigError("A pull request needs a branch, and none is checked out.", _NAME_A_BRANCH)
    base = settings.host.base or default
    if branch in ([base] if base else USUAL_DEFAULTS):
        cause = f"Tasks would land on {branch} itself, so there would be nothing to open a pull request for."
        raise ConfigError(cause, _NAME_A_BRANCH)
