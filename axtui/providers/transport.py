"""HTTP to one server: proxies, certificates, a kept connection, and reading a stream once a frame.

Importing this module imports httpx, so the rest of the package does so on first use.
"""

import asyncio
import contextlib
import os
import ssl
import time
import urllib.request
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any

import httpcore
import httpx
import msgspec

from axtui import __version__
from axtui.providers.endpoint import Endpoint
from axtui.providers.failures import Failure, from_body
from axtui.providers.sockets import Socket, Sockets

FRAME = 0.045
PACE_AFTER = 0.25
"""Short answers, which most tool steps are, are read without a pause."""
BACKLOG_BYTES = 24_000
LINGER = 0.1
"""How long the body may take to end after the answer has, for the sake of keeping the connection."""
CONNECT_TIMEOUT = 15.0
LOOKUP_TIMEOUT = 15.0
ERROR_BYTES = 64_000


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: httpcore.Response) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._response.aiter_stream()

    async def aclose(self) -> None:
        await self._response.aclose()


class _Transport(httpx.AsyncBaseTransport):
    """httpx's own transport cannot be given other sockets."""

    def __init__(self, secure: bool, proxy: httpx.Proxy | None) -> None:
        through = None
        if proxy:
            context = _certificates() if proxy.url.scheme == "https" else None
            through = httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=context)
        self._pool = httpcore.AsyncConnectionPool(
            _certificates() if secure else None, proxy=through, keepalive_expiry=90, network_backend=Sockets()
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        response = await self._pool.handle_async_request(
            httpcore.Request(
                request.method,
                httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
                headers=request.headers.raw,
                content=request.content,
                extensions=request.extensions,
            )
        )
        return httpx.Response(
            response.status, headers=response.headers, stream=_Body(response), extensions=dict(response.extensions)
        )

    async def aclose(self) -> None:
        await self._pool.aclose()


def _certificates() -> ssl.SSLContext:
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return httpx.create_ssl_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _proxy(endpoint: Endpoint, url: httpx.URL) -> httpx.Proxy | None:
    if endpoint.loopback:
        return None
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        raise Failure("the proxy's address is not an http, https or socks5 URL", kind="proxy") from None


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._client: httpx.AsyncClient | None = None
        self._proxied = False

    async def get(self, url: str) -> Any:
        with self._failures(LOOKUP_TIMEOUT):
            async with self._send(url, None, LOOKUP_TIMEOUT) as response:
                body = await response.aread()
        try:
            return msgspec.json.decode(body)
        except ValueError:
            raise Failure("its answer is not JSON", kind="wrong_api") from None

    async def stream(
        self,
        url: str,
        body: bytes,
        feed: Callable[[bytes], bool],
        stall_timeout: float,
        abandon: Callable[[Mapping[str, str]], bool],
    ) -> bool:
        """Give `feed` the answer's bytes, a read at a time, until it returns True or the body ends.

        Returns False, with nothing fed, if `abandon` is true of the answer's headers.
        """
        with self._failures(stall_timeout):
            async with self._send(url, body, stall_timeout) as response:
                if abandon(response.headers):
                    return False
                await _read_paced(response, feed)
        return True

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    def _open(self) -> httpx.AsyncClient:
        url = httpx.URL(self.endpoint.base_url)
        proxy = _proxy(self.endpoint, url)
        self._proxied = proxy is not None
        try:
            transport = _Transport(url.scheme == "https", proxy)
        except OSError as error:
            raise Failure(f"cannot read SSL_CERT_FILE: {error.strerror}", kind="certificate") from None
        headers = {"user-agent": f"axtui/{__version__}", "content-type": "application/json"}
        return httpx.AsyncClient(transport=transport, headers=headers | self.endpoint.headers, trust_env=False)

    @contextlib.asynccontextmanager
    async def _send(self, url: str, body: bytes | None, timeout: float) -> AsyncIterator[httpx.Response]:
        client = self._client = self._client or self._open()
        limits = httpx.Timeout(timeout, connect=CONNECT_TIMEOUT)
        # A compressing gateway would hold tokens back.
        method, headers = ("GET", {}) if body is None else ("POST", {"accept-encoding": "identity"})
        async with client.stream(method, url, content=body, headers=headers, timeout=limits) as response:
            if response.has_redirect_location:  # Not followed, since the key would go along.
                target = response.headers["location"].partition("?")[0]
                raise Failure(f"moved to {target}", status=response.status_code)
            if not response.is_success:
                text = b""
                async for chunk in response.aiter_bytes():
                    if len(text := text + chunk) > ERROR_BYTES:
                        break
                raise from_body(text, response.status_code, response.headers)
            yield response

    @contextlib.contextmanager
    def _failures(self, timeout: float) -> Iterator[None]:
        try:
            yield
        except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
            raise self._unreachable(error.args[0]) from None
        except httpcore.TimeoutException:
            raise Failure(f"nothing came for {timeout:g} s", kind="stalled") from None
        except httpcore.ProxyError as error:
            raise Failure(f"the proxy answered {error}", kind="proxy") from None
        except (httpcore.NetworkError, httpcore.RemoteProtocolError, httpx.DecodingError):
            raise Failure("the connection was lost", kind="truncated") from None
        except (httpcore.LocalProtocolError, httpx.InvalidURL, UnicodeError):
            raise Failure("the URL or a header has a character that HTTP forbids", kind="wrong_api") from None

    def _unreachable(self, cause: object) -> Failure:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Failure(f"its certificate is not trusted: {cause.verify_message}", kind="certificate")
        if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return Failure("it does not speak TLS, so try http://", kind="wrong_api")
        reason = "connection refused" if isinstance(cause, ConnectionRefusedError) else str(cause)
        if self._proxied:
            return Failure(f"through the proxy: {reason}", kind="proxy")
        return Failure(reason or "the connection was closed", kind="unreachable")


async def _read_paced(response: httpx.Response, feed: Callable[[bytes], bool]) -> None:
    socket: Socket = response.extensions["network_stream"]
    chunks: list[bytes] = []
    began = last_read = time.monotonic()

    def hand_on() -> bool:
        data = b"".join(chunks)
        chunks.clear()
        return feed(data)

    async def before_read() -> None:
        nonlocal last_read
        size = sum(map(len, chunks))
        if hand_on():
            socket.before_read = None
            deadline.reschedule(asyncio.get_running_loop().time() + LINGER)
        elif size >= BACKLOG_BYTES:
            await asyncio.sleep(0)  # A buffered read does not yield, and keys must get their turn.
        elif size and (now := time.monotonic()) - began > PACE_AFTER and now < last_read + FRAME:
            await socket.rest(last_read + FRAME - now)
        last_read = time.monotonic()

    socket.before_read = before_read
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                async for chunk in response.aiter_bytes():
                    chunks.append(chunk)
    finally:
        if socket.before_read is before_read:
            socket.before_read = None
    hand_on()
