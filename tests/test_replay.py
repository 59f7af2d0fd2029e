from benchmarks import replay
from benchmarks.replay_model import REREAD_LINES, Replay
from forge_supervisor.rehearsal import COMPLETE, Request


def step(kind=None, target=0, tokens=0):
    return {"out": 100, "tools": [{"kind": kind, "target": target, "tokens": tokens}] if kind else []}


def request(context, turn=1, tokens=0, task_tokens=0):
    return Request("# Task", turn, "", context, ("Read",), "model", tokens, task_tokens)


def test_before_an_edit_the_model_rereads_what_is_missing_of_its_last_three_reads():
    model = Replay({"steps": [*(step("read", n, 3000) for n in range(1, 5)), step("edit", 4), step()]})
    scene = model.play(request(""))
    reads = [next(scene), *(scene.send(request("")) for _ in range(3))]
    assert [reply.calls[0].arguments["file_path"] for reply in reads] == list(model.files)

    context = model.files["src/part3.py"]
    rereads = [call.arguments for call in scene.send(request(context)).calls]
    assert [(call["file_path"], call["limit"]) for call in rereads] == [
        ("src/part2.py", REREAD_LINES),
        ("src/part4.py", REREAD_LINES),
    ]
    for call in rereads:
        context += "\n".join(model.files[call["file_path"]].split("\n")[call["offset"] - 1 :][:REREAD_LINES])
    assert scene.send(request(context)).calls[0].tool == "Edit"
    assert scene.send(request("")).text.endswith(COMPLETE)
    assert model.rereads == 2


def test_a_later_session_pays_to_write_all_but_the_overhead_to_the_cache():
    calls = [request("", 0, 1200, 200), request("", 1, 1500, 500), request("", 0, 1400, 400)]
    assert replay.input_cost(calls) == (1200 + 300 + 400) * 1.25 + (1200 + 1000) * 0.1
