"""One-shot timers, at most one for each purpose. An idle client has none."""

import asyncio
from collections.abc import Callable


class Timers:
    def __init__(self) -> None:
        self.pending: dict[str, asyncio.TimerHandle] = {}

    def start(self, purpose: str, seconds: float, callback: Callable[[], object]) -> None:
        """In place of any earlier one."""

        def fire() -> None:
            del self.pending[purpose]
            callback()

        self.cancel(purpose)
        self.pending[purpose] = asyncio.get_running_loop().call_later(seconds, fire)

    def cancel(self, *purposes: str) -> None:
        for purpose in purposes:
            if timer := self.pending.pop(purpose, None):
                timer.cancel()
