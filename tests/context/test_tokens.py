import base64
import http.server
import random
import string
import threading

import pytest

from forge_supervisor.context.tokens import Counter, estimate, vocabulary
from tests.support import ROOT, VOCABULARY, exact_count, source_text

dice = random.Random(3)
TEXTS = {
    "code": source_text(100),
    "prose": (ROOT / "docs/plans.md").read_text(),
    "base64": base64.b64encode(dice.randbytes(4000)).decode(),
    "hex": dice.randbytes(2000).hex(),
    "numbers": "\n".join(map(str, range(2000))),
    "punctuation": "".join(dice.choices(string.punctuation, k=3000)),
    "rare han": "".join(chr(dice.randint(0x4E00, 0x9FFF)) for _ in range(2000)),
    "japanese": "注文の合計を計算し、在庫がなければエラーを返します。" * 80,
    "russian": "Посчитайте сумму заказа и верните ошибку. " * 80,
    "emoji": "".join(chr(dice.randint(0x1F300, 0x1F5FF)) for _ in range(1000)),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimator_is_cautious_and_not_wild(kind):
    assert 0.95 <= estimate(TEXTS[kind]) / exact_count()(TEXTS[kind]) <= 2.6


def test_awkward_text_is_counted_without_a_crash():
    assert exact_count()(" " * 1_000_000 + "<|endoftext|>\ud800") > 5000


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("from_end", [False, True])
def test_reach_fills_a_budget_without_passing_it(kind, from_end):
    count, text = exact_count(), TEXTS[kind]
    size = count.reach(text, 500, from_end=from_end)
    assert 450 <= count(text[-size:] if from_end else text[:size]) <= 505


def test_a_download_is_checked_before_it_is_kept(tmp_path):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(VOCABULARY.read_bytes() if self.path == "/good" else b"junk")

    environment = {"HOME": str(tmp_path), "TIKTOKEN_CACHE_DIR": str(tmp_path)}
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=lambda: [server.handle_request() for _ in range(2)]).start()
        with pytest.raises(OSError, match="checksum"):
            vocabulary.download(environment, f"http://127.0.0.1:{server.server_port}/bad")
        assert not Counter.best(environment).exact
        vocabulary.download(environment, f"http://127.0.0.1:{server.server_port}/good")
    assert Counter.best(environment)("hello world") == 2
