import contextlib
import os
import plistlib
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from forge_supervisor.daemon.units import Service, launchd_plist, systemd_unit
from forge_supervisor.rehearsal import DUMMY_KEY
from tests.support import ROOT, WORK, Sandbox, need

pytestmark = pytest.mark.slow

REFERENCE = Service(
    name="forge-supervisor-shop",
    root=Path("/srv/shop"),
    argv=(
        "/opt/forge/bin/python",
        "-P",
        "-m",
        "forge_supervisor",
        "-C",
        "/srv/shop",
        "serve",
        "--branch=main",
    ),
    variables={"PATH": "/usr/local/bin:/usr/bin:/bin"},
    env_file=Path("/srv/keys/shop.env"),
    stop_seconds=30,
    launchd_log=Path("/srv/logs/shop.log"),
)
WORKER_REFERENCE = replace(
    REFERENCE,
    name="forge-worker-shop",
    root=Path("/srv/worker"),
    argv=(
        *REFERENCE.argv[:5],
        *("/srv/worker", "worker", "--jobs", "4"),
        *("--temporal", "build-1:7233", "--remote", "git@host:shop.git"),
    ),
    env_file=Path("/srv/keys/worker.env"),
    stop_seconds=3630,
    role="worker",
)
# A user manager wants /run and a cgroup tree. Both are private tmpfs mounts here, never the machine's.
FAKE_SYSTEM = """
set -e
mount -t tmpfs none /run; mkdir -p /run/systemd/system /run/user/65534; chmod 700 /run/user/65534
mount -t tmpfs none /sys/fs/cgroup
for group in "" init.scope app.slice "app.slice/$UNIT"; do
    mkdir -p "/sys/fs/cgroup/systemd/$group"; touch "/sys/fs/cgroup/systemd/$group/"{cgroup.procs,tasks}
done
chown -R 65534 /run/user/65534 /sys/fs/cgroup
"$@"
"""
LOGIN = """
export XDG_RUNTIME_DIR=/run/user/65534
until_() { for _ in $(seq 600); do eval "$1" && return; sleep 0.1; done; echo "never: $1"; systemctl --user status "$UNIT"; exit 1; }
is() { [ "$(systemctl --user show -P "$1" "$UNIT")" = "$2" ]; }
mkdir -p "$HOME/.config/systemd/user/$UNIT.d"
printf '[Service]\\nKillMode=process\\nWatchdogSec=4\\nRestartSec=0.1\\n' > "$HOME/.config/systemd/user/$UNIT.d/test.conf"
"$MANAGER" --user 2>/dev/null &
until_ 'systemctl --user show-environment >/dev/null 2>&1'
"""
SESSION = """
forge-supervisor service install --env-file "$OUT/my keys.env" --verify 'test "$FROM_FILE" = "100% sure"' | grep -q Started || exit 1
until_ 'is StatusText "Idle. No task is open."'
sleep 5; is NRestarts 0 || { echo "the watchdog was not fed"; exit 1; }
kill -STOP "$(systemctl --user show -P MainPID "$UNIT")"
until_ 'is NRestarts 1 && is SubState running'
systemctl --user reload "$UNIT"; until_ 'forge-supervisor logs | grep -q config_reloaded'
systemctl --user stop "$UNIT"; is Result success || exit 1
echo 'attempts: never' >> .forge/config.yaml; systemctl --user start "$UNIT" 2>/dev/null
until_ 'is ActiveState failed'; is ExecMainStatus 2 || exit 1
forge-supervisor service uninstall
"""
NO_SERVER = ("--temporal", "127.0.0.1:9", "--remote", ".")
WORKER_SESSION = f"""
install() {{ forge-supervisor service install --worker {" ".join(NO_SERVER)} "$@"; }}
install | grep -q Started || exit 1
until_ 'systemctl --user show -P StatusText "$UNIT" | grep -q "Waiting (temporal)"'
sleep 5; is NRestarts 0 || {{ echo "the watchdog was not fed"; exit 1; }}
first=$(systemctl --user show -P MainPID "$UNIT")
install --jobs 2 | grep -q "restarts once" || exit 1
until_ '! is MainPID $first && is SubState running'
forge-supervisor service uninstall --worker | grep -q "exits once" || exit 1
until_ 'is ActiveState inactive'
"""


@pytest.fixture
def awkward(tmp_path):
    with contextlib.closing(Sandbox(tmp_path, "my 100%h $HOME 'project'")) as box:
        yield box.setup(agent=WORK, settle=0)


