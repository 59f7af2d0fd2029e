"""`doctor` and `preflight` on a supervisor's machine that has neither the agent nor the checks' programs."""

import pytest

from tests.support import ONE_TASK

pytestmark = pytest.mark.slow

ONLY_ON_WORKERS = {"agent_command": "no-such-agent", "verify": ["no-such-check"]}
NO_SERVER = "127.0.0.1:9"


def having(status, findings):
    return {
        each["check"]: f"{each['message']} {each['fix']}" for each in findings if each["status"] == status
    }


def test_doctor_asks_the_server_and_the_remote_and_wants_no_agent(box, rig):
    box.setup(**ONLY_ON_WORKERS, cluster={"temporal": rig.temporal.address, "remote": rig.remote})
    box.forge("service", "install", "--no-start")
    sound = having("ok", box.json("doctor"))
    assert "Sessions, checks and billing are the workers'" in sound["workers"]
    assert "answers" in sound["temporal"]
    assert "answers" in sound["remote"]
    box.env["FORGE_NAMESPACE"] = "absent"
    faults = having("fault", box.json("doctor", code=2))
    assert (list(faults), "absent" in faults["temporal"]) == (["temporal"], True)


def test_doctor_names_a_server_and_a_remote_that_are_away_and_no_password(box):
    box.setup(
        **ONLY_ON_WORKERS, cluster={"temporal": NO_SERVER, "remote": f"http://me:s3cr@{NO_SERVER}/a.git"}
    )
    findings = box.json("doctor", code=2)
    assert (list(having("fault", findings)), "s3cr" in str(findings)) == (["temporal", "remote"], False)


def test_doctor_wants_no_agent_for_a_service_that_was_given_workers(box):
    box.setup(**ONLY_ON_WORKERS)
    box.forge("service", "install", "--no-start", "--temporal", NO_SERVER, "--remote", ".")
    assert list(having("fault", box.json("doctor", code=2))) == ["checks", "agent"]


def test_both_name_a_missing_remote_and_a_missing_extra(box):
    def faults():
        found = (box.json("doctor", code=2), box.json("preflight", code=2)["findings"])
        return [having("fault", findings)["cluster"] for findings in found]

    box.setup(**ONLY_ON_WORKERS, cluster={"temporal": NO_SERVER})
    assert all("--remote" in said for said in faults())
    hiding = box.write("../hiding/sitecustomize.py", "import sys\nsys.modules['temporalio'] = None\n")
    box.env["PYTHONPATH"] = str(hiding.parent)
    assert all("`cluster` extra" in said for said in faults())


def test_preflight_leaves_the_agent_and_the_checks_to_the_workers(box):
    box.setup(ONE_TASK + '  - Verify: `touch "$OUT/ran"`\n', **ONLY_ON_WORKERS)
    flags = ("--temporal", NO_SERVER, "--remote", ".")
    outlook = box.json("preflight", *flags)
    assert (outlook["on_workers"], outlook["findings"]) == (True, [])
    assert [check["state"] for check in outlook["checks"]] == ["not tried"] * 2
    assert [each["account"] for each in outlook["billing"]] == ["each worker's own account"]
    said = box.forge("preflight", *flags).stdout
    assert "Sessions, checks and billing are the workers'" in said
    assert ("lack of time" in said, (box.outside / "ran").exists()) == (False, False)
    assert box.json("preflight", code=3)["on_workers"] is False
    assert (box.outside / "ran").exists()
