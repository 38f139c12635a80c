"""Turns any exception into words for the user."""

import os
import time
import traceback
from contextlib import suppress

from axtui.errors import AxtuiError
from axtui.paths import data_dir


def explain(error: BaseException) -> str:
    """An exception that nobody expected is a bug: its traceback goes to a file, without any local values."""
    if isinstance(error, AxtuiError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    path = data_dir() / "errors.log"
    with suppress(OSError), open(path, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        log.write(f"{time.ctime()} {type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}\n")
    return f"Internal error ({type(error).__name__}: {error}). Details are in {path}."
