"""One connection to one server, from its start to its end. Only this module imports the SDK, which is slow."""

import asyncio
import logging
import math
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import types
from mcp.client import Client, Transport
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from axtui import __version__
from axtui.config.extensions import McpServer
from axtui.errors import Invalid
from axtui.tools.base import ToolError
from axtui.tools.capture import plain

CONNECT_SECONDS = 60
FAREWELL_SECONDS = 1
MOST_TOOLS = 5000
LARGEST_EVENT = 64 * 1024 * 1024
STDERR_BYTES, STDERR_LINES = 4000, 12

# Without a handler, the SDK's log would be printed over the screen.
for _logger in "mcp", "client":
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Link:
    def __init__(
        self,
        server: McpServer,
        directory: Path,
        variables: Mapping[str, str],
        on_tools: Callable[[list[types.Tool], str], None],
        on_lost: Callable[[str], None],
    ) -> None:
        """`on_tools` gets the server's tools and instructions, again when they change. `on_lost` comes at most once."""
        self._server = server
        self._directory = directory
        self._variables = variables
        self._on_tools = on_tools
        self._on_lost = on_lost
        self._client: Client | None = None
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
        self._over = False
        self._stale = asyncio.Event()
        self._stderr = b""
        self._http_status = 0

    async def run(self) -> None:
        """Returns when the connection is over and the server's process is gone."""
        try:
            with self._scope:
                client_info = types.Implementation(name="axtui", version=__version__)
                async with (
                    self._transport() as transport,
                    Client(
                        transport,
                        client_info=client_info,
                        message_handler=self._heard,
                        cache=None,
                        validate_tool_results=False,
                    ) as self._client,
                    anyio.create_task_group() as tasks,
                ):
                    tasks.start_soon(self._subscribe, self._client)
                    await self._keep_tools_fresh(self._client)
            self._lose(f"It did not answer within {CONNECT_SECONDS} s.")
        except Exception as error:
            self._lose(self._explain(error))

    def close(self) -> None:
        self._over = True
        self._scope.cancel()

    async def call(self, name: str, arguments: dict[str, Any], show: Callable[[str], None]) -> types.CallToolResult:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            show(f"{progress:g}{f' of {total:g}' if total else ''} {(message or '')[:500]}")

        assert self._client
        self._http_status = 0
        try:
            with anyio.fail_after(self._server.timeout):
                return await self._client.call_tool(name, arguments, progress_callback=progressed)
        except TimeoutError:
            raise ToolError(f"No answer within {self._server.timeout:g} s. The call may have done a part.") from None
        except (ConnectionClosedError, SessionNotFoundError) as error:
            self._lose(reason := self._explain(error))
            advice = "The call may have done a part. The next call connects again."
            raise ToolError(f"{reason} {advice}\n{self._stderr_text}".strip()) from error
        except Exception as error:
            raise ToolError(self._explain(error)) from error

    def _lose(self, reason: str) -> None:
        if not self._over:
            self.close()
            self._on_lost(f"{reason}\n{self._stderr_text}".strip())

    # The list of tools.

    async def _keep_tools_fresh(self, client: Client) -> None:
        self._on_tools(await self._list_tools(client), client.instructions or "")
        self._scope.deadline = math.inf
        while await self._stale.wait():
            self._stale.clear()
            self._on_tools(await self._list_tools(client), client.instructions or "")

    @staticmethod
    async def _list_tools(client: Client) -> list[types.Tool]:
        tools: list[types.Tool] = []
        cursor = None
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if len(tools) > MOST_TOOLS:
                raise Invalid(f"It lists more than {MOST_TOOLS:,} tools.")
            if not (cursor := page.next_cursor):
                break
        return tools

    async def _heard(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _subscribe(self, client: Client) -> None:
        """Since protocol 2026-07-28, a server tells of changes only when it is asked to."""
        if (tools := client.server_capabilities.tools) and tools.list_changed:
            with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._stale.set()

    # Transports.

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Transport]:
        server = self._server
        if not server.url:
            yield self._stdio()
        elif server.type == "sse":
            yield sse_client(server.url, server.headers, sse_read_timeout=86_400, max_sse_event_size=LARGEST_EVENT)
        else:
            # In a thread, because a new client loads the system's certificates.
            async with await asyncio.to_thread(self._http_client) as http:
                yield streamable_http_client(
                    server.url, http_client=http, max_sse_event_size=LARGEST_EVENT, keep_open_on_network_error=True
                )

    def _http_client(self) -> httpx2.AsyncClient:
        async def before(request: httpx2.Request) -> None:
            if request.method == "DELETE":  # Quitting should not wait long for a server that hangs.
                request.extensions["timeout"] = httpx2.Timeout(FAREWELL_SECONDS).as_dict()

        async def after(response: httpx2.Response) -> None:
            # The SDK's errors leave the status out.
            if response.request.method == "POST":
                self._http_status = response.status_code

        return httpx2.AsyncClient(
            headers=self._server.headers,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"request": [before], "response": [after]},
        )

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        server, loop = self._server, asyncio.get_running_loop()
        folder = self._directory / (server.cwd or "")
        variables = {**self._variables, "PWD": str(folder), **server.env}
        parameters = StdioServerParameters(command=server.command or "", args=server.args, env=variables, cwd=folder)
        reading, writing = os.pipe()
        async with AsyncExitStack() as stack:
            stack.callback(os.close, reading)
            stack.callback(loop.remove_reader, reading)
            loop.add_reader(reading, self._read_stderr, reading)
            with open(writing, "w") as errlog:
                streams = await stack.enter_async_context(stdio_client(parameters, errlog))
            yield streams

    def _read_stderr(self, descriptor: int) -> None:
        if chunk := os.read(descriptor, 65536):
            self._stderr = (self._stderr + chunk)[-STDERR_BYTES:]
        else:
            # The only sign that an idle server has died. Asking for its tools finds out.
            asyncio.get_running_loop().remove_reader(descriptor)
            self._stale.set()

    # Errors.

    @property
    def _stderr_text(self) -> str:
        """Its last lines, without the stack frames under which Node and Java bury the cause."""
        lines = plain(self._stderr.decode(errors="replace")).splitlines()
        return "\n".join([line for line in lines if not re.match(r"\s*$|\s+at ", line)][-STDERR_LINES:])

    def _explain(self, error: BaseException) -> str:
        """Never with the URL or a header, either of which may hold a token."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else self._http_status
        if status in (401, 403):
            return f'It answered HTTP {status}. Give its token in "headers"; axtui has no browser sign-in.'
        if isinstance(error, httpx2.HTTPStatusError):
            return f"It answered HTTP {status}."
        if isinstance(error, httpx2.LocalProtocolError | httpx2.InvalidURL):
            return "Its url or one of its headers is malformed."
        if isinstance(error, httpx2.TransportError):
            return f"Cannot reach it: {error or type(error).__name__}"
        if isinstance(error, ConnectionClosedError):
            return "It closed the connection."
        if isinstance(error, OSError) and error.filename:
            return f"Cannot start it: {error.filename}: {error.strerror}."
        words = str(error)[:2000] or type(error).__name__
        return f"It answered HTTP {status}: {words}" if status >= 400 else words
