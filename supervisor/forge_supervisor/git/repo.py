"""Running git in one work tree, and asking it where things stand."""

import asyncio
import contextlib
import io
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.contain import Containment
from forge_supervisor.contain.outside import path_outside
from forge_supervisor.errors import GitError
from forge_supervisor.git.caged import CagedPrograms
from forge_supervisor.process import Finished, Reaper, is_in_use
from forge_supervisor.text import one_line

_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
}
# Housekeeping would detach, and be ended with the rest of git's tree half way through.
_QUIET = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false")
_LOCK_RETRIES = (0.05, 0.2, 0.5, 1.0, 2.0)
_LOCKED = (b".lock': File exists", b"cannot lock references")
_REFTABLE_LOCK = "reftable/tables.list.lock"
PLUMBING_TIMEOUT = 900.0
NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
"""For a command that reaches a remote while nobody watches."""


@dataclass(frozen=True)
class Head:
    branch: str | None
    """None when detached."""
    commit: str | None
    """None before the first commit."""


def _written_since(path: Path, moment: float) -> bool:
    try:
        # File times come from a coarser clock than ours.
        return path.stat().st_mtime >= moment - 0.01
    except OSError:
        return False


def _word_in(path: str) -> str:
    with io.FileIO(path) as file:
        return os.fsdecode(file.read(4096).strip())


class Repo:
    def __init__(
        self,
        top: Path,
        git_dir: Path,
        common_dir: Path,
        reaper: Reaper,
        env: Mapping[str, str],
        containment: Containment | None = None,
    ) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.reaper = reaper
        self.env = env
        self.allowed: Sequence[str] = ()
        """Globs of files that may be committed, though they look like secrets or bulk."""
        self.stands_for: str | None = None
        """The branch that HEAD, which is detached, is to be taken for."""
        self.containment = containment
        path = (
            path_outside(env.get("PATH", os.defpath), containment.can_be_written)
            if containment
            else env.get("PATH")
        )
        self._program = str(Path(shutil.which("git", path=path) or "git").absolute())
        self._caged = CagedPrograms(containment, top, git_dir, self._program, env) if containment else None
        self.last_diff: tuple[str, str, bytes] | None = None

    async def attempt(
        self,
        *args: str,
        index: Path | None = None,
        feed: bytes | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = PLUMBING_TIMEOUT,
        keep: int | None = None,
    ) -> Finished:
        """`keep` is for a command that runs hooks or may print without limit. Contained, no other runs any."""
        variables = {**self.env, **(env or {}), **({"GIT_INDEX_FILE": str(index)} if index else {})}
        if self._caged is None:
            return await self._run([self._program, *_QUIET, *args], variables, feed, timeout, keep)
        async with self._caged.command([*_QUIET, *args], variables, hooks=keep is not None) as (
            argv,
            variables,
        ):
            return await self._run(argv, variables, feed, timeout, keep)

    async def _run(
        self,
        argv: list[str],
        variables: Mapping[str, str],
        feed: bytes | None,
        timeout: float,
        keep: int | None,
    ) -> Finished:
        if keep is None:
            return await self.reaper.capture(
                argv, cwd=self.top, env=variables, feed=feed or b"", timeout=timeout
            )
        return await self.reaper.run(
            argv, cwd=self.top, env=variables, feed=feed, timeout=timeout, keep=keep, tethered=False
        )

    async def raw(
        self,
        *args: str,
        index: Path | None = None,
        feed: bytes | None = None,
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        """Git's output. Waits a little for a lock, which an editor's background `git status` often holds."""
        for pause in (*_LOCK_RETRIES, None):
            done = await self.attempt(*args, index=index, feed=feed, env={"LC_ALL": "C", **(env or {})})
            if done.status == 0:
                return done.stdout
            if pause is None or not any(sign in done.stderr for sign in _LOCKED):
                break
            await asyncio.sleep(pause)
        said = one_line(done.stderr.decode(errors="replace"), 600)
        raise GitError(f"`git {args[0]}` failed in {self.top}: {said}", "Mend that, then run again.")

    async def git(
        self,
        *args: str,
        index: Path | None = None,
        feed: bytes | None = None,
        env: Mapping[str, str] | None = None,
    ) -> str:
        return os.fsdecode(await self.raw(*args, index=index, feed=feed, env=env)).rstrip("\n")

    async def head(self) -> Head:
        # Asked five times a task. A branch in a file of its own is the usual case; git answers for the rest.
        with contextlib.suppress(OSError, ValueError):
            ref = _word_in(f"{self.git_dir}/HEAD").removeprefix("ref: ")
            if ref.startswith("refs/heads/") and re.fullmatch(
                "[0-9a-f]+", oid := _word_in(f"{self.common_dir}/{ref}")
            ):
                return Head(ref.removeprefix("refs/heads/"), oid)
        done = await self.attempt("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
        if done.status:
            return Head((await self.git("symbolic-ref", "HEAD")).removeprefix("refs/heads/"), None)
        commit, name = os.fsdecode(done.stdout).split()[:2]
        return Head(self.stands_for if name == "HEAD" else name.removeprefix("refs/heads/"), commit)

    async def tree_of(self, commit: str | None) -> str:
        """Something that git accepts as that commit's tree."""
        return commit or await self.git("mktree", feed=b"")

    def operation(self) -> str | None:
        """The merge, rebase or the like that is under way."""
        under_way = (
            name for mark, name in _OPERATIONS.items() if os.access(f"{self.git_dir}/{mark}", os.F_OK)
        )
        return next(under_way, None)

    def written_since(self, path: str | Path, moment: float) -> bool:
        return _written_since(self.top / path, moment)

    async def require_identity(self) -> None:
        for role in ("AUTHOR", "COMMITTER"):
            if (await self.attempt("var", f"GIT_{role}_IDENT")).status:
                raise GitError(
                    "git does not know who commits.", "Set user.name and user.email with `git config`."
                )

    async def clear_stale_locks(self, since: float, branch: str | None, *, shared: bool = True) -> list[Path]:
        """Remove locks made since `since`, while a process of ours ran, that no live process can own."""
        locks = [self.git_dir / name for name in ("index.lock", "HEAD.lock", _REFTABLE_LOCK)]
        locks += [self.common_dir / name for name in ("packed-refs.lock", _REFTABLE_LOCK) if shared]
        locks += [self.common_dir / f"refs/heads/{branch}.lock"] if branch else []
        cleared = []
        for lock in dict.fromkeys(locks):
            if _written_since(lock, since) and not await asyncio.to_thread(is_in_use, lock, "git", self.top):
                lock.unlink(missing_ok=True)
                cleared.append(lock)
        return cleared
