"""What the warning asks for, and the helper script's outline, on the real Claude Code."""

import pytest

from forge_supervisor.rehearsal import Reply, shell, use
from tests.agents.staging import module_text

pytestmark = pytest.mark.slow

FILES = {
    "code.py": module_text(90),
    "lib/a.py": "a = 1\n",
    "fix.py": "open('lib/a.py', 'w').write('a = 2')\n",
}


def warning_after(box, *replies, files=FILES):
    def play(request):
        for reply in replies:
            request = yield reply
        for n in range(40):
            request = yield shell(f"sed -n '{n * 40 + 1},+39p' code.py")
            if "Wrap up now" in request.latest:
                yield Reply("Stopping.")

    box.give_vocabulary()
    with box.setup(files=files, max_sessions=1, attempts=1, session={"ceiling": 10_000}).model(play) as model:
        box.forge("run", code=1)
    (warned,) = [request.latest for request in model.requests if "Wrap up now" in request.latest]
    return warned


@pytest.mark.parametrize(
    ("replies", "edited"),
    [
        ([shell("python -c 'import lib.a' > run.log 2>&1; grep a lib/a.py > $OUT/found")], False),
        ([use("Edit", file_path="lib/a.py", old_string="not there", new_string="x")], False),
        ([use("Write", file_path="new.py", content="x = 1\n")], True),
        ([shell("(cd lib && echo 'b = 1' >> a.py)")], True),
        ([shell("sed -i s/1/2/ lib/*.py")], True),
        ([shell("cat lib/a.py"), shell("python fix.py")], True),
    ],
    ids=["only ran", "failed edit", "write", "redirect", "glob", "script"],
)
def test_the_warning_asks_for_findings_only_if_nothing_is_edited(box, replies, edited):
    assert ("with its file and lines" in warning_after(box, *replies)) != edited


def test_a_projects_own_wrap_up_that_knows_only_the_kind_still_renders(box):
    files = FILES | {".forge/prompts/wrap_up.md": "Wrap up now, {{ kind }} session."}
    assert "Wrap up now, work session." in warning_after(box, files=files)


def test_the_helper_script_outlines_a_file(box):
    def play(request):
        yield shell(f"cd lib; {box.state}/sessions/ctx outline ../code.py")
        yield shell(f"{box.state}/sessions/ctx outline gone.py")

    with box.setup(files=FILES, max_sessions=1, attempts=1).model(play) as model:
        box.forge("run", code=1)
    assert "code.py, lines 1-900:\nstep_0() 1-10\nstep_1() 11-20\n" in model.requests[1].latest
    assert "gone.py is not a file.\nExit code 1" in model.requests[2].latest
