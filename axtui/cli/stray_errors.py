"""Errors that nobody waits for, which asyncio and other libraries would log with their traceback."""

import logging
from contextlib import suppress

from axtui.cli.output import complain


class _InWords(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from axtui.runtime.faults import explain

        error = record.exc_info[1] if record.exc_info else None
        with suppress(OSError):
            complain(explain(error) if error else record.getMessage())


def put_stray_errors_in_words() -> None:
    logging.lastResort = _InWords(logging.WARNING)
