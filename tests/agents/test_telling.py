"""Words between a person and a running session, on the real agent CLIs."""

import itertools

import pytest

from forge_supervisor import Supervisor, events
from forge_supervisor.context.transcript import read_transcript
from forge_supervisor.rehearsal import Reply, finish, shell
from tests.agents.staging import AGENTS, bare_session, stage_of, staged
from tests.support import source_text

pytestmark = pytest.mark.slow

ONCE = {"max_sessions": 1, "attempts": 1}
SHORT = "Use PELICAN as the name."
LONG = "Keep internationalisation straightforward. " * 170 + "Call it WALRUS."


@pytest.mark.parametrize("name", AGENTS)
def test_words_go_once_with_the_next_tool_result(box, name):
    stage, answers = stage_of(name), []

    def play(request):
        answers.append(Supervisor(box.root).tell(SHORT, "1"))
        yield Reply("Looking.", calls=(stage.shell("touch a"), stage.shell("exit 1")))
        answers.append(Supervisor(box.root).tell(LONG))
        yield Reply(calls=(stage.write(str(box.root / "b"), "b\n"),))
        yield Reply(calls=(stage.shell("touch c"),))
        yield finish()

    box.give_vocabulary()
    with staged(box.setup(**ONCE), name, play) as model:
        box.forge("run")
    assert ["next tool result" in answer for answer in answers] == [True, True]
    assert [request.whole.count(SHORT) for request in model.requests] == [0, 1, 1, 1]
    assert [request.whole.count(LONG) for request in model.requests] == [0, 0, 1, 1]
    messages = read_transcript(box.state / "sessions/1/transcript.jsonl")
    assert [message.text for message in messages if message.role == "told"] == [SHORT, LONG]


def test_words_with_no_room_wait_for_the_next_brief(box):
    words = source_text(90)

    def play(request):
        if "compute_" not in request.prompt:
            for n in itertools.count():
                request = yield shell(f"sed -n '{n * 40 + 1},+39p' code.txt")
                if "Wrap up now" in request.latest:
                    Supervisor(box.root).tell(words, "1")
                    yield shell("touch made")
                    yield finish()
        yield finish()

    box.give_vocabulary()
    box.setup(
        files={"code.txt": source_text(900, 1)}, session={"ceiling": 10_000}, brief={"budget": 1}, **ONCE
    )
    with box.model(play) as model:
        box.forge("run")
    line = words.splitlines()[-1]
    assert [request.turn for request in model.requests if line in request.whole] == [0]
    assert [event["outcome"] for event in box.events("session_ended")] == ["complete", "complete"]


def test_words_that_the_last_reply_overtakes_get_another_session(box):
    def play(request):
        if SHORT not in request.prompt:
            yield shell("touch made")
            Supervisor(box.root).tell(SHORT, "1")
        else:
            yield shell("touch pelican")
        yield finish()

    with box.setup(**ONCE).model(play):
        box.forge("run")
    assert box.committed() == ["made", "pelican", "progress.md"]


async def test_the_agents_latest_words_are_reported(box):
    said = []

    def emit(event):
        if isinstance(event, events.AgentSaid):
            said.append(event.text)

    def play(request):
        yield Reply("Looking\nfirst.", calls=shell("true").calls, thinking="Hmm.")
        yield Reply("That is all.")

    with staged(box.setup(), "claude", play):
        await bare_session(box, "claude", emit=emit)
    assert said == ["Looking first.", "That is all."]


async def test_the_latest_line_of_any_program_stands_for_its_words(box):
    def emit(event):
        if isinstance(event, events.AgentSaid) and event.text == "Two":
            box.write("seen", "")

    script = "printf 'One\\nTwo\\n\\n'; until [ -e seen ]; do sleep 0.02; done"
    outcome = await bare_session(
        box, "command", {"command": ["sh", "-c", script]}, emit=emit, timeouts={"idle": 20}
    )
    assert outcome.ending == "finished"
