import subprocess
import sys
import unittest


class Command(unittest.TestCase):
    def test_prints_the_commonest_first(self):
        log = 'a [0] "GET /x" 404\nb [0] "GET /" 200\nc [0] "GET /" 200\n'
        done = subprocess.run([sys.executable, "-m", "logstat"], input=log, capture_output=True, text=True)
        self.assertEqual(done.stdout, "200 2\n404 1\n")
