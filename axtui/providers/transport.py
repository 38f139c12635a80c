"""HTTP to one server: proxies, certificates, a kept connection, and reading a stream once a frame.

Importing this module imports httpx, so the rest of the package does so on first use.
"""

import asyncio
import contextlib
import os
import ssl
import sys
import urllib.request
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any

import httpx
import msgspec

from axtui import __version__
from axtui.providers.direct import DirectTransport
from axtui.providers.endpoint import Endpoint
from axtui.providers.failures import Failure, from_body

FRAME = 0.045
PACE_AFTER = 0.25
"""Short answers, which most tool steps are, are read without a pause."""
BACKLOG_BYTES = 24_000
LINGER = 0.1
"""How long the body may take to end after the answer has, for the sake of keeping the connection."""
CONNECT_TIMEOUT = 15.0
LOOKUP_TIMEOUT = 15.0
ERROR_BYTES = 64_000


def _certificates() -> ssl.SSLContext:
    """The system's, or those that SSL_CERT_FILE or SSL_CERT_DIR names."""
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    # On Linux, truststore reads the same file as OpenSSL does, but again for every connection.
    if named or (sys.platform == "linux" and ssl.get_default_verify_paths().cafile):
        return ssl.create_default_context()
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
        self._opening = asyncio.Lock()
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

    async def _open(self) -> httpx.AsyncClient:
        url = httpx.URL(self.endpoint.base_url)
        proxy = _proxy(self.endpoint, url)
        self._proxied = proxy is not None
        transport: httpx.AsyncBaseTransport
        if proxy:
            tls = await asyncio.to_thread(_certificates)
            proxy.ssl_context = tls if proxy.url.scheme == "https" else None
            try:
                transport = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)
            except ImportError:
                raise Failure("a SOCKS proxy needs the socksio package", kind="proxy") from None
        else:
            transport = DirectTransport(await asyncio.to_thread(_certificates) if url.scheme == "https" else None)
        headers = {"user-agent": f"axtui/{__version__}", "content-type": "application/json"}
        return httpx.AsyncClient(transport=transport, headers=headers | self.endpoint.headers, trust_env=False)

    @contextlib.asynccontextmanager
    async def _send(self, url: str, body: bytes | None, timeout: float) -> AsyncIterator[httpx.Response]:
        async with self._opening:
            client = self._client = self._client or await self._open()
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
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise self._unreachable(error) from None
        except httpx.TimeoutException:
            raise Failure(f"nothing came for {timeout:g} s", kind="stalled") from None
        except httpx.ProxyError as error:
            raise Failure(f"the proxy answered {error}", kind="proxy") from None
        except (httpx.NetworkError, httpx.RemoteProtocolError, httpx.DecodingError):
            raise Failure("the connection was lost", kind="truncated") from None
        except (httpx.LocalProtocolError, httpx.InvalidURL, UnicodeError):
            raise Failure("the URL or a header has a character that HTTP forbids", kind="wrong_api") from None

    def _unreachable(self, error: Exception) -> Failure:
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Failure(f"its certificate is not trusted: {cause.verify_message}", kind="certificate")
        if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return Failure("it does not speak TLS, so try http://", kind="wrong_api")
        reason = "connection refused" if isinstance(cause, ConnectionRefusedError) else str(error) or "timed out"
        if self._proxied:
            return Failure(f"through the proxy: {reason}", kind="proxy")
        return Failure(reason, kind="unreachable")


async def _read_paced(response: httpx.Response, feed: Callable[[bytes], bool]) -> None:
    rest = response.extensions.get("rest")
    loop = asyncio.get_running_loop()
    began = loop.time()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(None) as linger:
            async for data in response.aiter_bytes():
                read_at = loop.time()
                if linger.when() is not None:
                    continue
                if feed(data):
                    linger.reschedule(loop.time() + LINGER)
                elif len(data) >= BACKLOG_BYTES:
                    await asyncio.sleep(0)  # A buffered read does not yield, and keys must get their turn.
                elif rest and read_at - began > PACE_AFTER:
                    await rest(read_at + FRAME - loop.time())
