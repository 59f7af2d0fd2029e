"""A plan's way through workers when nothing goes wrong."""

import json
import re
import signal

import pytest

from forge_supervisor.rehearsal import Refusal, Reply, finish, shell
from tests.cluster.rig import HOLD, independent, scripted
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, alive, eventually, need

pytestmark = pytest.mark.slow


def test_tasks_are_shared_out_checked_on_workers_and_landed_here(box, rig):
    both = 'touch "$OUT/on-$WORKER"; until [ -e "$OUT/on-a" ] && [ -e "$OUT/on-b" ]; do sleep 0.05; done'
    agent = f'{both}; echo "$WORKER" > "part-$FORGE_TASK_ID"; echo "Made on $WORKER."; {DONE}'
    box.setup(independent(4), agent, verify=['[ -n "$WORKER" ]'])
    rig.worker("a"), rig.worker("b")
    rig.run("--jobs", "4")
    made = {task: box.read(f"part-{task}").strip() for task in "1234"}
    assert set(made.values()) == {"a", "b"}
    assert {event["task"]: event["worker"] for event in box.events("session_started")} == made
    assert (box.read().count("[x]"), len(box.subjects()), box.status()) == (4, 5, "")
    assert f"Made on {made['3']}." in box.forge("show", "3", "--transcript").stdout
    assert rig.refs() == []
    assert box.git("for-each-ref", "refs/forge/cluster") == ""


def test_a_real_agent_is_held_under_the_ceiling_and_its_task_goes_on_in_another_session(box, rig):
    def play(request):
        if "first half" in request.prompt:
            yield shell("echo second >> made")
            yield finish("Made both halves.")
            return
        yield shell("echo first > made")
        request = yield shell("seq 1 200000")
        helper = request.prompt.partition("Run `")[2].partition("` with `note")[0].rpartition("Run `")[2]
        yield shell(f'{helper} note "Decision: the first half is a line"')
        while True:
            yield shell("head -c 4000 /dev/urandom | od -x")

    box.setup(verify=["grep -q second made"])
    with scripted(play) as model:
        rig.worker("a", start=False).use(model).start()
        rig.run()
    assert box.read("made") == "first\nsecond\n"
    assert max(request.task_tokens for request in model.requests) <= 15_000
    assert box.query("SELECT sum(calls), count(*), min(worker) FROM sessions WHERE kind = 'work'") == [
        (len(model.requests), 2, "a")
    ]
    transcript = (box.state / "sessions/1/transcript.jsonl").read_text()
    assert str(box.state / "sessions/1/1.txt") in transcript
    assert (box.state / "sessions/1/1.txt").exists()


def test_a_conflict_is_mended_on_another_worker_with_the_diff_that_the_brief_names(box, rig):
    agent = f"""
    if command=$(grep -o 'git diff [0-9a-f]* [0-9a-f]*' "$PROMPT"); then $command -- shared | tail -1 | cut -c2- >> shared; {DONE}; exit; fi
    touch "$OUT/$FORGE_TASK_ID"; until [ -e "$OUT/1" ] && [ -e "$OUT/2" ]; do sleep 0.05; done
    echo "by $FORGE_TASK_ID" > shared; {DONE}"""
    box.setup(independent(2), agent)
    first = rig.worker("a", "--jobs", "2")
    process = rig.start("--jobs", "2")
    box.wait_for("session_started", 2)
    first.process.terminate()
    assert first.process.wait(30) == 0
    rig.worker("b", env={"XDG_CACHE_HOME": str(box.outside / "empty")})
    box.finish(process)
    assert sorted(box.read("shared").splitlines()) == ["by 1", "by 2"]


def test_large_prompts_outputs_and_files_go_by_git(box, rig):
    agent = f"head -c 5000000 /dev/urandom | base64 > large.txt; rm gone; chmod +x kept; ln -s kept 'lïnk'; {DONE}"
    box.setup(ONE_TASK, agent, {"gone": "x", "kept": "y"}, verify=["cat large.txt 2>/dev/null; true"])
    rig.worker("a")
    rig.run()
    assert (box.root / "large.txt").stat().st_size > 5_000_000
    assert box.git("ls-tree", "HEAD", "kept", "gone", "lïnk", "--format=%(objectmode)").split() == [
        "100755",
        "120000",
    ]


