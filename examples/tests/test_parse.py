import unittest

from logstat.parse import parse_line


class Parse(unittest.TestCase):
    def test_reads_path_and_status(self):
        self.assertEqual(parse_line('192.0.2.7 [09:15] "GET /cart" 404'), ("/cart", 404))

    def test_passes_over_other_lines(self):
        self.assertIsNone(parse_line("-- log rotated --"))
