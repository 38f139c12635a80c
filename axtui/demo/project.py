"""The sample project: a small module with one bug, and a test that shows it."""

import shlex
import sys
from pathlib import Path

FIRST_PROMPT = "A test in this project fails. Find out why and fix it."
TEST_COMMAND = f"{shlex.quote(sys.executable)} -B -m unittest -v"
BUG = "    return subtotal(items) - percent_off\n"
FIX = "    return round(subtotal(items) * (100 - percent_off) / 100, 2)\n"

_FILES = {
    "AGENTS.md": "# Shop\n\nPrices are in euros. Run the tests with `python -m unittest`.\n",
    "cart.py": f'''\
"""Prices for a shopping cart."""


def subtotal(items):
    return sum(price * quantity for price, quantity in items)


def total(items, percent_off=0):
{BUG}''',
    "test_cart.py": """\
import unittest

from cart import subtotal, total


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal([(2.50, 2), (15, 1)]), 20)

    def test_no_discount(self):
        self.assertEqual(total([(20, 1)]), 20)

    def test_ten_percent_off(self):
        self.assertEqual(total([(20, 1)], percent_off=10), 18)
""",
}


def create_sample(folder: Path) -> Path:
    folder.mkdir()
    for name, content in _FILES.items():
        (folder / name).write_text(content)
    return folder