def test_a_project_in_a_subfolder_is_set_up_once_with_the_workers_own_files(box, rig):
    worktree = {"setup": 'echo "$WORKER $PWD" >> "$OUT/set-up"; touch prepared', "copy_files": ["local.cfg"]}
    config = {
        "agent_command": box.agent(f"cat local.cfg > part-$FORGE_TASK_ID; {DONE}"),
        "worktree": worktree,
        "verify": ["test -e prepared"],
    }
    box.write("app/.forge/config.yaml", json.dumps(config))
    box.write("app/progress.md", TWO_TASKS)
    box.commit()
    box.write("app/local.cfg", "the supervisor's")
    worker = rig.worker("a", start=False).configure(worktree={"copy_files": ["local.cfg"]})
    (worker.home / "local.cfg").write_text("the worker's")
    worker.start()
    box.finish(rig.start(cwd=box.root / "app"))
    assert box.read("app/part-2") == "the worker's"
    assert box.committed() == ["app/part-2", "app/progress.md"]
    (line,) = (box.outside / "set-up").read_text().splitlines()
    assert line.startswith("a ") and line.endswith("/app")
    assert "the supervisor's\n" not in rig.everything_sent()


def test_the_review_runs_on_a_worker_and_tasks_land_on_a_branch(box, rig):
    box.setup(
        TWO_TASKS, f'grep -q Objection "$PROMPT" && {{ {DONE}; exit; }}; {WORK}', review={"enabled": True}
    )
    box.git("remote", "add", "origin", rig.remote)
    rig.worker("a")
    box.forge("run", "--temporal", rig.temporal.address, "--branch", "night", "--push")
    assert box.query("SELECT kind, worker FROM sessions") == [("work", "a"), ("review", "a")] * 2
    assert box.git("show", "night:progress.md").count("[x]") == 2
    assert rig.refs() == ["refs/heads/night"]


def test_no_secret_travels_either_way(box, rig):
    agent = f'echo "Done with $THEIR_TOKEN, [$OUR_TOKEN] and $PROFILE."; echo "KEY=$THEIR_TOKEN" > .env; touch made; {DONE}'
    own = {"command": {"env": {"PROFILE": "profile-of-the-supervisor"}}}
    box.setup(ONE_TASK, agent, verify=['echo "$THEIR_TOKEN"; test -e made']).env |= {
        "OUR_TOKEN": "secret-of-the-supervisor",
        "FORGE_AGENTS": json.dumps(own),
    }
    worker = rig.worker("a", env={"THEIR_TOKEN": "secret-of-the-worker"}, start=False)
    worker.configure(agents={"command": {"env": {"PROFILE": "its own profile"}}}).start()
    assert "`agents.command.env` stays on this machine" in rig.run().stderr
    shown = box.json("show", "1")
    assert shown["summary"] == "Done with [redacted THEIR_TOKEN], [] and its own profile."
    assert [flag["type"] for flag in shown["flags"]] == ["left_out"]
    sent = rig.everything_sent()
    assert "Make the thing" in sent and "session_started" in sent
    assert "secret-of-the" not in sent and "profile-of-the" not in sent


def test_a_setting_that_holds_a_secret_is_refused(box, rig):
    box.setup(ONE_TASK, WORK).env["OUR_TOKEN"] = "secret-of-the-supervisor"
    assert "`verify` holds a secret" in rig.run("--verify", "login secret-of-the-supervisor", code=2).stderr
    assert rig.refs() == []


