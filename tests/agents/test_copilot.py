"""What is special to GitHub Copilot CLI."""

import re

import pytest

from forge_supervisor.rehearsal import Call, Refusal, Reply, finish
from tests.agents.stages.copilot import read, shell, write
from tests.agents.staging import staged
from tests.support import source_text

pytestmark = pytest.mark.npm
ONCE = {"max_sessions": 1, "attempts": 1}
FILES = {"code.py": source_text(900), "short.py": source_text(400)}


def calls(*made, **options):
    return Reply(calls=made, **options)


def cautions(box):
    return " ".join(caution["message"] for caution in box.events("caution"))


def test_a_hook_that_cannot_reach_the_supervisor_kills_the_agent(box):
    def play(request):
        yield calls(shell('rm "$FORGE_HOOK_SOCKET"'))
        yield finish()

    with staged(box.setup(**ONCE), "copilot", play) as model:
        box.forge("run", code=1)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "last",
    [shell("true"), read("/no/such/file"), Call("no_such_tool", {}), shell("echo > code.py")],
    ids=["works", "fails", "unknown", "refused"],
)
def test_no_call_follows_a_reply_that_fills_the_context(box, last):
    def play(request):
        yield calls(read(str(box.root / "code.py")))
        yield calls(last, text=source_text(800))
        yield finish()

    with staged(box.setup(files=FILES, **ONCE), "copilot", play) as model:
        box.forge("run", code=1)
    assert len(model.requests) == 2
    assert box.events("session_ended")[0]["detail"].startswith("The next call would have carried")
    assert box.read("code.py") == FILES["code.py"]


def test_a_reply_that_is_continued_past_the_ceiling_is_reported(box):
    def play(request):
        yield Reply(source_text(1000), cut_short=True)
        yield Reply("More.", delay=60)

    with staged(box.setup(**ONCE), "copilot", play):
        box.forge("run", code=1)
    assert box.events("session_ended")[0]["outcome"] == "halted"
    assert "SessionTokenBreach" in [alert["alert"] for alert in box.events("alert")]


def test_results_are_trimmed_from_the_whole_output_and_a_file_seen_whole_may_be_replaced(box):
    def play(request):
        yield calls(read(str(box.root / "short.py")))
        yield calls(shell("cat code.py; echo LASTWORD; exit 3"), read(str(box.root / "tiny.txt")))
        yield calls(shell("echo new > tiny.txt"))
        yield finish()

    with staged(box.setup(files=FILES | {"tiny.txt": "old\n\n"}, **ONCE), "copilot", play) as model:
        box.forge("run")
    assert "# line 20\n" in model.requests[1].latest
    assert "# line 390\n" not in model.requests[1].latest
    assert "LASTWORD\nExit code 3" in model.requests[2].latest
    assert box.read("tiny.txt") == "new\n"


def test_without_hooks_it_falls_back_loudly(box):
    def play(request):
        for n in range(20):
            yield calls(shell(f"tail -n +{n + 1} code.py | head -n 200"))

    drop_plugin = 'for word; do shift; [[ $word = */plugin ]] && word=$HOME; set -- "$@" "$word"; done'
    own = {"command": ["bash", "-c", f'{drop_plugin}; exec copilot "$@"', "copilot"]}
    with staged(box.setup(files=FILES, agents={"copilot": own}, **ONCE), "copilot", play):
        box.forge("run", code=1)
    assert "hooks are not reaching the guard" in cautions(box)
    assert box.events("session_ended")[0]["outcome"] == "halted"


def test_without_usage_figures_it_falls_back_loudly(box):
    def play(request):
        yield calls(write(str(box.root / "made"), "x"), report_usage=False)
        yield finish()

    with staged(box.setup(**ONCE), "copilot", play):
        box.forge("run")
    assert "no usage figure" in cautions(box)
    assert [usage["estimated"] for usage in box.events("usage")] == [True, False]


def test_a_passing_fault_is_retried_within_the_session(box):
    def play(request):
        yield calls(shell("touch made"))
        yield Refusal(500, "Something broke.")
        yield finish()

    with staged(box.setup(**ONCE), "copilot", play):
        box.forge("run")
    assert [event["calls"] for event in box.events("session_ended")] == [2]


def test_the_users_model_tools_and_denials_are_honoured(box):
    own = {"model": "gpt-4o", "tools": ["bash", "view"], "args": ["--deny-tool=shell(touch)"]}

    def play(request):
        yield calls(shell("touch denied"))
        yield calls(shell("echo > made"))
        yield finish()

    with staged(box.setup(agents={"copilot": own}, **ONCE), "copilot", play) as model:
        box.forge("run")
    assert (model.requests[0].model, sorted(model.requests[0].tools)) == ("gpt-4o", ["bash", "view"])
    assert box.committed() == ["made", "progress.md"]
    assert "hooks" not in cautions(box)


def test_an_empty_list_of_tools_gives_none(box):
    def play(request):
        yield Reply("Nothing to do it with.")

    with staged(box.setup(agents={"copilot": {"tools": []}}, **ONCE), "copilot", play) as model:
        box.forge("run", code=1)
    assert model.requests[0].tools == ()


def test_instructions_that_a_view_would_load_are_kept_out_if_they_do_not_fit(box):
    files = {"big/AGENTS.md": source_text(1200), "small/AGENTS.md": "Say SMALLWORD.\n"}

    def play(request):
        yield calls(*(read(str(box.root / folder / "file.txt")) for folder in ("big", "small")))
        yield Reply("Stopping.")

    files |= {"big/file.txt": "one\n", "small/file.txt": "two\n"}
    with staged(box.setup(files=files, **ONCE), "copilot", play) as model:
        box.forge("run", code=1)
    assert "would also load big/AGENTS.md" in model.requests[1].latest
    assert "SMALLWORD" in model.requests[1].latest
    assert model.requests[1].task_tokens < 2000


def test_a_view_that_copilot_cuts_short_is_trimmed_as_a_file(box):
    def play(request):
        yield calls(Call("view", {"path": str(box.root / "code.py"), "view_range": [11, 900]}))
        yield Reply("Stopping.")

    with staged(box.setup(files=FILES, **ONCE), "copilot", play) as model:
        box.forge("run", code=1)
    shown = [int(number) for number in re.findall(r"# line (\d+)", model.requests[1].latest)]
    assert f"read on with view_range=[{shown[-1] + 1}, " in model.requests[1].latest
    assert shown == list(range(11, 11 + len(shown)))


def test_a_missing_login_stops_the_run(box):
    """A script stands in, since the real CLI only looks for a login when it is allowed to reach GitHub."""
    complaint = "Error: No authentication information found.\n\n" + "  Some advice.\n" * 5
    own = {"command": ["bash", "-c", 'printf %s "$0" >&2; exit 1', complaint]}
    box.setup(agents={"copilot": own}, **ONCE)
    assert "copilot login" in box.forge("run", "--agent", "copilot", code=3).stderr
