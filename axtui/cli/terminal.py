"""Holds the terminal from the first moment, so that keys typed during start-up arrive as they were typed."""

import os
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from axtui.errors import Invalid


@contextmanager
def held_terminal() -> Iterator[list[Any]]:
    """Yields the modes that the shell had, and restores them."""
    if not (os.isatty(0) and os.isatty(1)):
        raise Invalid('The full-screen client needs a terminal. Without one, use: axtui run "PROMPT"')
    before, held = termios.tcgetattr(0), termios.tcgetattr(0)
    held[0] &= ~(termios.IXON | termios.ICRNL)
    held[3] &= ~(termios.ECHO | termios.ICANON)
    termios.tcsetattr(0, termios.TCSANOW, held)
    _send("\x1b[?2004h")  # a paste is then marked as one, and its line ends send nothing
    try:
        yield before
    finally:
        with suppress(OSError, termios.error):
            _send("\x1b[?2004l")
            termios.tcsetattr(0, termios.TCSANOW, before)


def _send(sequence: str) -> None:
    os.write(sys.stdout.fileno(), sequence.encode())
