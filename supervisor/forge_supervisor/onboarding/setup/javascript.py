"""What a package.json suggests."""

import re

from forge_supervisor.onboarding.setup.folder import Folder, Toolchain, only_reads, table

# A package manager, the file that shows it, and how it installs from that file. The first to match wins.
_MANAGERS = (
    ("bun", "bun.lock*", "bun install --frozen-lockfile"),
    ("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn", ".yarnrc.yml", "yarn install --immutable"),
    ("yarn", "yarn.lock", "yarn install --frozen-lockfile"),
    ("npm", "package-lock.json", "npm ci"),
    ("npm", "npm-shrinkwrap.json", "npm ci"),
    ("bun", "bunfig.toml", "bun install"),
    ("pnpm", "pnpm-workspace.yaml", "pnpm install"),
)
_TEST_SCRIPTS = ("test", "test:run", "test:ci", "test:once", "test:unit")
_EXTRA_SCRIPTS = (("typecheck", "type-check", "check-types", "check:types", "tsc", "check"), ("lint",))
_PLACEHOLDER = re.compile(r"""\s*(echo\s+("[^"]*"|'[^']*'|[^&;|]*)\s*(&&|;)?\s*)?(exit \d|true)?\s*""")
# A script that waits for changes, and the flag that makes it run once, if there is one.
_WATCHERS = (
    (r"\bvitest\b(?![.-])(?!.*(\brun\b|--watch[= ]false|--no-watch))", "--run"),
    (r"\b(react-scripts|craco|react-app-rewired) test\b(?!.*--watchAll=false)", "--watchAll=false"),
    (r"\bng test\b(?!.*(--watch[= ]false|--no-watch))", "--watch=false"),
    (r"\bkarma start\b(?!.*--single-run)", "--single-run"),
    (r"\bjest\b.*--watchAll(?!=false)", "--watchAll=false"),
    (r"\bjest\b.*--watch(?![\w=])", "--watch=false"),
    (r"--watch(?![\w=-]| false)|\bnodemon\b|\bcypress open\b", ""),
)


def _manager(folder: Folder, root: Folder) -> tuple[str, str]:
    """Its name, and how it installs. A workspace's package has the root's, which installs for it too."""
    declared = str(table(folder.json("package.json")).get("packageManager")).partition("@")[0]
    known = declared in {name for name, _, _ in _MANAGERS}
    for name, sign, install in _MANAGERS:
        if folder.has(sign) and (name == declared or not known):
            return name, install
    if known:
        return declared, f"{declared} install"
    if folder != root and (root.has("pnpm-workspace.yaml") or root.holds('"workspaces"', "package.json")):
        return _manager(root, root)[0], ""
    name = "bun" if folder.holds(r'"(bunx? |@types/bun"|bun-types")', "package.json") else "npm"
    return name, f"{name} install"


def _run(manager: str, script: str, flag: str = "") -> str:
    # `bun test` is bun's own runner, whatever the script says.
    command = f"{manager} test" if script == "test" and manager != "bun" else f"{manager} run {script}"
    return f"{command}{' --' * (manager == 'npm')} {flag}" if flag else command


def _test(folder: Folder, manager: str, scripts: dict[str, str]) -> str:
    tests = [name for name in _TEST_SCRIPTS if not _PLACEHOLDER.fullmatch(scripts.get(name, ""))]
    flags = {
        name: next((flag for sign, flag in _WATCHERS if re.search(sign, scripts[name])), None)
        for name in tests
    }
    for name in tests:
        if flags[name] is None:
            return _run(manager, name)
        # A flag reaches only the script's last command.
        if (flag := flags[name]) and not re.search(r"[&;|]", scripts[name]):
            return _run(manager, name, flag)
    spread = [f"{place}*.test.[jt]s*" for place in ("", "src/**/", "test/**/", "tests/**/")]
    return "bun test" if manager == "bun" and not tests and folder.has(*spread) else ""


def toolchain(folder: Folder, root: Folder) -> Toolchain | None:
    if not folder.has("package.json"):
        return None
    manager, install = _manager(folder, root)
    scripts = {name: str(text) for name, text in table(folder.json("package.json"), "scripts").items()}
    test = _test(folder, manager, scripts)
    extras = []
    for names in _EXTRA_SCRIPTS if test else (*_EXTRA_SCRIPTS, ("build",)):
        usable = [name for name in names if name in scripts and only_reads(scripts[name])]
        extras += [_run(manager, name) for name in usable[:1]]
    watches = not test and not _PLACEHOLDER.fullmatch(scripts.get("test", ""))
    note = "The `test` script of package.json waits for changes, so it cannot be a check." if watches else ""
    return Toolchain(test, install, tuple(extras), note=note)
