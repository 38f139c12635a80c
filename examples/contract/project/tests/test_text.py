import subprocess
import sys
import unittest


def listing(*arguments):
    return subprocess.check_output([sys.executable, "-m", "acme", "users", "list", *arguments], text=True)


class TextMode(unittest.TestCase):
    def test_lists_everyone(self):
        self.assertEqual(listing(), "ada admin\nlin member\n")

    def test_filters_by_role(self):
        self.assertEqual(listing("--role", "member"), "lin member\n")
