import http.server
import json
import signal
import socket
import threading
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest

from forge_supervisor.rehearsal import Refusal, Reply, finish, shell
from tests.support import ONE_TASK, TWO_TASKS, WORK, Sandbox, alive, eventually

pytestmark = pytest.mark.slow

FINISHED = "- [x] Task 0: Old\n"
NOTIFY = {"command": 'cat >> "$OUT/notified"'}
BLOCKED = "echo 'Which port?'; echo '<promise>BLOCKED</promise>'"
HANG = 'touch half; echo $$ > "$OUT/agent"; sleep 600'


def notified(box, count=1):
    path = box.outside / "notified"
    eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_it_idles_then_takes_up_new_tasks_however_they_are_saved(box):
    box.setup(agent=WORK, files={"plans/p.md": FINISHED}, settle=0.3)
    daemon = box.start("serve", "--plan", "plans/p.md")
    box.wait_for("idle")
    box.write("plans/p.tmp", FINISHED + ONE_TASK).replace(box.root / "plans/p.md")
    box.wait_for("task_done", task="1")
    assert box.events("waiting")[-1]["reason"] == "settling"
    (box.root / "plans").rename(box.outside / "old")
    box.wait_for("waiting", reason="plan")
    box.write("plans/p.md", "- [ ] Task 2: After the folder came back\n")
    box.wait_for("task_done", task="2")
    box.forge("stop")
    box.finish(daemon, 0)


def test_a_broken_plan_and_a_blocked_task_make_it_wait_and_notify(box):
    box.setup(FINISHED, f'[ -e "$OUT/go" ] && {{ {WORK}; exit; }}; {BLOCKED}', settle=0, notify=NOTIFY)
    daemon = box.start("serve")
    box.wait_for("idle")
    box.write("progress.md", "```\n" + ONE_TASK)
    assert "line 1" in notified(box)[0]["summary"]
    box.write("progress.md", ONE_TASK)
    assert (
        notified(box, 2)[1].items() >= {"event": "task_blocked", "task": "1", "reason": "Which port?"}.items()
    )
    (box.outside / "go").touch()
    box.forge("retry", "1")
    box.wait_for("task_done")
    daemon.send_signal(signal.SIGTERM)
    box.finish(daemon, 0)
    assert len(box.events("session_started")) == 2


def test_a_lost_login_waits_and_notifies_and_resume_tries_again(box):
    def play(request):
        while not (box.outside / "mended").exists():
            yield Refusal(401, "invalid x-api-key", "authentication_error")
        yield shell("touch made")
        yield finish()

    with box.setup(settle=0, notify=NOTIFY, backoff={"first": "1h"}).model(play):
        box.start("serve")
        assert "/login" in notified(box)[0]["summary"]
        assert box.json("status")["waiting"]["reason"] == "agent"
        (box.outside / "mended").touch()
        box.forge("resume")
        box.wait_for("task_done")


def test_it_works_only_on_its_own_branch(box):
    box.setup(FINISHED, WORK, settle=0, notify=NOTIFY).start("serve")
    box.wait_for("idle")
    box.git("checkout", "-qb", "other")
    box.write("progress.md", ONE_TASK)
    assert notified(box)[0]["reason"] == "branch"
    assert not box.events("session_started")
    box.git("checkout", "-q", "main")
    box.wait_for("task_done")


def test_it_works_only_with_its_own_billing_source(box):
    def play(request):
        yield shell("touch made")
        yield finish()

    with box.setup(settle=0).model(play) as model:
        box.start("serve", "--billing=your Claude Code login")
        assert "ANTHROPIC_API_KEY" in box.wait_for("waiting", reason="billing")["detail"]
        assert not model.requests
        box.forge("resume")
        box.wait_for("task_done")


def test_a_pause_survives_a_restart_and_the_socket_suits_a_long_path(tmp_path):
    box = Sandbox(tmp_path, "a long name " * 15 + "%h")
    try:
        box.setup(agent=WORK, settle=0).forge("pause")
        daemon = box.start("serve")
        box.wait_for("waiting", reason="paused")
        assert (box.state / "control.sock").stat().st_mode & 0o777 == 0o600
        daemon.kill()
        daemon.wait()
        assert box.json("status").items() >= {"running": False, "paused": True}.items()
        box.start("serve")
        box.wait_for("waiting", 2, reason="paused")
        box.write("mine", "made during the pause")
        box.forge("resume")
        box.wait_for("task_done")
        assert box.status() == "?? mine"
    finally:
        box.close()


def test_resume_cuts_a_wait_short_in_run_too(box):
    agent = f'[ $FORGE_SESSION_ID = 1 ] && {{ echo "usage limit reached, try again in 5 hours"; exit 1; }}; {WORK}'
    supervisor = box.setup(agent=agent, notify=NOTIFY).start("run")
    assert notified(box)[0]["reason"] == "usage_limit"
    box.write("mine", "made during the wait")
    box.forge("resume")
    box.finish(supervisor)
    assert box.status() == "?? mine"


def test_checkpoint_skip_and_stop_reach_a_running_session(box):
    supervisor = box.setup(TWO_TASKS, HANG).start("run")
    first = box.process_in("agent")
    saved = box.json("checkpoint", "create")["id"]
    assert box.json("checkpoint", "show", saved)["files_changed"] == ["half"]
    box.forge("skip", "1")
    box.wait_for("session_started", task="2")
    assert not alive(first)
    assert box.forge("stop").stdout == "Stopped.\n"
    box.finish(supervisor, 143)
    assert [task["state"] for task in box.json("tasks")] == ["skipped", "open"]


