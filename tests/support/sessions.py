"""Driving a real session in process, and waiting on its events."""

import asyncio
import os
import select
import shlex

import msgspec

from axtui.events import ApprovalAsked, CallChanged, Streamed
from axtui.ids import new_id
from axtui.messages import ToolResult
from axtui.permissions.access import UseTool
from axtui.runtime.features import Feature
from axtui.tools.base import Output, Tool
from tests.support.model_server import Hold, Say


class Driver:
    """A session, its model server, and every event so far."""

    def __init__(self, session, server):
        self.session, self.server, self.events = session, server, []
        self._changed = asyncio.Event()
        session.subscribe(self._heard)

    def _heard(self, event):
        self.events.append(event)
        self._changed.set()

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not (result := condition()):
                self._changed.clear()
                await self._changed.wait()
        return result

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def streamed(self, text):
        await self.until(lambda: text in "".join(event.text for event in self.seen(Streamed)))

    async def calls_running(self, count=1):
        await self.until(lambda: sum(e.state in ("shared", "exclusive") for e in self.seen(CallChanged)) >= count)

    async def approval(self, number=1):
        await self.until(lambda: len(self.seen(ApprovalAsked)) >= number)
        return self.seen(ApprovalAsked)[number - 1].approval

    async def start_answer(self, prompt="work"):
        """Begins a turn whose answer stays open until the returned hold is released."""
        hold, words = Hold(), new_id("words")
        self.server.script(Say(words, hold))
        await self.session.submit(prompt)
        await self.streamed(words)
        return hold

    async def ask(self, prompt="work", *steps):
        self.server.script(*steps)
        await self.session.submit(prompt)
        await self.idle()

    async def steer(self, text, client_id=None):
        return await self.session.steering.steer(self.session.steering.generation, client_id or new_id("c"), text)

    async def idle(self):
        async with asyncio.timeout(30):
            await self.session.turns.idle()

    @property
    def messages(self):
        return self.session.history.log.since()

    @property
    def said(self):
        """What the user said, as stored."""
        return [message.text for message in self.messages if message.role == "user" and message.text]

    @property
    def results(self):
        return [part for message in self.messages for part in message.parts if isinstance(part, ToolResult)]

    @property
    def line(self):
        return [(row.payload.text, row.status) for row in self.session.queue.rows.line()]


class Guard(Feature):
    """Vetoes corrections that say "forbidden", and keeps each one waiting while `open` is clear."""

    def __init__(self, session):
        super().__init__(session)
        self.open, self.asked = asyncio.Event(), asyncio.Event()
        self.open.set()

    async def admit(self, text, correction):
        if correction:
            self.asked.set()
            await self.open.wait()
        return "not that word" if correction and "forbidden" in text else None

    async def holding(self, work):
        """Starts `work`, and returns its task once it is waiting here."""
        self.open.clear()
        self.asked.clear()
        task = asyncio.ensure_future(work)
        await self.asked.wait()
        return task


class _Label(msgspec.Struct):
    label: str


class _Latched(Tool):
    description = "Runs until it is let go."
    arguments = _Label

    def __init__(self, name, latches):
        self.name, self._latches = name, latches

    def accesses(self, arguments, context):
        return [UseTool(arguments.label, asks=arguments.label.startswith("ask"), changes=False)]

    async def run(self, arguments, context):
        self._latches.running.append(arguments.label)
        self._latches.overlaps.append(tuple(self._latches.running))
        try:
            await self._latches.latch(arguments.label).wait()
        finally:
            self._latches.running.remove(arguments.label)
        return Output(arguments.label)


class Latches(Feature):
    """Adds the tools `look` (read-only) and `change` (undeclared), which run until their label is let go."""

    def __init__(self, session):
        super().__init__(session)
        self.running, self.overlaps, self._latches = [], [], {}
        self._tools = [_Latched("look", self), _Latched("change", self)]
        self._tools[0].read_only = True

    def tools(self):
        return self._tools

    def latch(self, label):
        return self._latches.setdefault(label, asyncio.Event())

    def let_go(self, *labels):
        for label in labels:
            self.latch(label).set()


class BlockedCommand:
    """A real command that runs until `release`, and whose end can be awaited without polling."""

    def __init__(self, folder):
        self._go, alive = folder / new_id("go"), folder / new_id("alive")
        os.mkfifo(self._go)
        os.mkfifo(alive)
        self._alive = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
        self._holder = os.open(self._go, os.O_RDWR)
        self.command = f"exec 9>{shlex.quote(str(alive))}; echo >&9; head -n 1 {shlex.quote(str(self._go))}"

    def _next_read(self):
        assert select.select([self._alive], [], [], 20)[0], "the command neither started nor ended"
        return os.read(self._alive, 1)

    def wait_started(self):
        assert self._next_read() == b"\n"

    def wait_ended(self):
        assert self._next_read() == b""

    async def started(self):
        await asyncio.to_thread(self.wait_started)

    async def ended(self):
        await asyncio.to_thread(self.wait_ended)

    @property
    def alive(self):
        try:
            return os.read(self._alive, 1) != b""
        except BlockingIOError:
            return True

    def release(self):
        os.write(self._holder, b"released\n")
