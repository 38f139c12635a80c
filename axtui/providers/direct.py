"""An httpx transport for a server reached without a proxy: h11 on asyncio streams.

httpx's own transport takes about as long again to import as httpx does, wakes for every token, and cannot leave
a socket unread. This one yields all that a read brought as one chunk, and offers the extension `rest`.
"""

import asyncio
import contextlib
import ssl
import time
from collections.abc import AsyncIterator
from typing import cast

import h11
import httpx

READ_BYTES = 65_536
IDLE_SECONDS = 90
"""Routers forget a quiet connection without telling either end."""


class _Link:
    """One TCP connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self.tcp = cast(asyncio.Transport, writer.transport)
        """Stays the plain transport when TLS starts."""
        self.http = h11.Connection(h11.CLIENT)
        self.idle_since = 0.0

    @property
    def usable(self) -> bool:
        closed = self.reader.at_eof() or self.tcp.is_closing()
        return not closed and time.monotonic() - self.idle_since < IDLE_SECONDS

    def send(self, request: httpx.Request) -> None:
        try:
            head = h11.Request(method=request.method, target=request.url.raw_path, headers=request.headers.raw)
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError("invalid header") from error
        for event in (head, h11.Data(request.content), h11.EndOfMessage()):
            self.writer.write(self.http.send(event) or b"")

    def next_event(self) -> object:
        try:
            return self.http.next_event()
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)) from error

    async def receive(self, timeout: float) -> None:
        try:
            async with asyncio.timeout(timeout):
                self.http.receive_data(await self.reader.read(READ_BYTES))
        except TimeoutError as error:
            raise httpx.ReadTimeout("timed out") from error
        except OSError as error:
            raise httpx.ReadError(str(error)) from error

    async def rest(self, seconds: float) -> None:
        """Let data gather in the kernel, where it wakes nobody."""
        self.tcp.pause_reading()
        try:
            await asyncio.sleep(seconds)
        finally:
            self.tcp.resume_reading()

    def close(self) -> None:
        self.tcp.abort()


class _Body(httpx.AsyncByteStream):
    def __init__(self, link: _Link, idle: list[_Link], timeout: float) -> None:
        self._link = link
        self._idle = idle
        self._timeout = timeout

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while True:
            chunks = []
            while isinstance(event := self._link.next_event(), h11.Data):
                chunks.append(event.data)
            if chunks:
                yield b"".join(chunks)
            if event is not h11.NEED_DATA:
                return
            await self._link.receive(self._timeout)

    async def aclose(self) -> None:
        link = self._link
        if link.http.our_state is link.http.their_state is h11.DONE:
            link.http.start_next_cycle()
            link.idle_since = time.monotonic()
            self._idle.append(link)
        else:
            link.close()


class DirectTransport(httpx.AsyncBaseTransport):
    """For requests to a single host, with `tls` if that host is https."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._idle: list[_Link] = []

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        while self._idle and not self._idle[-1].usable:
            self._idle.pop().close()
        if self._idle:
            # The server may be closing it at this moment, as llama.cpp does after every stream.
            with contextlib.suppress(httpx.ReadError, httpx.RemoteProtocolError):
                return await self._exchange(self._idle.pop(), request)
        return await self._exchange(await self._connect(request.url, request.extensions["timeout"]["connect"]), request)

    async def aclose(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _exchange(self, link: _Link, request: httpx.Request) -> httpx.Response:
        timeout = request.extensions["timeout"]["read"]
        try:
            link.send(request)
            while not isinstance(event := link.next_event(), h11.Response):
                if not isinstance(event, h11.InformationalResponse):
                    await link.receive(timeout)
        except BaseException:
            link.close()
            raise
        body = _Body(link, self._idle, timeout)
        return httpx.Response(event.status_code, headers=event.headers, stream=body, extensions={"rest": link.rest})

    async def _connect(self, url: httpx.URL, timeout: float) -> _Link:
        host, port = url.raw_host.decode(), url.port or (443 if self._tls else 80)
        try:
            async with asyncio.timeout(timeout):
                link = _Link(*await asyncio.open_connection(host, port, happy_eyeballs_delay=0.25))
                if self._tls:  # A handshake that fails or is cancelled closes the connection itself.
                    await link.writer.start_tls(self._tls, server_hostname=host)
        except OSError as error:
            raise httpx.ConnectError(str(error) or "timed out") from error
        return link
