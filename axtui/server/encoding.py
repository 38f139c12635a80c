"""The JSON that leaves the process."""

import re

from axtui.store.database import Database

# C1 controls command a terminal, and many line readers split at U+0085, U+2028 and U+2029.
# Two patterns with a literal start search four times as fast as one with both.
_UNSAFE = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])")


def json_line(database: Database, value: object) -> bytes:
    """One line for any reader, without its newline and without any key."""
    return escaped(database.pack(value))


def escaped(line: bytes) -> bytes:
    """The same JSON, with nothing in it that a terminal would obey or a reader take for a line end."""
    for unsafe in _UNSAFE:
        line = unsafe.sub(lambda found: rb"\u%04x" % ord(found[0].decode()), line)
    return line
