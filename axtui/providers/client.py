"""The provider for any HTTP model server: sends a request and retries it while nothing has been streamed."""

import asyncio
import importlib
import random
import time
from functools import cached_property
from typing import TYPE_CHECKING

from axtui.providers.base import Reply, Request
from axtui.providers.endpoint import Endpoint
from axtui.providers.failures import Failure, explain, summary
from axtui.providers.info import ModelInfo

if TYPE_CHECKING:
    from axtui.providers.encoding import Wire
    from axtui.providers.transport import Connection

RETRIES = 6
RETRY_DELAY = 1.0
LONGEST_DELAY = 30.0
LONGEST_RETRY_AFTER = 300.0
STALL_TIMEOUT = 300.0
NEARBY_STALL_TIMEOUT = 1800.0
KEEP_ALIVE_PATIENCE = 4
"""A server that sends only keep-alives gets this many times the stall timeout."""


class HttpProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.name
        self.protocol = endpoint.protocol
        self._endpoint = endpoint
        self._answered = False
        self._description: asyncio.Task[ModelInfo] | None = None
        self._described_after_answer = False

    @cached_property
    def _wire(self) -> "Wire":
        module = importlib.import_module(f"axtui.providers.{self._endpoint.protocol}.request")
        wire: Wire = module.WIRE(self._endpoint)
        return wire

    @cached_property
    def _connection(self) -> "Connection":
        from axtui.providers.transport import Connection

        return Connection(self._endpoint)

    async def stream(self, request: Request, reply: Reply) -> None:
        retried = 0
        while True:
            try:
                await self._attempt(request, reply)
            except Failure as failure:
                if any(block.chunks or block.kind == "tool_call" for block in reply.blocks):
                    raise explain(failure, self._endpoint) from None
                reply.blocks.clear()
                if self._wire.adapt(failure):
                    reply.on_retry(summary(failure, self._endpoint), 0)
                    continue
                if (delay := self._delay(failure, retried)) is None:
                    raise explain(failure, self._endpoint) from None
                retried += 1
                reply.on_retry(summary(failure, self._endpoint), delay)
                await asyncio.sleep(delay)
            else:
                self._answered = True
                return

    async def describe(self) -> ModelInfo:
        from axtui.providers.describe import describe

        task = self._description
        # Ollama and LM Studio know the window only once a request has made them load the model.
        worth_asking_again = self._answered and not self._described_after_answer
        if task is None or (worth_asking_again and task.done() and task.result().context_window is None):
            self._described_after_answer = self._answered
            task = self._description = asyncio.create_task(describe(self._connection))
        return await asyncio.shield(task)

    async def aclose(self) -> None:
        if self._description and self._description.cancel():
            task, self._description = self._description, None
            await asyncio.wait([task])
        if "_connection" in vars(self):
            await self._connection.aclose()

    async def _attempt(self, request: Request, reply: Reply) -> None:
        endpoint = self._endpoint
        patience = endpoint.settings.stall_timeout or (NEARBY_STALL_TIMEOUT if endpoint.nearby else STALL_TIMEOUT)
        body, decoder = self._wire.prepare(request, reply)

        def feed(data: bytes) -> bool:
            ended = decoder.feed(data)
            if not ended and (waited := time.monotonic() - decoder.last_event) > patience * KEEP_ALIVE_PATIENCE:
                raise Failure(f"only keep-alives came for {waited:.0f} s", kind="stalled")
            return ended

        try:
            url = endpoint.url(self._wire.path)
            if not await self._connection.stream(url, body, feed, patience, abandon=self._wire.recognise):
                await self._attempt(request, reply)
                return
        except Failure as failure:
            # Once the server has called the answer whole, a lost connection costs only the token counts.
            if decoder.stop is None or failure.kind not in ("truncated", "stalled"):
                raise
        decoder.close()

    def _delay(self, failure: Failure, retried: int) -> float | None:
        """Seconds until the next attempt, or None to give up."""
        settings = self._endpoint.settings
        retries = RETRIES if settings.retries is None else settings.retries
        if failure.kind == "unreachable" and not self._answered:
            # More likely a wrong address or a server not yet started than an outage.
            retries = 0 if self._endpoint.loopback else min(retries, 1)
        elif failure.kind == "stalled" or (failure.kind == "unreachable" and self._endpoint.loopback):
            retries = min(retries, 1)
        if not failure.passing or retried >= retries:
            return None
        if (asked := failure.retry_after) is not None:
            return asked if asked <= LONGEST_RETRY_AFTER else None
        first = RETRY_DELAY if settings.retry_delay is None else settings.retry_delay
        return min(first * 2.0 ** min(retried, 20), max(first, LONGEST_DELAY)) * random.uniform(0.75, 1)
