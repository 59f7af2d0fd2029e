from forge_supervisor.rehearsal import Reply


def play(request):
    yield Reply("OK")


def faults(findings):
    return {finding["check"]: finding["fix"] for finding in findings if finding["status"] == "fault"}


def test_a_sound_project_passes_and_only_call_reaches_the_model(box):
    box.give_vocabulary()
    with box.setup(verify=["git status"]).model(play) as model:
        assert {finding["status"] for finding in box.json("doctor")} == {"ok"}
        assert not model.requests
        assert box.json("doctor", "--call")[-1]["message"] == "The agent answered."
    assert [request.tools for request in model.requests] == [()]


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
