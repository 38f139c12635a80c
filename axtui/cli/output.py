"""Printing outside text without letting it command the terminal."""

import re
import sys

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def print_json(data: bytes) -> None:
    from axtui.server.encoding import escaped

    sys.stdout.buffer.write(escaped(data).rstrip(b"\n") + b"\n")
    sys.stdout.buffer.flush()


def report(text: str) -> None:
    """Progress and remarks, on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    report(f"axtui: {text}")
