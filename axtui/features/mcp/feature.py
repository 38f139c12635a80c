"""MCP servers' tools in a session. Until a server is set up, nothing more than this module is loaded."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from axtui.messages import ToolCall, ToolResult
from axtui.paths import MCP_FILE
from axtui.runtime.commands import Command
from axtui.runtime.features import Feature
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.features.mcp.offer import Offer
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session

SUMMARY, USAGE = "Show the MCP servers, or reconnect one", "[SERVER]"
NO_SERVERS = f'No MCP server is set up. Add one under "mcp" in the settings, or to the project\'s {MCP_FILE}.'
START_DELAY = 0.4
"""Seconds in which the screen can open before the SDK's import competes with it."""


class Mcp(Feature):
    _in_use = False
    _timer: asyncio.TimerHandle | None = None

    @cached_property
    def offer(self) -> "Offer":
        from axtui.features.mcp.offer import Offer

        self._in_use = True
        return Offer(self.session)

    def apply_settings(self) -> None:
        session = self.session
        if (
            self._in_use
            or session.settings.mcp
            or (session.runtime.trusted and (session.directory / MCP_FILE).exists())
        ):
            self._timer = self._timer or asyncio.get_running_loop().call_later(START_DELAY, self.start)

    def start(self) -> None:
        """Brings the connections in line with the settings, without waiting for any."""
        self._stop_timer()
        self.offer.pool.follow_settings()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def commands(self) -> Sequence[Command]:
        return [Command("mcp", SUMMARY, self._command, USAGE, immediate=True)]

    def tools(self) -> Sequence[Tool[Any]]:
        return self.offer.tools() if self._in_use else ()

    def instructions(self) -> str:
        return self.offer.instructions() if self._in_use else ""

    async def before_step(self, generation: "Generation") -> None:
        if self._timer:
            self.start()
        if self._in_use:
            await self.offer.prepare()

    async def after_call(self, call: ToolCall, result: ToolResult) -> None:
        if self._in_use and call.name in self.offer.selection.names:
            self.offer.selection.add([call.name])

    async def aclose(self) -> None:
        self._stop_timer()

    async def _command(self, session: "Session", name: str) -> str:
        """For clients without the dialog."""
        self.start()
        pool = self.offer.pool
        if name:
            pool.reconnect(name)
        lines = [f"{each.name}: {each.status}. {each.error}".strip() for each in pool.connections.values()]
        return "\n".join(lines) or NO_SERVERS
