def test_doctor_names_a_bad_token_and_does_not_show_it(github, box):
    github.attach(box.setup(agent="true", host={"pr": True}))
    assert "bot can work on acme/app" in box.forge("doctor").stdout
    box.env["GH_TOKEN"] = "a-token-that-has-expired"
    done = box.forge("doctor", code=2)
    assert "does not accept the token from GH_TOKEN" in " ".join(done.stdout.split())
    assert "has-expired" not in done.stdout + done.stderr
