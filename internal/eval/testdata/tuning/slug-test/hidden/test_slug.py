import unittest

from slug import slugify


class SlugTest(unittest.TestCase):
    def test_spaces(self):
        self.assertEqual(slugify("hello world"), "hello-world")

    def test_capitals(self):
        self.assertEqual(slugify("Hello World"), "hello-world")

    def test_another_title(self):
        self.assertEqual(slugify(" A  NEW Day "), "a-new-day")
