"""One server's state, across the links that are made to it.

A server that dies keeps its tools on offer, and the next call connects again. No call is ever sent twice.
"""

import asyncio
import importlib
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from axtui.errors import Invalid
from axtui.features.mcp.sources import Entry, expanded
from axtui.runtime.tasks import settled, spawn
from axtui.tools.base import ToolError, counted
from axtui.tools.process import environment

if TYPE_CHECKING:
    from mcp import types

    from axtui.features.mcp.link import Link
    from axtui.runtime.runtime import Runtime

State = Literal["connecting", "connected", "failed", "disabled", "not trusted"]
_importing = threading.Lock()


def _import_sdk() -> None:
    """For a thread. Meanwhile the interpreter changes hands more often, so that keys and tokens do not wait."""
    with _importing:
        interval = sys.getswitchinterval()
        sys.setswitchinterval(0.0005)
        try:
            importlib.import_module("axtui.features.mcp.link")
        finally:
            sys.setswitchinterval(interval)


class Connection:
    def __init__(self, name: str, entry: Entry, runtime: "Runtime", changed: Callable[[], None]) -> None:
        self.name = name
        self.entry = entry
        self.state: State = "not trusted" if entry.withheld else "failed" if entry.problem else "disabled"
        self.error = entry.problem
        self.tools: list[types.Tool] = []
        self.instructions = ""
        self.began = 0.0
        """When the latest attempt to connect began, on the monotonic clock."""
        self._runtime = runtime
        self._changed = changed
        self._settled = asyncio.Event()
        self._settled.set()
        self._link: Link | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def status(self) -> str:
        return f"connected · {counted(len(self.tools), 'tool')}" if self.state == "connected" else self.state

    def connect(self) -> None:
        """In the background, in place of any earlier link."""
        if not self.entry.server or self.entry.server.disabled:
            return
        self._hang_up()
        self._task, self.began = spawn(self._run(self._task)), time.monotonic()
        self._settled.clear()
        self._set("connecting")

    async def settled(self) -> None:
        await self._settled.wait()

    async def call(self, name: str, arguments: dict[str, Any], show: Callable[[str], None]) -> "types.CallToolResult":
        if self.state == "failed":
            self.connect()
        await self.settled()
        if self.state != "connected" or not self._link:
            raise ToolError(f"The MCP server {self.name} is not available. {self.error}".strip())
        return await self._link.call(name, arguments, show)

    def close(self) -> "asyncio.Task[None] | None":
        """Returns the task that ends when the server's process has."""
        self._hang_up()
        self.state, self.error = "disabled", ""
        self._settled.set()
        return self._task

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        elif self._task:
            self._task.cancel()
        self._link = None

    async def _run(self, earlier: "asyncio.Task[None] | None") -> None:
        assert self.entry.server
        try:
            if earlier:  # The old process may hold a port or a lock that the new one needs.
                await asyncio.wait([earlier])
            server = expanded(self.entry.server)
            await asyncio.to_thread(_import_sdk)
        except (Invalid, ValueError, ImportError) as error:
            self._lost(str(error))
            return
        finally:
            await settled([earlier] if earlier else [])
        from axtui.features.mcp.link import Link

        variables = environment(self._runtime.key_variables)
        self._link = Link(server, self._runtime.directory, variables, self._listed, self._lost)
        await self._link.run()

    def _listed(self, tools: "list[types.Tool]", instructions: str) -> None:
        self.tools, self.instructions = tools, instructions
        self._settled.set()
        self._set("connected")

    def _lost(self, reason: str) -> None:
        self._settled.set()
        self._set("failed", reason)

    def _set(self, state: State, error: str = "") -> None:
        self.state, self.error = state, error
        self._changed()
