"""The MCP connections of a runtime, which all its sessions share."""

import asyncio
import time
from typing import TYPE_CHECKING

from axtui.errors import Invalid, NotFound
from axtui.events import Event
from axtui.features.mcp.connection import Connection
from axtui.features.mcp.sources import entries
from axtui.features.mcp.tool import McpTool, catalogue
from axtui.runtime.tasks import settled

if TYPE_CHECKING:
    from axtui.config.settings import Settings
    from axtui.runtime.runtime import Runtime


class McpChanged(Event):
    """A server has another state, or other tools."""


class Pool:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._settings: Settings | None = None
        self._closing: list[asyncio.Task[None]] = []
        self._tools: dict[str, McpTool] | None = None
        self._reported: set[tuple[str, str]] = set()
        self.connections: dict[str, Connection] = {}

    @property
    def tools(self) -> dict[str, McpTool]:
        if self._tools is None:
            self._tools = catalogue(self.connections.values())
        return self._tools

    def follow_settings(self) -> None:
        if self._settings is not self._runtime.settings:
            self._reload()

    def reconnect(self, name: str) -> None:
        """Reads the settings and `.mcp.json` again first, because that is where a failure gets fixed."""
        known = self.connections.get(name)
        self._runtime.reload_settings()
        self._reload()
        connection = self.connections.get(name)
        if not (known or connection):
            raise NotFound(
                f'There is no MCP server "{name}". The servers are: {", ".join(self.connections) or "none"}.'
            )
        self._reported = {told for told in self._reported if told[0] != name}
        if connection and connection.state in ("disabled", "not trusted"):
            raise Invalid(connection.error or f"{name} is disabled in {connection.entry.origin}.")
        if connection and connection is known:
            connection.connect()

    def _reload(self) -> None:
        """Starts what is new or different, and stops what is gone."""
        runtime, old = self._runtime, self.connections
        self._settings = runtime.settings
        self.connections = {
            name: old.pop(name)
            if name in old and old[name].entry == entry
            else Connection(name, entry, runtime, self._changed)
            for name, entry in entries(runtime.settings.mcp, runtime.directory, runtime.trusted).items()
        }
        self._closing += filter(None, (connection.close() for connection in old.values()))
        for connection in self.connections.values():
            if not connection.began:
                connection.connect()
        self._changed()

    def connecting(self, for_less_than: float) -> list[Connection]:
        since = time.monotonic() - for_less_than
        return [each for each in self.connections.values() if each.state == "connecting" and each.began > since]

    def is_news(self, subject: str, text: str) -> bool:
        """True the first time, so that the user hears of a problem once and not in every session."""
        news = (subject, text) not in self._reported
        self._reported.add((subject, text))
        return news

    def _changed(self) -> None:
        self._tools = None
        for session in list(self._runtime.open_sessions.values()):
            session.emit(McpChanged())

    async def aclose(self) -> None:
        await settled([*self._closing, *filter(None, (each.close() for each in self.connections.values()))])
