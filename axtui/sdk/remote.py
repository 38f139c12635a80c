"""Operations on a listening axtui."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from axtui.errors import AxtuiError, Invalid
from axtui.providers.direct import DirectTransport
from axtui.server.operation import ERROR_STATUSES, MAX_BODY_BYTES, Failure, Operation

R = TypeVar("R")
_ERRORS = {status: kind for kind, status in ERROR_STATUSES.items()}
_TIMEOUT = httpx.Timeout(None, connect=10)


class Remote:
    def __init__(self, url: str, token: str, directory: Path | None) -> None:
        if not url.startswith(("http://", "https://")):
            raise Invalid(f"{url!r} is not a URL such as http://127.0.0.1:4096.")
        self._url = url
        self._project = {"directory": str(directory)} if directory else {}
        transport = DirectTransport(ssl.create_default_context() if url.startswith("https") else None)
        # The transport resends a request that fails on a reused connection, which could double a prompt.
        headers = {b"authorization": f"Bearer {token.strip()}".encode(), b"connection": b"close"}
        self._http = httpx.AsyncClient(base_url=url, headers=headers, transport=transport, timeout=_TIMEOUT)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def call(self, operation: Operation[..., R], in_path: dict[str, str], values: dict[str, Any]) -> R:
        path = operation.path.format_map({name: quote(value, safe="") for name, value in in_path.items()})
        query, body = (values, b"") if operation.method == "GET" else ({}, msgspec.json.encode(values))
        if len(body) > MAX_BODY_BYTES:
            raise Invalid(f"The request has {len(body):,} bytes, and HTTP takes {MAX_BODY_BYTES:,} at most.")
        async with self._exchange(operation.method, path, query, body) as response:
            result: R = msgspec.json.decode(await response.aread(), type=operation.returns)
            return result

    @asynccontextmanager
    async def event_lines(self, session_id: str | None) -> AsyncIterator[AsyncIterator[bytes]]:
        query = {} if session_id is None else {"sessionID": session_id}
        async with self._exchange("GET", "/event", query, b"") as response:
            yield (line[6:].encode() async for line in response.aiter_lines() if line.startswith("data: "))

    @asynccontextmanager
    async def _exchange(
        self, method: str, path: str, query: dict[str, Any], body: bytes
    ) -> AsyncIterator[httpx.Response]:
        try:
            async with self._http.stream(method, path, params=query | self._project, content=body) as response:
                if not response.is_success:
                    raise await self._refusal(response)
                yield response
        except httpx.TransportError as error:
            raise AxtuiError(f"No answer from axtui at {self._url}: {error}") from error

    async def _refusal(self, response: httpx.Response) -> AxtuiError:
        try:
            message = msgspec.json.decode(await response.aread(), type=Failure).error
        except msgspec.DecodeError:
            return AxtuiError(f"{self._url} answered {response.status_code}, and not as axtui does.")
        return _ERRORS.get(response.status_code, AxtuiError)(message)
