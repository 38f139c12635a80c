"""What one session is offered of the runtime's MCP tools."""

import asyncio
import operator
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from axtui.errors import Conflict
from axtui.events import Event, Notice
from axtui.features.mcp.discovery import Selection, ToolSearch
from axtui.features.mcp.pool import McpChanged, Pool
from axtui.features.mcp.tool import McpTool
from axtui.runtime.profiles import in_profile
from axtui.store.records import Records
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.runtime.session import Session

ATTENDED_WAIT, UNATTENDED_WAIT = 8.0, 60.0
"""Seconds, from when a server began to connect, for which a request waits for it."""
UNNOTICED_WAIT = 0.5
LONGEST_INSTRUCTIONS = 2000
MANY_TOOLS = 100


class Offer:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.pool = session.runtime.service(Pool)
        self.selection = Selection(Records(session.database, session.id, "mcp", list[str]))
        self._admitted: dict[str, McpTool] = {}
        self._grounds: tuple[object, ...] = (None,)
        session.subscribe(self._heard)

    def admits(self, name: str) -> bool:
        """False for a tool that a rule denies outright, or that the profile leaves out."""
        session = self._session
        return in_profile(name, session.settings.tool_profile) and session.policy.judge(name, ()).action != "deny"

    def admitted(self) -> dict[str, McpTool]:
        """Judged again only when the catalogue, the rules or the settings are new."""
        grounds = self.pool.tools, self._session.policy, self._session.settings
        if not all(map(operator.is_, grounds, self._grounds)):
            self._admitted = {name: tool for name, tool in self.pool.tools.items() if self.admits(name)}
            self._grounds = grounds
        return self._admitted

    @property
    def discovering(self) -> bool:
        return self._session.settings.experimental.mcp_tool_discovery and self.admits(ToolSearch.name)

    def tools(self) -> Sequence[Tool[Any]]:
        admitted = self.admitted()
        if not (admitted and self.discovering):
            return list(admitted.values())
        selected = set(self.selection.names)
        return [ToolSearch(admitted, self.selection), *(tool for name, tool in admitted.items() if name in selected)]

    def instructions(self) -> str:
        """Those of the servers whose tools are on offer."""
        servers = dict.fromkeys(tool.connection for tool in self.tools() if isinstance(tool, McpTool))
        return "\n\n".join(
            f"The MCP server {server.name} says of its tools:\n{server.instructions[:LONGEST_INSTRUCTIONS]}"
            for server in servers
            if server.instructions.strip()
        )

    async def prepare(self) -> None:
        """Before a request."""
        if self._session.settings.experimental.mcp_tool_discovery:
            self._check_name_is_free()
        if in_profile("mcp__", self._session.settings.tool_profile):
            await self._wait_for_servers()
        self._report_failures()
        if not self.discovering and (count := len(self.admitted())) > MANY_TOOLS:
            advice = "Some providers refuse over 128. experimental.mcp_tool_discovery sends only those in use."
            self._warn_once("", f"Every request carries {count:,} MCP tools. {advice}")

    def _check_name_is_free(self) -> None:
        session = self._session
        tools = [*session.builtin_tools.values(), *(tool for feature in session.features for tool in feature.tools())]
        if any(tool.name == ToolSearch.name and not isinstance(tool, ToolSearch) for tool in tools):
            raise Conflict(
                f"Another tool is called {ToolSearch.name}. Rename it, or switch experimental.mcp_tool_discovery off."
            )

    async def _wait_for_servers(self) -> None:
        limit = ATTENDED_WAIT if self._session.runtime.attended else UNATTENDED_WAIT
        # A server that is only reconnecting has its tools on offer already.
        if not (awaited := [server for server in self.pool.connecting(limit) if not server.tools]):
            return

        def say_so() -> None:
            names = ", ".join(server.name for server in awaited if server.state == "connecting")
            self._session.emit(Notice(f"Waiting for MCP: {names}…"))

        notice = asyncio.get_running_loop().call_later(UNNOTICED_WAIT, say_so)
        try:
            for server in awaited:
                with suppress(TimeoutError):
                    await asyncio.wait_for(server.settled(), server.began + limit - time.monotonic())
                if server.state == "connecting":
                    self._warn_once(
                        server.name, f"MCP server {server.name} is still connecting. Its tools will follow."
                    )
        finally:
            notice.cancel()

    def _heard(self, event: Event) -> None:
        if isinstance(event, McpChanged) and self._session.runtime.on_screen is self._session:
            self._report_failures()

    def _report_failures(self) -> None:
        for server in self.pool.connections.values():
            if server.state == "failed":
                cause, _, printed = server.error.partition("\n")
                words = (
                    f"{cause} /mcp shows its output." if printed and self._session.runtime.attended else server.error
                )
                self._warn_once(server.name, f"MCP server {server.name} failed. {words}")

    def _warn_once(self, subject: str, text: str) -> None:
        if self.pool.is_news(subject, text):
            self._session.emit(Notice(text, "warning"))
