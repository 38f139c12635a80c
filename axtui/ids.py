"""Identifiers and timestamps of stored records."""

import os
import time


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


def new_call_id() -> str:
    """Nine alphanumerics: the one shape of tool call id that every provider accepts."""
    alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
    return "".join(alphabet[byte % len(alphabet)] for byte in os.urandom(9))


def now_ms() -> int:
    return time.time_ns() // 1_000_000
