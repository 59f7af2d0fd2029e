"""Running the commands that verify a task."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor.checks.pipelines import with_true_status
from forge_supervisor.config import Settings
from forge_supervisor.contain import Cage, advice_on
from forge_supervisor.git import Repo
from forge_supervisor.git.trees import scratch_folder, scratch_index
from forge_supervisor.plan import Check
from forge_supervisor.text import Redactor, one_line, printable

OUTPUT_BYTES = 1 << 18
NOT_RUNNABLE = (126, 127)
# What shells and the languages' own tools say of a program or a dependency that is not installed.
_NOT_INSTALLED = re.compile(
    r"(Error|exit code|exit status) 127$"
    r"|command not found|: not found$|Command \S+ not found|Failed to spawn|node_modules missing"
    r"|No module named|Cannot find (module|package) ['\"][@a-z]|Could not find gem|locally installed gems"
    r"|vendor/autoload\.php|mix deps\.get|findPackageLocation|node_modules state file",
    re.MULTILINE,
)
_USES_GIT = re.compile(r"\bgit\s")
# `set -e` passes over a failure on the left of `&&`, and over `! command`. Testing the status after each
# complete command does not. A command is complete once the shell can parse the lines gathered so far.
_LINE_BY_LINE = r"""
forge_command=
while IFS= read -r forge_line <&8 || [ -n "$forge_line" ]; do
    forge_command="$forge_command$forge_line
"
    case $forge_line in *\\) continue ;; esac
    [ -z "$("$0" -n -c "$forge_command" 2>&1)" ] || continue
    set -e
    eval "$forge_command" 8<&-
    forge_command=
done 8<"$1"
eval "$forge_command"
"""


@dataclass(frozen=True)
class CheckResult:
    command: str
    status: int
    output: str
    timed_out: bool = False
    advice: str = ""
    """If it seems to have failed on its containment, a sentence that names the setting, after a space."""

    @property
    def passed(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def missing(self) -> bool:
        return self.status in NOT_RUNNABLE

    @property
    def lacks_something(self) -> bool:
        """Whether it seems to have failed for want of a program or a dependency. Only advice rests on it."""
        return self.missing or (not self.passed and _NOT_INSTALLED.search(self.output) is not None)

    @property
    def verdict(self) -> str:
        return "timed out" if self.timed_out else f"exit {self.status}"


def worktree_advice(result: CheckResult, settings: Settings) -> str:
    """A sentence to append, with its leading space, if a bare worktree or a cage may be why the check failed."""
    if result.advice:
        return result.advice
    if not ((settings.isolated or settings.commit.branch) and result.lacks_something):
        return ""
    setup = settings.worktree.setup
    state = f"is `{one_line(setup)}`" if setup else "is not set"
    return (
        " It ran in a worktree, which lacks the files that git ignores. "
        f"Dependencies are installed there by `worktree.setup`, which {state}."
    )


def all_checks(settings: Settings, from_plan: Sequence[Check]) -> tuple[Check, ...]:
    return tuple(dict.fromkeys([*map(Check, settings.verify), *from_plan]))


def _cage_for(repo: Repo, cwd: Path) -> Cage | None:
    if repo.containment is None:
        return None
    cage = repo.containment.for_checks(repo.top, repo.git_dir)
    return repo.containment.with_copy(cage, repo.top, cwd)


@contextlib.contextmanager
def _own_staging(repo: Repo, cage: Cage | None) -> Iterator[tuple[Cage | None, dict[str, str]]]:
    """The cage and the variables with which `git add` works, and changes nothing of the repository's."""
    with scratch_index(repo) as index:
        if cage is None:
            yield None, {"GIT_INDEX_FILE": str(index)}
            return
        with tempfile.TemporaryDirectory(dir=scratch_folder(repo), ignore_cleanup_errors=True) as folder:
            own_index, objects = Path(folder, "index"), Path(folder, "objects")
            (objects / "info").mkdir(parents=True)
            (objects / "info/alternates").write_bytes(bytes(repo.common_dir / "objects"))
            # `index` is a hard link to the real one, which could be written through it.
            with contextlib.suppress(FileNotFoundError):
                shutil.copy2(index, own_index)
            staging = {"GIT_INDEX_FILE": str(own_index), "GIT_OBJECT_DIRECTORY": str(objects)}
            yield cage.writing(Path(folder)), staging


async def run_check(
    check: Check, repo: Repo, cwd: Path, env: Mapping[str, str], timeout: float, redact: Redactor
) -> CheckResult:
    shell, command = "/bin/sh", check.command
    if bash := shutil.which("bash", path=env.get("PATH")):
        shell, command = bash, with_true_status(command)
    argv, cage = [shell, "-c", command], _cage_for(repo, cwd)
    with contextlib.ExitStack() as stack:
        if check.script:
            file = stack.enter_context(tempfile.NamedTemporaryFile(dir=scratch_folder(repo)))
            file.write(command.encode())
            file.flush()
            argv = [shell, "-c", _LINE_BY_LINE, shell, file.name]
            cage = cage and cage.reading(Path(file.name))
            # Such blocks often end in `git add`. Other commands keep a clean environment, since a test
            # suite that makes repositories of its own would break under these variables.
            if _USES_GIT.search(check.command):
                cage, staging = stack.enter_context(_own_staging(repo, cage))
                env = {**env, **staging}
        done = await repo.reaper.run(
            argv, cwd=cwd, env=env, timeout=timeout, keep=OUTPUT_BYTES, merge=True, cage=cage
        )
    output = redact(printable(done.stdout.decode(errors="replace")))
    if done.timed_out:
        output += f"\n[ended after {timeout:g} s (timeouts.check)]"
    result = CheckResult(redact(check.command), done.status, output, done.timed_out)
    return replace(result, advice=advice_on(output, cage, cwd, env)) if cage and not result.passed else result
