"""Text from the command line, from stdin, or from both."""

import sys

from axtui.files import decode


def given_text(words: list[str]) -> str:
    """Piped text stands in for missing words, or for a last `-`. Elsewhere a dash is punctuation."""
    words = words or ([] if sys.stdin is None or sys.stdin.isatty() else ["-"])
    if words[-1:] != ["-"]:
        return " ".join(words)
    return "\n\n".join(filter(None, [" ".join(words[:-1]), decode(sys.stdin.buffer.read())]))
