"""Decides when the transcript paints. No timer is set unless there is something to show."""

import asyncio
import time
from collections.abc import Callable

FRAME = 1 / 22
SETTLE = 0.015
"""From an event to its frame, so that a model request that follows the event goes out first."""
PAUSE = 0.002
"""Between the slices of a long frame. A key takes several turns of the loop to show."""
SLICE = 0.003
LONGEST_SLICE = 0.016


class Pacer:
    def __init__(self, paint: Callable[[float], bool]) -> None:
        """`paint` is given a deadline, and returns False if it needs more time."""
        self._paint = paint
        self._timer: asyncio.TimerHandle | None = None
        self._due = self._painted = 0.0
        self._slice = SLICE

    @property
    def idle(self) -> bool:
        return self._timer is None

    def next_frame(self) -> None:
        self.after(max(SETTLE, self._painted + FRAME - time.monotonic()))

    def after(self, seconds: float) -> None:
        """Paints then, or sooner if that is already planned."""
        due = time.monotonic() + seconds
        if self._timer is None or due < self._due - 0.001:
            self.stop()
            self._due, self._timer = due, asyncio.get_running_loop().call_later(seconds, self._fire)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _fire(self) -> None:
        self._timer, now = None, time.monotonic()
        if self._slice == SLICE:
            self._painted = now
        if self._paint(now + self._slice):
            self._slice = SLICE
        else:
            # Slices grow, or text that arrives faster than they lay it out would never be shown.
            self._slice = min(self._slice * 1.5, LONGEST_SLICE)
            self.after(PAUSE)
