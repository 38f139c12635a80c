"""The step loop: one run from a prompt to its stop.

- A step is one model request with its tool calls. Corrections go in between steps, after every result.
- A typed correction cuts a stream that holds only prose or thinking. Otherwise it waits for the step's end.
- Hurrying ends that wait: the stream is cut, and calls that have not started are not run.
- Nothing is awaited between the last look at pending corrections and closing to new ones, so a correction
  either extends this generation or is told that it is over.
"""

import asyncio
import uuid
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from axtui.events import StatusChanged, StepStarted, Streamed
from axtui.ids import new_id
from axtui.messages import Message, Stop, Text, ToolCall, ToolResult
from axtui.providers.base import Block, ContextOverflow, Reply
from axtui.runtime.dispatch import CallGroup
from axtui.runtime.requests import Requests
from axtui.runtime.tasks import settled, spawn

if TYPE_CHECKING:
    from axtui.runtime.session import Session

T = TypeVar("T")
OVERFLOW_RECOVERIES = 3


class Generation:
    def __init__(self, session: "Session") -> None:
        self.id = str(uuid.uuid4())
        self._session = session
        self._requests = Requests(session, self)
        self._reply: Reply | None = None
        self._calls: CallGroup | None = None
        self._cuttable: asyncio.Task[Any] | None = None
        self._hurried = False
        session.steering.open(self.id, self._correction_accepted)

    async def run(self) -> None:
        session = self._session
        for feature in session.features:
            await feature.before_generation(self)
        while True:
            called_tools = await self._step()
            if called_tools or session.steering.pending:
                continue
            more_work = await self._until_cut(self._ask_features_for_more())
            if more_work:
                self.tell_model(more_work)
            elif not session.steering.pending:
                session.steering.close("finished")
                return

    def tell_model(self, text: str) -> None:
        """Adds a message in axtui's own voice. Only between steps."""
        self._session.history.append(Message("user", [Text(text, True)], generation=self.id, origin="synthetic"))

    @property
    def waiting_for(self) -> str:
        """What stands between a pending correction and the next boundary."""
        for run in self._calls.runs if self._calls else ():
            if run.state != "waiting" and not run.done.done():
                return f"approval of {run.call.name}" if run.state == "approval" else f"{run.call.name} to finish"
        if self._reply is None:
            return "the compaction" if self._session.compaction.running else "the next step"
        return "the tool call being written" if self._call_has_begun() else "the answer to finish"

    def hurry(self) -> None:
        self._hurried = True
        self._cut()
        if self._calls:
            self._calls.hurry()

    def stop_calls(self) -> None:
        if self._calls:
            self._calls.stop()

    async def _step(self) -> bool:
        session = self._session
        await self._requests.prepare()
        for attempt in range(OVERFLOW_RECOVERIES + 1):
            self._hurried = False
            session.steering.apply()
            try:
                calls = await self._ask_model()
                break
            except ContextOverflow as overflow:
                if attempt == OVERFLOW_RECOVERIES:
                    raise
                await session.compaction.after_overflow(overflow)
        if not calls:
            return False
        self._calls = CallGroup(session, calls, self._requests.tools, session.gate)
        if self._hurried:
            self._calls.hurry()
        try:
            await self._calls.finish(self._record)
        finally:
            self._calls = None
        return True

    def _record(self, result: ToolResult) -> None:
        message = Message("tool", [result], generation=self.id)
        self._session.history.append(message)
        self._requests.notice(message)

    async def _ask_model(self) -> list[ToolCall]:
        session, message_id = self._session, new_id("msg")
        provider = session.model.provider

        def streamed(block: Block, text: str) -> None:
            session.emit(Streamed(message_id, block.id, block.kind, text, block.name))

        self._reply = reply = Reply(streamed, session.model.announce_retry)
        session.emit(StepStarted(message_id))
        stop: Stop = "error"
        try:
            await self._until_cut(provider.stream(self._requests.build(), reply))
            stop = reply.stop or "cut"
        except asyncio.CancelledError:
            stop = "interrupted"
            raise
        finally:
            self._reply = None
            parts = reply.parts()
            if stop in ("error", "interrupted"):
                parts = [part for part in parts if not isinstance(part, ToolCall)]
            message = Message(
                "assistant", parts, message_id, generation=self.id, model=provider.name, usage=reply.usage, stop=stop
            )
            if reply.blocks or stop not in ("cut", "error", "interrupted"):
                with session.database.transaction():
                    session.history.append(message)
                    session.model.count(reply.usage, in_conversation=True)
        return message.calls

    async def _ask_features_for_more(self) -> str | None:
        for feature in self._session.features:
            if more_work := await feature.at_finish(self):
                return more_work
        return None

    async def _until_cut(self, work: Coroutine[Any, Any, T]) -> T | None:
        """The work's result, or None if a correction cut it short."""
        self._cuttable = task = spawn(work)
        try:
            await asyncio.wait([task])
        finally:
            self._cut()
            await settled([task])
        return None if task.cancelled() else task.result()

    def _cut(self) -> None:
        task, self._cuttable = self._cuttable, None
        if task:
            task.cancel()

    def _call_has_begun(self) -> bool:
        return self._reply is not None and any(block.kind == "tool_call" for block in self._reply.blocks)

    def _correction_accepted(self, typed: bool) -> None:
        streaming = self._reply is not None
        if not streaming or (typed and self._session.settings.steering.cut_stream and not self._call_has_begun()):
            self._cut()
        self._session.emit(StatusChanged())
