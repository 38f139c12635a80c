"""Short names for content."""

import hashlib

import msgspec


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(msgspec.to_builtins(values)).encode()).hexdigest()[:24]
