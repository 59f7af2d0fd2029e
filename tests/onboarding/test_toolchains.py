import json

import pytest

from forge_supervisor.onboarding.setup.toolchains import guess


def package(test="jest", **more):
    return json.dumps({"scripts": {"test": test} | more.pop("scripts", {})} | more)


UV_EXTRA = '[project.optional-dependencies]\ndev = ["pytest"]\n'
CASES = [
    ({"package.json": package(), "package-lock.json": ""}, "npm test", "npm ci"),
    ({"package.json": package(), "bun.lockb": ""}, "bun run test", "bun install --frozen-lockfile"),
    ({"package.json": "{}", "bunfig.toml": "", "src/a/b.test.ts": ""}, "bun test", "bun install"),
    ({"package.json": package(packageManager="pnpm@9.1"), "yarn.lock": ""}, "pnpm test", "pnpm install"),
    (
        {"package.json": package(), "yarn.lock": "", ".yarnrc.yml": ""},
        "yarn test",
        "yarn install --immutable",
    ),
    ({"package.json": "\ufeff" + package("vitest")}, "npm test -- --run", "npm install"),
    ({"package.json": package("vitest run")}, "npm test", "npm install"),
    ({"package.json": package("react-scripts test")}, "npm test -- --watchAll=false", "npm install"),
    (
        {"package.json": package("mocha --watch", scripts={"test:ci": "mocha"})},
        "npm run test:ci",
        "npm install",
    ),
    ({"package.json": package("node --test --watch")}, "", "npm install"),
    ({"package.json": package('echo "Error: no test specified" && exit 1')}, "", "npm install"),
    ({"package.json": "[not json"}, "", "npm install"),
    ({"deno.jsonc": '{"tasks": {"test": "deno test -A"}}'}, "deno task test", "deno install"),
    (
        {"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]', "uv.lock": ""},
        "uv run pytest -q",
        "uv sync",
    ),
    ({"pyproject.toml": UV_EXTRA, "uv.lock": ""}, "uv run --extra dev pytest -q", "uv sync --extra dev"),
    (
        {"pyproject.toml": "[tool.poetry.dev-dependencies]\npytest = '*'"},
        "poetry run pytest -q",
        "poetry install",
    ),
    ({"pdm.lock": "", "tests/unit/test_a.py": ""}, "pdm run pytest -q", "pdm install"),
    ({"Pipfile": "", "manage.py": ""}, "pipenv run python manage.py test", "pipenv install --dev"),
    (
        {"pyproject.toml": "[tool.hatch.envs.default.scripts]\ntest = 'x'"},
        "hatch run test",
        "hatch env create",
    ),
    ({"pyproject.toml": "[tool.hatch.build]\n[tool.pytest.ini_options]"}, "pytest -q", ""),
    (
        {"pyproject.toml": UV_EXTRA, ".venv/bin/python": ""},
        ".venv/bin/pytest -q",
        "python3 -m venv .venv && .venv/bin/pip install -q -e '.[dev]' pytest",
    ),
    ({"Cargo.toml": "[workspace]\n"}, "cargo test --workspace", ""),
    ({"go.mod": "", ".gitmodules": ""}, "go test ./...", "git submodule update --init --recursive"),
    ({"pom.xml": "", "mvnw": ""}, "./mvnw -q test", ""),
    ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test", ""),
    ({"Shop.sln": ""}, "dotnet test", "dotnet restore"),
    ({"Gemfile": "gem 'rspec'"}, "bundle exec rspec", "bundle install"),
    (
        {"composer.json": '{"require-dev": {"phpunit/phpunit": "1"}}'},
        "vendor/bin/phpunit",
        "composer install",
    ),
    ({"mix.exs": ""}, "mix test", "mix deps.get"),
    ({"Package.swift": ""}, "swift test", ""),
    ({"Makefile": "test: build\n\tx\n", "package.json": package()}, "make test", "npm install"),
    ({"Makefile": "test := 1\n", "justfile": "test *args:\n  x\n"}, "just test", ""),
    (
        {"justfile": "test-one name:\n  x\n", "Taskfile.yml": "tasks:\n  test:\n    cmds: [x]"},
        "task test",
        "",
    ),
    ({"package.json": package(), "Cargo.toml": ""}, "npm test; cargo test", "npm install"),
    (
        {"my api/go.mod": "", "web/package.json": package(), "examples/a/Cargo.toml": ""},
        "cd 'my api' && go test ./...; cd web && npm test",
        "(cd web && npm install)",
    ),
    (
        {"package.json": "{}", "pnpm-workspace.yaml": "", "apps/web/package.json": package()},
        "cd apps/web && pnpm test",
        "pnpm install",
    ),
    ({"pom.xml": "", "test_cookie.py": ""}, "mvn -q test", ""),
    ({"tests/test_a.py": ""}, "pytest -q", ""),
    ({"notes.txt": ""}, "", ""),
]


@pytest.mark.parametrize(("files", "tests", "setup"), CASES)
def test_the_commands_come_from_the_projects_files(box, files, tests, setup):
    for name, text in files.items():
        box.write(name, text)
    found = guess(box.root)
    assert ("; ".join(found.tests), found.setup) == (tests, setup)


def test_a_script_that_rewrites_files_is_never_tried(box):
    box.write("package.json", package(scripts={"lint": "eslint --fix .", "type-check": "tsc"}))
    assert guess(box.root).extras == ("npm run type-check",)


def test_a_test_script_that_never_ends_is_explained(box):
    box.write("package.json", package("node --test --watch"))
    assert "waits for changes" in guess(box.root).notes[0]
