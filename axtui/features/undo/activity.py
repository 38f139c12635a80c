"""When a generation's tools were running, which tells their changes from those that the user made meanwhile."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

SECOND_NS = 10**9
CLOCK_LAG_NS = 12_000_000
"""How far the kernel's file times may trail the clock."""
_NEVER = 2**63


class Activity:
    """The time of the file `mark` follows the end of the last span, so that it outlives the process."""

    def __init__(self, mark: Path) -> None:
        self._mark = mark
        self._spans: list[tuple[int, int]] = []
        self._heartbeat: asyncio.TimerHandle | None = None

    @classmethod
    def after_crash(cls, mark: Path, started_ns: int) -> "Activity":
        activity = cls(mark)
        activity._spans.append((started_ns, mark.stat().st_mtime_ns if mark.exists() else _NEVER))
        return activity

    def start(self) -> None:
        if self._heartbeat is None:
            self._spans.append((time.time_ns(), _NEVER))
            self._beat()

    def stop(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
            self._heartbeat = None
            self._spans[-1] = self._spans[-1][0], time.time_ns()
            self._set_mark(self._spans[-1][1])

    def covers(self, changed_ns: int) -> bool:
        """Whether a file with this ctime was last changed while a tool ran."""
        lag = CLOCK_LAG_NS if changed_ns % SECOND_NS else 2 * SECOND_NS
        return any(start - lag <= changed_ns <= end for start, end in reversed(self._spans))

    def _beat(self) -> None:
        self._set_mark(time.time_ns() + 2 * SECOND_NS)
        self._heartbeat = asyncio.get_running_loop().call_later(1, self._beat)

    def _set_mark(self, time_ns: int) -> None:
        with suppress(OSError):  # without it, a crash only makes undo list more files
            self._mark.touch(0o600)
            os.utime(self._mark, ns=(time_ns, time_ns))