def test_the_reference_copies_are_in_step():
    assert (ROOT / "systemd/forge-supervisor.service").read_text() == systemd_unit(REFERENCE)
    assert (ROOT / "systemd/forge-supervisor.plist").read_text() == launchd_plist(REFERENCE)
    assert (ROOT / "systemd/forge-worker.service").read_text() == systemd_unit(WORKER_REFERENCE)


def test_systemd_accepts_the_unit_and_it_holds_no_key(awkward):
    unit = awkward.forge(
        "service", "print", "--manager", "systemd", "--verify", 'echo "$A" \\ %n; true'
    ).stdout
    assert DUMMY_KEY not in unit
    path = awkward.write("../check.service", unit)
    verify = [need("systemd-analyze"), "verify", "--recursive-errors=no", path]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    path.write_text(unit.replace("WatchdogSec", "WatchdogSecs"))
    assert subprocess.run(verify, capture_output=True).returncode


def test_a_launchd_agent_is_installed_as_a_plist_and_removed(awkward):
    awkward.forge(
        "service", "install", "--manager", "launchd", "--no-start", "--max-cost", "5", "--keep-going"
    )
    (path,) = (awkward.home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["ProgramArguments"][4:11] == [
        "-C",
        str(awkward.root),
        "serve",
        "--max-cost",
        "5.0",
        "--keep-going",
        "--branch=main",
    ]
    assert agent["EnvironmentVariables"]["PATH"] == awkward.env["PATH"]
    awkward.forge("service", "uninstall")
    assert not path.exists()


def under_a_user_manager(box, name, script):
    need("systemctl")
    if os.geteuid():
        pytest.skip("needs root, to make namespaces")
    manager = next(
        path for path in ("/usr/lib/systemd/systemd", "/lib/systemd/systemd") if Path(path).exists()
    )
    namespaces = ["unshare", "--pid", "--mount", "--net", "--ipc", "--uts", "--kill-child", "--mount-proc"]
    command = [*namespaces, "bash", "-c", FAKE_SYSTEM, "-", *box.unprivileged(), "bash", "-c", LOGIN + script]
    env = box.env | {"UNIT": f"{name}.service", "MANAGER": manager}
    done = subprocess.run(command, env=env, cwd=box.root, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_worker_under_a_real_user_manager(awkward):
    name = awkward.json("service", "install", "--worker", *NO_SERVER, "--no-start")["name"]
    under_a_user_manager(awkward, name, WORKER_SESSION)
    assert not list((awkward.home / ".config/systemd/user").glob("*.service"))


def test_under_a_real_user_manager(awkward):
    awkward.write("../my keys.env", f'FROM_FILE="100% sure"\nOUT={awkward.outside}\n')
    under_a_user_manager(awkward, awkward.json("service", "install", "--no-start")["name"], SESSION)
    assert "[x]" in awkward.read()
    assert not list((awkward.home / ".config/systemd/user").glob("*.service"))


def test_promtool_accepts_the_rules_and_each_fires_only_when_it_should(tmp_path):
    rules = ROOT / "monitoring/alerts.yml"
    subprocess.run([need("promtool"), "check", "rules", rules], check=True)
    causes = {
        "SessionTokenWarning": ('forge_session_limit_breaches_total{severity="warning"}', "0x5 1x5", {}),
        "SessionTokenCritical": ('forge_session_limit_breaches_total{severity="critical"}', "0x5 1x5", {}),
        "SessionTokenBreach": ('forge_session_limit_breaches_total{severity="forbidden"}', "0x5 1x5", {}),
        "HallucinationDetected": (
            'forge_hallucination_signals_total{type="contradiction"}',
            "0x5 1x5",
            {"type": "contradiction"},
        ),
        "EpicBudgetExhausted": ('forge_epic_token_budget{epic="4"}', "1000x5 999x5", {"epic": "4"}),
    }
    cases = []
    for rule in yaml.safe_load(rules.read_text())["groups"][0]["rules"]:
        series, values, labels = causes.pop(rule["alert"])
        summary = (
            rule["annotations"]["summary"]
            .replace("{{ $labels.type }}", "contradiction")
            .replace("{{ $labels.epic }}", "4")
        )
        fired = {"exp_labels": labels | rule["labels"], "exp_annotations": {"summary": summary}}
        checks = [
            {"eval_time": when, "alertname": rule["alert"], "exp_alerts": alerts}
            for when, alerts in (("4m", []), ("9m", [fired]))
        ]
        cases.append(
            {
                "interval": "1m",
                "input_series": [{"series": series, "values": values}],
                "alert_rule_test": checks,
            }
        )
    assert not causes
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(rules)], "tests": cases}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)