@pytest.mark.parametrize("asked_by", ["worker", "supervisor"])
def test_either_side_can_ask_for_containment(box, rig, asked_by):
    need("bwrap")
    script = f'cat "$HOME/key" > seen; echo "$WORKER" >> seen; {DONE}'
    box.setup(ONE_TASK, agent_command=["sh", "-c", script], verify=['! cat "$HOME/key"'])
    worker = rig.worker("a", *["--contain"] * (asked_by == "worker"))
    (worker.home / "key").write_text("planted\n")
    rig.run(*["--contain"] * (asked_by == "supervisor"))
    assert box.read("seen") == "a\n"


def test_tell_reaches_a_running_session(box, rig):
    def play(request):
        while "Use tabs" not in request.whole:
            request = yield shell("sleep 0.2")
        yield shell("touch made")
        yield finish()

    box.setup()
    with scripted(play) as model:
        rig.worker("a", start=False).use(model).start()
        process = rig.start()
        box.wait_for("usage")
        (session,) = box.json("status")["sessions"]
        box.forge("tell", "Use tabs", "--task", "1")
        box.finish(process)
    assert session["worker"] == "a"
    assert len(box.events("session_started")) == 1


def test_skip_ends_one_session_and_stop_the_other_with_its_work_kept(box, rig):
    box.setup(
        independent(2),
        f'echo $$ > "$OUT/task-$FORGE_TASK_ID"; echo half >> "part-$FORGE_TASK_ID"; {HOLD}; {DONE}',
    )
    rig.worker("a", "--jobs", "2")
    process = rig.start("--jobs", "2")
    one, two = box.process_in("task-1"), box.process_in("task-2")
    box.wait_for("session_started", 2)
    box.forge("skip", "1")
    eventually(lambda: not alive(one))
    assert alive(two)
    box.forge("stop")
    box.finish(process, 143)
    assert not alive(two)
    assert rig.refs() == []
    (box.outside / "go").touch()
    rig.run()
    assert box.read("part-2") == "half\nhalf\n"
    assert not box.events("attempt_failed")


def test_pause_takes_back_the_sessions_that_wait_in_the_queue(box, rig):
    box.setup(independent(2), f"{HOLD}; {WORK}", verify=["true"])
    rig.worker("a")
    process = rig.start("--jobs", "2")
    box.wait_for("session_started")
    eventually(lambda: len(box.json("status")["sessions"]) == 2)
    box.forge("pause")
    box.wait_for("waiting", reason="paused")
    (box.outside / "go").touch()
    box.wait_for("task_done")
    assert len(rig.workers["a"].events("session_started")) == 1
    box.forge("resume")
    box.finish(process)
    assert len(box.events("task_done")) == 2


def test_a_cap_on_spend_holds_across_workers(box, rig):
    def play(request):
        while True:
            yield Reply(calls=shell("true").calls, delay=0.5)

    box.setup(independent(4), budgets={"total_tokens": 40_000})
    with scripted(play) as model:
        for name in "ab":
            rig.worker(name, start=False).use(model).start()
        assert "reached the cap" in rig.run("--jobs", "4", code=1).stdout
    calls = [event["input_tokens"] + event["output_tokens"] for event in box.events("usage")]
    assert len(calls) == len(model.requests)
    # One call reached the cap, and the other worker may have had one in flight.
    assert sum(calls[:-2]) < 40_000 <= sum(calls)


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (Refusal(429, "Slow down", "rate_limit_error"), "usage_limit"),
        (Refusal(401, "invalid x-api-key", "authentication_error"), "login"),
    ],
)
def test_a_limit_or_a_lost_login_takes_out_only_that_worker(box, rig, refusal, reason):
    def refuse(request):
        yield refusal

    def work(request):
        yield shell("touch made-$FORGE_TASK_ID")
        yield finish()

    box.setup(TWO_TASKS, attempts=1, max_sessions=1)
    with scripted(refuse) as refusing, scripted(work) as working:
        rig.worker("a", start=False).configure(backoff={"first": "10m"}).use(refusing).start()
        process = rig.start()
        box.wait_for("worker_out", worker="a", reason=reason)
        eventually(lambda: "a is out" in (box.json("status")["waiting"] or {"detail": ""})["detail"])
        rig.worker("b", start=False).use(working).start()
        box.finish(process)
    assert [event["worker"] for event in box.events("session_started")] == ["a", "b", "b"]
    assert {event["reason"] for event in box.events("waiting")} == {"workers"}


