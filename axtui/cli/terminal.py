"""Holds the terminal from the first moment, so that keys typed during start-up arrive as they were typed."""

import os
import signal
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
    _send("\x1b[?2004h\x1b[22;2t")  # marks a paste as one, so that its line ends send nothing; saves the title
    for number in signal.SIGTERM, signal.SIGHUP:  # until the client takes them over
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield before
    finally:
        with suppress(OSError, termios.error):
            _send("\x1b[?2004l\x1b[23;2t")
            termios.tcsetattr(0, termios.TCSANOW, before)


def _send(sequence: str) -> None:
    os.write(sys.stdout.fileno(), sequence.encode())