def test_the_config_is_reread_only_on_request_and_a_bad_one_is_refused(box):
    daemon = box.setup(FINISHED, WORK, settle=0).start("serve")
    box.wait_for("idle")
    good = box.read(".forge/config.yaml")
    box.write(".forge/config.yaml", good + "attempts: never\n")
    assert "old settings stay" in box.forge("reload", code=2).stderr
    box.write(".forge/config.yaml", good + "commit: {message: reloaded}\n")
    box.write("progress.md", ONE_TASK)
    box.wait_for("task_done")
    daemon.send_signal(signal.SIGHUP)
    box.wait_for("config_reloaded")
    box.write("progress.md", "- [ ] Task 2: Later\n")
    box.wait_for("task_done", 2)
    assert box.subjects()[:2] == ["reloaded", "1: Make the thing"]


def test_a_cron_line_starts_the_work(box):
    box.setup(agent=WORK, settle=0, schedule={"cron": "*/2 * * * * *"}).start("serve")
    box.wait_for("task_done")
    assert box.events("waiting")[0]["reason"] == "schedule"


def test_at_a_windows_end_the_session_wraps_up_and_is_checkpointed(box):
    def play(request):
        request = yield shell('touch half; while [ ! -e "$OUT/closed" ]; do sleep 0.05; done')
        yield Reply("Next: Finish it." if "Wrap up now" in request.latest else "Never told.")

    with box.setup(settle=0, attempts=1).model(play):
        box.start("serve")
        eventually((box.root / "half").exists)
        opens = datetime.now(UTC) + timedelta(hours=2)
        window = f"schedule: {{timezone: UTC, windows: ['{opens:%H}:00-{opens:%H}:30']}}\n"
        box.write(".forge/config.yaml", box.read(".forge/config.yaml") + window)
        box.forge("reload")
        box.wait_for("notice")
        (box.outside / "closed").touch()
        assert box.wait_for("waiting", reason="schedule")["until"].endswith(f"{opens:%H}:00:00+00:00")
    assert box.json("checkpoint", "list")[-1]["next_steps"] == ["Finish it."]


def test_metrics_are_served_on_loopback(box):
    box.setup("## Epic 4\n" + TWO_TASKS, WORK, settle=0, budgets={"epics": {4: "70K"}}).start(
        "serve", "--metrics", "0"
    )
    box.wait_for("idle")
    address = box.wait_for("metrics_served")
    assert address["host"] == "127.0.0.1"
    with urllib.request.urlopen(f"http://127.0.0.1:{address['port']}/metrics") as response:
        text = response.read().decode()
    for sample in (
        'forge_session_tokens_bucket{le="5000.0"} 2.0',
        'forge_session_limit_breaches_total{severity="forbidden"} 0.0',
        'forge_task_tokens_bucket{epic="4",le="2000.0",task_type="simple"} 2.0',
        'forge_hallucination_signals_total{type="contradiction"} 0.0',
        'forge_epic_token_budget{epic="4"} 6',
        'forge_tasks{state="done"} 2.0',
        'forge_sessions_total{outcome="complete"} 2.0',
        "forge_cost_usd_total 0.00",
    ):
        assert sample in text


def test_a_notifier_that_hangs_or_fails_holds_nothing_up_and_apprise_delivers(box):
    letters = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            letters.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        notify = {"command": 'echo $$ > "$OUT/notifier"; sleep 600', "timeout": "1h"}
        notify["urls"] = [f"json://127.0.0.1:{server.server_port}/hook", "nonsense://secret-token"]
        plan = "## Epic 1\n- [ ] Task 1.1: One\n\n## Epic 2\n- [ ] Task 2.1: Two\n"
        daemon = box.setup(
            plan, f"[ $FORGE_TASK_ID = 2.1 ] && {{ {HANG}; }}; {WORK}", settle=0, notify=notify
        ).start("serve")
        notifier = box.process_in("notifier")
        box.wait_for("session_started", task="2.1")
        assert eventually(lambda: letters)[0]["message"] == "Epic 1 is done."
        eventually(
            lambda: any("notify.urls failed" in caution["message"] for caution in box.events("caution"))
        )
    daemon.terminate()
    assert "secret-token" not in box.finish(daemon).stderr
    assert not alive(notifier)


def test_systemd_is_told_and_journald_gets_priorities(box):
    log = box.outside / "journal"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, log.open("w") as journal:
        manager.bind(address := f"\0forge-test-{log.stat().st_ino}")
        manager.settimeout(30)
        box.env |= {"NOTIFY_SOCKET": "@" + address[1:], "WATCHDOG_USEC": "300000"}
        box.env["JOURNAL_STREAM"] = f"{log.stat().st_dev}:{log.stat().st_ino}"
        box.setup(agent=f'[ -z "$NOTIFY_SOCKET" ] && {{ {WORK}; }}', settle=0).start("serve", stderr=journal)
        heard = [manager.recv(1000).decode()]
        while not heard[-1].startswith("STATUS=Idle"):
            heard.append(manager.recv(1000).decode())
    assert heard[0] == "READY=1"
    assert {"WATCHDOG=1", "STATUS=Working on task 1, session 1"} <= set(heard)
    assert {line[:3] for line in log.read_text().splitlines()} == {"<6>", "<4>"}


@pytest.mark.parametrize(("variables", "code"), [({}, 2), ({"FORGE_UNDER_LAUNCHD": "1"}, 0)])
def test_bad_input_ends_it_in_a_way_that_is_not_restarted(box, variables, code):
    box.env |= variables
    assert "--ceiling" in box.setup().forge("serve", "--ceiling", "3", code=code).stderr