def test_a_worker_that_went_out_comes_back(box, rig):
    box.setup(ONE_TASK, WORK, worktree={"setup": 'test -e "$OUT/mended"'})
    rig.worker("a", start=False).configure(backoff={"first": 0.2}).start()
    process = rig.start()
    assert "worktree.setup failed" in box.wait_for("worker_out", needs_person=True)["message"]
    (box.outside / "mended").touch()
    box.finish(process)
    assert box.query("SELECT count(*) FROM sessions") == [(1,)]


def test_a_worker_of_another_version_or_remote_is_refused(box, rig):
    box.setup(ONE_TASK, WORK)
    (box.outside / "sitecustomize.py").write_text(
        "import forge_supervisor.version as v\nv.__version__ = '0.0.1'\n"
    )
    box.git("init", "-q", "--bare", other := str(box.outside / "other.git"))
    queue = ("--task-queue", box.outside.name)
    old = rig.worker("old", *queue, env={"PYTHONPATH": str(box.outside)})
    rig.worker("other", *queue, "--remote", other)
    process = rig.start(*queue)
    assert "version 0.0.1, and the supervisor 0." in box.wait_for("worker_out", worker="old")["message"]
    assert f"It serves {other}, and was given" in box.wait_for("worker_out", worker="other")["message"]
    assert "same version" in old.said
    assert not box.events("session_started")
    rig.worker("right", *queue)
    box.finish(process)


def test_sigterm_drains_a_worker(box, rig):
    box.setup(independent(2), f"{HOLD}; {WORK}")
    first = rig.worker("a", "--jobs", "2")
    process = rig.start()
    box.wait_for("session_started")
    first.process.terminate()
    eventually(lambda: "Finishing the orders in hand" in first.said)
    (box.outside / "go").touch()
    assert first.process.wait(30) == 0
    rig.worker("b")
    box.finish(process)
    assert [(event["worker"], event["outcome"]) for event in box.events("session_ended")] == [
        ("a", "complete"),
        ("b", "complete"),
    ]
    assert not list(first.home.glob(".cache/forge-supervisor/worktrees/*/*"))


def test_ctrl_c_hands_a_session_back_with_its_work(box, rig):
    box.setup(
        ONE_TASK,
        f'echo "$WORKER" >> made; [ $WORKER = b ] || {{ {HOLD}; }}; {DONE}',
        attempts=1,
        max_sessions=1,
    )
    first = rig.worker("a")
    process = rig.start()
    agent = box.process_in("agent-on-a")
    first.process.send_signal(signal.SIGINT)
    assert first.process.wait(30) == 0
    assert not alive(agent)
    rig.worker("b")
    box.finish(process)
    assert box.read("made") == "a\nb\n"


def test_serve_works_with_workers_and_needs_no_agent_of_its_own(box, rig):
    box.setup(agents={"mine": {"command": ["not-on-the-supervisor"]}}, settle=0).env["FORGE_AGENT"] = "mine"
    rig.worker("a", start=False).configure(agents={"mine": {"command": box.agent(WORK)}}).start()
    process = rig.start(command="serve")
    box.wait_for("idle")
    box.write("progress.md", box.read() + "- [ ] Task 2: More\n")
    box.wait_for("task_done", task="2")
    process.terminate()
    box.finish(process)
    assert rig.refs() == []


def test_an_unknown_namespace_is_refused_on_both_sides(box, rig):
    box.setup(ONE_TASK, WORK)
    worker = rig.worker("a", "--namespace", "nowhere")
    assert "cluster.namespace" in rig.run("--namespace", "nowhere", code=2).stderr
    assert worker.process.wait(30) == 2
    assert "nowhere" in worker.said


