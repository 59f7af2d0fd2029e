"""Reaching Temporal through a proxy that asks for TLS, and for each client's certificate."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.rig import free_port
from tests.support import ONE_TASK, WORK, need

pytestmark = pytest.mark.slow


def certify(folder, name, signer=None):
    words = [
        need("openssl"),
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        f"/CN={name}",
        "-keyout",
        f"{name}.key",
        "-out",
        f"{name}.pem",
    ]
    if signer:
        words += [
            "-CA",
            f"{signer}.pem",
            "-CAkey",
            f"{signer}.key",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-addext",
            "basicConstraints=CA:FALSE",
        ]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)


@pytest.fixture
def proxy(box, rig):
    """Its address."""
    folder, port = box.outside, free_port()
    for name, signer in (("ca", None), ("other-ca", None), ("server", "ca"), ("client", "ca")):
        certify(folder, name, signer)
    command = [
        sys.executable,
        "-P",
        Path(__file__).with_name("tls_proxy.py"),
        str(port),
        str(rig.temporal.port),
    ]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        yield f"127.0.0.1:{port}"
        process.terminate()


def files(box, **other):
    names = {"ca_file": "ca.pem", "cert_file": "client.pem", "key_file": "client.key"} | other
    return {f"FORGE_CLUSTER_{key.upper()}": str(box.outside / name) for key, name in names.items()}


def test_a_task_is_done_over_mutual_tls_and_no_agent_sees_the_api_key(box, rig, proxy):
    env = files(box) | {"FORGE_CLUSTER_API_KEY": "key-of-the-cluster"}
    box.setup(ONE_TASK, f'env > "$OUT/seen"; {WORK}').env |= env
    rig.worker("a", "--temporal", proxy, env=env)
    rig.run("--temporal", proxy)
    seen = (box.outside / "seen").read_text()
    assert "WORKER=a" in seen and "key-of-the-cluster" not in seen


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"ca_file": "other-ca.pem"}, "UnknownIssuer"),
        ({"key_file": "server.key"}, "KeyMismatch"),
        ({"ca_file": "missing.pem"}, "`cluster.ca_file` names"),
    ],
)
def test_a_wrong_certificate_is_refused_with_its_cause(box, rig, proxy, wrong, said):
    box.setup(ONE_TASK, WORK).env |= files(box, **wrong)
    assert said in rig.run("--temporal", proxy, code=2).stderr.splitlines()[-1]
