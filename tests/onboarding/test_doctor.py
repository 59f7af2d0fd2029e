import re
from dataclasses import replace

from forge_supervisor.rehearsal import Reply, shell
from tests.support import source_text


def play(request):
    yield Reply("OK")


def faults(findings):
    return {finding["check"]: finding["fix"] for finding in findings if finding["status"] == "fault"}


def obedient(request):
    for command in re.findall("`(.+)`", request.prompt):
        yield shell(command)
    yield Reply("OK")


def statuses(findings):
    return {finding["check"]: finding["status"] for finding in findings[-5:]}


def test_a_sound_project_passes_and_only_call_reaches_the_model(box):
    box.give_vocabulary()
    with box.setup(verify=["git status"]).model(obedient) as model:
        assert {finding["status"] for finding in box.json("doctor")} == {"ok"}
        assert not model.requests
        findings = box.json("doctor", "--call")
    assert statuses(findings) == dict.fromkeys(("usage", "trim", "halt", "billing", "call"), "ok")
    assert "ANTHROPIC_API_KEY" in findings[-2]["message"]
    assert findings[-1]["message"] == "The agent answered."
    assert (len(model.requests), "\n2000\n" in model.requests[1].latest, box.status()) == (2, False, "")


def test_call_claims_nothing_that_it_did_not_see(box):
    def silent(request):
        yield replace(shell("seq 1 4000"), report_usage=False)
        yield Reply("OK", report_usage=False)

    with box.setup().model(play):
        assert (
            statuses(box.json("doctor", "--call")).items() >= {"trim": "warning", "halt": "warning"}.items()
        )
    with box.model(silent):
        assert faults(box.json("doctor", "--call", code=3)).keys() == {"usage"}


def test_a_key_on_an_export_line_is_one_that_systemd_will_not_pass_on(box):
    env_file = box.write("../keys.env", "export ANTHROPIC_API_KEY=sk-rehearsal-other\n")
    with box.setup().model(play):
        assert "`export`" in box.forge("service", "install", "--no-start", "--env-file", env_file).stdout
        findings = box.json("doctor", code=3)
    assert faults(findings).keys() == {"service login"}
    assert any("ANTHROPIC_API_KEY" in f["message"] and "NAME=value" in f["fix"] for f in findings)


def test_each_fault_gets_a_fix(box):
    with box.setup("```\n- [ ] Hidden\n", verify=["no-such-runner -q"], drop_env=["ANTHROPIC_API_KEY"]).model(
        play
    ):
        found = faults(box.json("doctor", code=2))
    assert found.keys() == {"plan", "checks", "login"}
    assert all(found.values())


def test_a_key_that_only_the_shell_has_is_a_fault_of_the_service(box):
    with box.setup().model(play):
        assert "which the service lacks" in box.forge("service", "install", "--no-start").stdout
        assert faults(box.json("doctor", code=3)).keys() == {"service login"}


def test_instruction_files_that_lower_the_room_are_named(box):
    with box.setup(files={"CLAUDE.md": source_text(1000)}).model(play):
        (room,) = [finding for finding in box.json("doctor") if finding["check"] == "room"]
    assert room["status"] == "warning" and "CLAUDE.md" in room["message"]


def test_a_release_that_trims_nothing_is_a_fault(box):
    old = box.write("../claude", "#!/bin/sh\necho '2.1.112 (Claude Code)'", executable=True)
    box.setup(agents={"claude": {"command": [str(old)]}})
    assert "agent" in faults(box.json("doctor", code=3))
