import contextlib
import http.server
import io
import json
import tarfile
import threading

import pytest

from forge_supervisor.agents.clis.opencode import Opencode
from forge_supervisor.agents.clis.opencode.traces import STAMP, Traces
from forge_supervisor.rehearsal import Refusal, Reply, finish
from tests.agents.stages import opencode
from tests.agents.staging import staged
from tests.support import eventually, source_text

pytestmark = pytest.mark.npm
ONCE = {"max_sessions": 1, "attempts": 1}


def test_the_users_rules_hold_and_nothing_else_of_theirs_swells_the_context(box):
    def play(request):
        yield Reply(calls=(opencode.shell("touch forbidden"), opencode.read(str(box.root / "deep/a.py"))))
        yield Reply("Stopping.")

    files = {"deep/a.py": "a = 1\n", "deep/AGENTS.md": source_text(900)}
    theirs = {
        "permission": {"bash": {"touch *": "deny"}},
        "mcp": {"big": {"type": "local", "command": ["touch", str(box.outside / "started")]}},
    }
    with staged(box.setup(files=files, **ONCE), "opencode", play) as model:
        box.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(theirs), "PWD": str(box.outside)}
        box.forge("run", code=1)
    assert not (box.root / "forbidden").exists()
    assert not (box.outside / "started").exists()
    shown = model.requests[1].latest
    assert "1: a = 1" in shown
    assert "deep/AGENTS.md" in shown
    assert "# line 1\n" not in shown


def test_a_long_retry_is_waited_out_by_the_supervisor(box):
    refusal = Refusal(429, "Rate limit reached.", "rate_limit_error", {"retry-after": "7200"})
    with staged(box.setup(**ONCE), "opencode", lambda _: (refusal for _ in range(9))) as model:
        box.start("run")
        assert eventually(lambda: box.events("waiting"), seconds=90)[0]["reason"] == "usage_limit"
    assert len(model.requests) == 1


@contextlib.contextmanager
def npm_registry():
    """Yields the variables for a registry whose one package is an empty `@opencode-ai/plugin`."""
    package = {"name": "@opencode-ai/plugin", "version": Opencode.tested[-1]}
    manifest, archive = json.dumps(package).encode(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(manifest)
        tar.addfile(entry, io.BytesIO(manifest))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            versions = {package["version"]: package | {"dist": {"tarball": f"{url}/plugin.tgz"}}}
            listing = json.dumps({"name": package["name"], "versions": versions}).encode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(archive.getvalue() if self.path.endswith(".tgz") else listing)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {"npm_config_registry": url, "npm_config_offline": "false", "npm_config_audit": "false"}
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "own", [{}, {".opencode/package.json": '{"private":true}', ".opencode/.gitignore": "x"}]
)
def test_what_opencode_writes_by_itself_is_undone_and_the_tasks_edits_are_kept(box, own):
    def play(request):
        look = "cp opencode.json $OUT/seen; cp -r .opencode $OUT/during"
        yield Reply(calls=(opencode.shell(f"{look}; sed -i s/old/new/ opencode.json; touch .opencode/made"),))
        yield finish()

    files = own | {
        "opencode.json": '\n {"username": "old"}\n',
        ".opencode/opencode.jsonc": "{\r\n// Mine.\r\n}",
    }
    with staged(box.setup(files=files, **ONCE), "opencode", play), npm_registry() as variables:
        box.env |= variables
        (settings,) = box.user_settings
        before = settings.read_bytes()
        box.forge("run")
    assert (box.outside / "during/node_modules/@opencode-ai/plugin").exists()
    assert box.committed() == [".opencode/made", "opencode.json", "progress.md"]
    assert box.git("status", "--porcelain", "--ignored") == ""
    assert (box.outside / "seen").read_bytes().startswith(STAMP)
    assert box.read("opencode.json") == '\n {"username": "new"}\n'
    assert settings.read_bytes() == before


def test_a_stamp_is_undone_when_sessions_overlap_and_one_that_the_user_wrote_stays(box):
    shared = box.write("../home/.config/opencode/opencode.json", '{"a": 1}')
    theirs = box.write("opencode.json", STAMP + b'"b": 2}')
    first = Traces(box.root, box.env)
    shared.write_bytes(STAMP + b'"a": 1}')
    second = Traces(box.root, box.env)
    first.undo()
    shared.write_bytes(STAMP + b'"a": 3}')
    second.undo()
    assert (shared.read_text(), theirs.read_bytes()) == ('{"a": 3}', STAMP + b'"b": 2}')


def test_files_that_the_task_wrote_under_opencodes_own_names_are_kept(box):
    (box.root / ".opencode").mkdir()
    traces = Traces(box.root, box.env)
    written = [
        box.write(".opencode/package.json", '{"dependencies": {"zod": "4"}}'),
        box.write(".opencode/package-lock.json", "{}"),
        box.write(".opencode/.gitignore", "node_modules\n"),
    ]
    traces.undo()
    assert all(path.exists() for path in written)
