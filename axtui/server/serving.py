"""Listening on the caller's event loop, as a guest: no output, no signal handlers and no wake-ups while idle."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, contextmanager

import uvicorn
from starlette.types import ASGIApp

from axtui.errors import AxtuiError, Invalid
from axtui.runtime.runtime import TOKEN_VARIABLE, Runtime
from axtui.runtime.tasks import settled, spawn
from axtui.server.app import application
from axtui.server.listeners import LOOPBACK, Announcement, url_of
from axtui.server.projects import Projects


class _GuestServer(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        logging.getLogger("uvicorn.error").disabled = True
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            workers=1,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=0,
        )
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        for connection in list(self.server_state.connections):  # readers that have stalled
            connection.transport.abort()
        await settled(list(self.server_state.tasks))


def _bind(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Invalid(f"There is no port {port}. Ports go up to 65535.")
    try:
        listening = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise AxtuiError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Try another --port."
        ) from error
    # Connections inherit this. Without it, a body waits 40 ms for the acknowledgement of its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


@asynccontextmanager
async def serving(runtime: Runtime, port: int) -> AsyncIterator[str]:
    """Yields the URL. Port 0 is any free one."""
    async with AsyncExitStack() as cleanup:
        listening = cleanup.enter_context(_bind(port))
        port = listening.getsockname()[1]
        # Withdrawn first, while the port is still ours.
        with closing(Announcement(runtime.database.folder, port)) as announcement:
            projects = await cleanup.enter_async_context(aclosing(Projects(runtime, announcement)))
            tokens = announcement.token, os.environ.get(TOKEN_VARIABLE, "").strip()
            server = _GuestServer(application(projects, [os.fsencode(token) for token in tokens if token]))
            cleanup.push_async_callback(settled, [spawn(server.serve([listening]))])
            cleanup.callback(server.stopping.set)
            cleanup.callback(projects.end_feeds)
            yield url_of(port)
