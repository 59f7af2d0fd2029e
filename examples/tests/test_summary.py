import unittest

from logstat.summary import summarise


class Summary(unittest.TestCase):
    def test_counts_each_status(self):
        lines = ['a [0] "GET /" 200', "-- log rotated --", 'b [0] "GET /" 200', 'c [0] "GET /x" 404']
        self.assertEqual(summarise(lines), {200: 2, 404: 1})