def test_a_task_that_breaks_every_worker_is_blocked_in_the_end(box, rig):
    box.setup(ONE_TASK, f"touch made; rm .git; {DONE}")
    rig.worker("a", start=False).configure(backoff={"first": 0.05, "max": 0.05}).start()
    assert "lost on a worker 8 times in a row" in rig.run(code=1).stdout
    assert len(box.events("session_started")) == 8


def test_a_task_whose_agent_no_worker_has_holds_up_no_other(box, rig):
    plan = independent(2).replace("none\n", "none\n  - Agent: other\n", 1)
    box.setup(plan, WORK, agents={"other": {"command": ["no-such-agent"]}}, keep_going=True)
    rig.worker("a")
    assert "On a: The agent `no-such-agent` is not on PATH" in rig.run("--jobs", "2", code=1).stdout
    assert [event["task"] for event in box.events("task_done")] == ["2"]
    assert not box.events("worker_out")


def test_work_that_the_remote_refuses_blocks_its_task_and_stays_on_the_worker(box, rig):
    box.git("--git-dir", str(rig.bare), "config", "receive.maxInputSize", "500000")
    box.setup(
        independent(2),
        f"[ $FORGE_TASK_ID = 2 ] || head -c 900000 /dev/urandom > large; {WORK}",
        keep_going=True,
    )
    rig.worker("a")
    ref, folder = re.search(r"refused its work, which is (\S+) in (\S+)", rig.run(code=1).stdout).groups()
    assert box.git("-C", folder, "cat-file", "-s", f"{ref}:large") == "900000"
    assert [event["task"] for event in box.events("task_done")] == ["2"]


def test_a_namespace_that_appears_late_is_used(box, rig):
    box.setup(ONE_TASK, WORK)
    namespace = ("--namespace", box.outside.name)
    process = rig.start(*namespace, command="serve")
    box.wait_for("waiting", reason="temporal")
    rig.temporal.ask("operator", "namespace", "create", "-n", box.outside.name)
    eventually(lambda: rig.temporal.ask("task-queue", "describe", "-t", "any", *namespace).returncode == 0)
    rig.worker("a", *namespace)
    eventually(lambda: box.forge("reload") and box.events("task_done"), 60)
    process.terminate()
    box.finish(process)


def test_what_only_this_clone_ignores_is_not_committed(box, rig):
    box.setup(ONE_TASK, f"touch scratch.tmp; {WORK}").write(".git/info/exclude", "*.tmp\n")
    rig.worker("a")
    rig.run()
    assert box.committed() == ["progress.md", "task-1.txt"]


def test_a_checkpoint_by_hand_holds_what_a_running_session_has_pushed(box, rig):
    box.setup(ONE_TASK, f"echo half > made; {HOLD}; {DONE}")
    rig.worker("a")
    process = rig.start()
    eventually(lambda: rig.pushed("made"))
    assert "No transcript has come from a worker" in box.forge("show", "1", "--transcript").stdout
    box.forge("checkpoint", "create")
    assert box.git("show", "refs/forge/checkpoints/1:made") == "half"
    (box.outside / "go").touch()
    box.finish(process)


def test_a_worker_that_cannot_push_goes_out_before_any_session(box, rig):
    box.setup(ONE_TASK, WORK)
    box.write("../remote.git/hooks/pre-receive", '#!/bin/sh\n[ "$WORKER" != a ]\n', executable=True)
    rig.worker("a", start=False).configure(backoff={"first": "10m"}).start()
    process = rig.start()
    assert "`git push` failed" in box.wait_for("worker_out", worker="a")["message"]
    rig.worker("b")
    box.finish(process)
    assert [event["worker"] for event in box.events("session_started")] == ["b"]


def test_a_remote_that_hangs_is_named(box, rig):
    box.setup(ONE_TASK, WORK).write(
        "../remote.git/hooks/pre-receive", "#!/bin/sh\nsleep 100\n", executable=True
    )
    process = rig.start()
    assert rig.remote in box.wait_for("waiting", reason="remote")["detail"]
    process.terminate()
    box.finish(process, 143)
