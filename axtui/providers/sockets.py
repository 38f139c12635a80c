"""httpcore's sockets on asyncio streams, which unlike its own can be left unread for a frame, also under TLS."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

import httpcore


@contextlib.asynccontextmanager
async def _limit(seconds: float | None, late: type[Exception], broken: type[Exception]) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise late("timed out") from error
    except OSError as error:
        raise broken(error) from error


class Socket(httpcore.AsyncNetworkStream):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._tcp = cast(asyncio.Transport, writer.transport)
        self.before_read: Callable[[], Awaitable[None]] | None = None
        """Called whenever all that was read so far has been handed on."""

    async def rest(self, seconds: float) -> None:
        """Let data gather in the kernel, where it wakes nobody."""
        self._tcp.pause_reading()
        try:
            await asyncio.sleep(seconds)
        finally:
            self._tcp.resume_reading()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self.before_read:
            await self.before_read()
        async with _limit(timeout, httpcore.ReadTimeout, httpcore.ReadError):
            return await self._reader.read(max_bytes)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            async with _limit(timeout, httpcore.WriteTimeout, httpcore.WriteError):
                self._writer.write(buffer)
                await self._writer.drain()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Socket":
        try:
            async with _limit(timeout, httpcore.ConnectTimeout, httpcore.ConnectError):
                await self._writer.start_tls(ssl_context, server_hostname=server_hostname)
        except BaseException:
            await self.aclose()
            raise
        return self

    async def aclose(self) -> None:
        self._writer.transport.abort()

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # Asked of an idle connection, to learn whether the server has closed it.
            return self._reader.at_eof() or self._tcp.is_closing()
        return self._writer.get_extra_info(info)


class Sockets(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: object = None,
    ) -> Socket:
        async with _limit(timeout, httpcore.ConnectTimeout, httpcore.ConnectError):
            return Socket(*await asyncio.open_connection(host, port, happy_eyeballs_delay=0.25))
