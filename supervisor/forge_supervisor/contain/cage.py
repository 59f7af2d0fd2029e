"""What one launch can see and change, and the command line that makes it so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_supervisor.contain import home, sockets, variables
from forge_supervisor.contain.mounts import Access, Layout, Mount
from forge_supervisor.errors import ContainmentError, StorageError

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)


@dataclass(frozen=True)
class Cage:
    """The system is read-only wherever no mount says otherwise. A path that is missing is passed over."""

    program: Path
    """Bubblewrap."""
    mounts: tuple[Mount, ...] = ()
    folders: tuple[Path, ...] = ()
    """Made before the launch, if they are missing."""
    kept: tuple[str, ...] = ()
    """Names or globs of variables that pass as they are, though they look secret."""
    variables: Mapping[str, str] = field(default_factory=dict)
    furnished: tuple[Path, ...] = ()
    """Put into hidden folders once the cage is up."""
    network: bool = True
    refusal: ContainmentError | None = None
    """Raised in place of any launch."""

    def _with(self, access: Access, paths: Sequence[Path]) -> "Cage":
        return replace(self, mounts=(*self.mounts, *(Mount(path, access) for path in paths)))

    def reading(self, *paths: Path) -> "Cage":
        """Visible. What is writable already stays so."""
        return self._with(Access.VISIBLE, paths)

    def protecting(self, *paths: Path) -> "Cage":
        """Visible and read-only, even inside something writable."""
        return self._with(Access.PROTECTED, paths)

    def writing(self, *paths: Path) -> "Cage":
        return self._with(Access.WRITABLE, paths)

    def hiding(self, *paths: Path) -> "Cage":
        return self._with(Access.HIDDEN, paths)

    def showing(self, source: Path, *, at: Path, writable: bool = False) -> "Cage":
        """Nothing inside may be able to replace `source`, or a folder above it, with a link."""
        mount = Mount(at, Access.WRITABLE if writable else Access.PROTECTED, source)
        return replace(self, mounts=(*self.mounts, mount))

    def making(self, *folders: Path) -> "Cage":
        return replace(self, folders=(*self.folders, *folders))

    def furnishing(self, *paths: Path) -> "Cage":
        return replace(self, furnished=(*self.furnished, *paths))

    def keeping(self, *names: str) -> "Cage":
        return replace(self, kept=(*self.kept, *names))

    def setting(self, values: Mapping[str, str]) -> "Cage":
        return replace(self, variables={**self.variables, **values})

    def layout(self) -> Layout:
        return Layout(self.mounts)

    def access(self, path: Path) -> Access:
        return self.layout().over(path.resolve()).access

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        return {**variables.passed_on(env, self.kept), **self.variables}

    def wrap(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and the environment that run `argv` in this cage."""
        if self.refusal:
            raise self.refusal
        self._make_folders()
        layout = self.layout()
        if exposed := sockets.exposed(layout, env):
            layout = self.hiding(*exposed).layout()
        command = [str(self.program), *_ISOLATION, *layout.arguments(), "--chdir", str(cwd)]
        if not self.network:
            command.append("--unshare-net")
        inside = self.environment(env)
        if real_home := home.to_stand_in_for(layout, cwd, inside):
            command += home.arguments(real_home, [*layout.mounts, *layout.links, *self.furnished])
            inside["HOME"] = str(real_home / home.NAME)
        # Bubblewrap itself runs outside, and must load no library from the task's tree.
        for name in [name for name in inside if name.startswith("LD_")]:
            command += ["--setenv", name, inside.pop(name)]
        return [*command, "--", *argv], inside

    def _make_folders(self) -> None:
        for folder in self.folders:
            try:
                if not folder.is_symlink() and not folder.exists():
                    folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                cause = f"Containment needs the folder {folder}, and cannot make it: {error.strerror}."
                raise StorageError(cause, "Make it, or take it out of `contain.write`.") from None
