import unittest

from duration import format_duration


class DurationTest(unittest.TestCase):
    def test_minutes_and_seconds(self):
        self.assertEqual(format_duration(90), "1:30")

    def test_few_seconds(self):
        self.assertEqual(format_duration(65), "1:05")

    def test_whole_minutes(self):
        self.assertEqual(format_duration(600), "10:00")
