"""The tool that reads a web page. Every host is judged before it is contacted, also one that a redirect names."""

import asyncio
import io
import ipaddress
import re
import ssl
import time
import zlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from axtui import __version__
from axtui.permissions.access import Access, UseTool
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError
from axtui.tools.images import load_image

if TYPE_CHECKING:
    import httpx

SECONDS = 30.0
"""For all requests together, without the time that the user takes to approve."""
MOST_BYTES = 5_000_000
MOST_REDIRECTS = 10
PAGE_CHARACTERS = 40_000
_HEADERS = {
    "user-agent": f"axtui/{__version__}",
    "accept": "text/markdown, text/html;q=0.9, text/plain;q=0.9, */*;q=0.5",
    "accept-encoding": "gzip",
}

Permit = Callable[[Context, Sequence[Access]], Awaitable[None]]
"""Raises unless the running call may do this too."""


class FetchArguments(Arguments):
    url: str
    offset: Annotated[int, Meta(ge=0, description="In characters, to go on in a long page.")] | None = None


@dataclass
class _Page:
    response: "httpx.Response"
    body: bytes


class WebFetch(Tool[FetchArguments]):
    name = "webfetch"
    description = "Get a web page as text."
    arguments = FetchArguments
    read_only = True

    def __init__(self, permit: Permit) -> None:
        self._permit = permit

    def accesses(self, arguments: FetchArguments, context: Context) -> Sequence[Access]:
        return _accesses(_parse(arguments.url))

    async def run(self, arguments: FetchArguments, context: Context) -> Output:
        url, seconds = _parse(arguments.url), SECONDS
        permitted = {_place(url)}
        for _ in range(MOST_REDIRECTS + 1):
            began = time.monotonic()
            page = await _get(url, seconds)
            seconds -= time.monotonic() - began
            if page.response.next_request is None:
                return await asyncio.to_thread(_output, page, arguments)
            source, url = url, _parse(str(page.response.next_request.url))
            if _place(url) not in permitted:
                await self._permit(context, _accesses(url, f"\nafter a redirect from {_place(source)}"))
                permitted.add(_place(url))
        raise ToolError(f"{arguments.url} redirects more than {MOST_REDIRECTS} times.")


def _parse(address: str) -> "httpx.URL":
    import httpx

    try:
        url = httpx.URL(address.strip())
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{address[:200]} is not a URL: {error}") from error
    # A host also goes into a rule, where some other characters are wildcards.
    named = re.fullmatch(rb"[\w:][\w.:-]*", url.raw_host) and (url.port is None or 0 < url.port < 65536)
    if url.scheme not in ("http", "https") or not named:
        raise ToolError(f"{address[:200]} is not an http or https URL.")
    if url.userinfo:
        raise ToolError("A URL with a user name or a password is not fetched.")
    return url


def _host(url: "httpx.URL") -> str:
    """In ASCII, so that a name cannot pass for another."""
    host = url.raw_host.decode().lower().rstrip(".")
    return f"[{host}]" if ":" in host else host


def _place(url: "httpx.URL") -> str:
    return f"{_host(url)}:{url.port}" if url.port else _host(url)


def _accesses(url: "httpx.URL", remark: str = "") -> list[Access]:
    """Allowing a host does not open its other ports, but denying it closes them."""
    subjects = {_host(url): False} | {_place(url): True}
    return [UseTool(subject, asks, changes=False, detail=f"{url}{remark}") for subject, asks in subjects.items()]


def _client(url: "httpx.URL") -> "httpx.AsyncClient":
    import httpx
    import truststore

    loopback = url.host == "localhost"
    with suppress(ValueError):
        loopback = ipaddress.ip_address(url.host).is_loopback
    certificates = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx.AsyncClient(headers=_HEADERS, verify=certificates, timeout=None, trust_env=not loopback)


async def _get(url: "httpx.URL", seconds: float) -> _Page:
    import httpx

    try:
        async with (
            asyncio.timeout(seconds),
            await asyncio.to_thread(_client, url) as client,
            client.stream("GET", url) as response,
        ):
            return _Page(response, b"" if response.next_request else await _body(response))
    except TimeoutError:
        raise ToolError(f"{_place(url)} did not finish within {SECONDS:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error, ValueError) as error:
        raise ToolError(f"Fetching from {_place(url)} failed: {str(error) or type(error).__name__}") from error


async def _body(response: "httpx.Response") -> bytes:
    """One byte over the limit at most. Unpacked here, because httpx would unpack any amount at once."""
    packing = response.headers.get("content-encoding", "identity").strip().lower()
    if packing not in ("identity", "", "gzip", "x-gzip"):
        raise ToolError(f"The server packed its answer as {packing[:40]}, which was not asked for.")
    unpacker, body = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray()
    async for chunk in response.aiter_raw():
        room = MOST_BYTES + 1 - len(body)
        body += unpacker.decompress(chunk, room) if "gzip" in packing else chunk[:room]
        if len(body) > MOST_BYTES or unpacker.eof:
            break
    return bytes(body)


def _text(page: _Page) -> str:
    from html_to_markdown import ConversionOptions, convert
    from w3lib.encoding import html_to_unicode

    response, content_type = page.response, page.response.headers.get("content-type", "")
    kind, (_, text) = content_type.partition(";")[0].strip().lower(), html_to_unicode(content_type, page.body)
    if "\0" in text[:8192] or kind == "application/pdf":
        raise ToolError(f"{response.url} is {kind or 'binary'}, not text. Download it with bash if you need it.")
    if kind not in ("text/html", "application/xhtml+xml"):
        return text
    options = ConversionOptions(
        base_url=str(response.url),
        compact_tables=True,
        extract_metadata=False,
        hidden_content="reachable",
        inline_data_media="alt_text_only",
    )
    return (convert(text, options).content or "").strip()


def _output(page: _Page, arguments: FetchArguments) -> Output:
    response, start = page.response, arguments.offset or 0
    url, cut = str(response.url), len(page.body) > MOST_BYTES
    data = {"url": url, "status": response.status_code}
    summary = f"{response.status_code} · {len(page.body) / 1000:,.1f} KB"
    if response.is_success and (image := load_image(io.BytesIO(page.body), url)):
        return Output(f"{url} is the attached image.", summary, images=[image], data=data)
    text = _text(page)
    if not response.is_success:
        failure = f"{url} answered {response.status_code} {response.reason_phrase}.\n{text[:1000]}"
        return Output(failure.strip(), summary, failed=True, data=data)
    if start >= len(text) > 0:
        raise ToolError(f"Offset {start} is past the end. The page has {len(text)} characters.")
    end = start + PAGE_CHARACTERS
    lines = [f"[Redirected to {url}]"] if response.url != _parse(arguments.url) else []
    lines.append(text[start:end] or "[The page has no text. It may need JavaScript.]")
    if end < len(text):
        lines.append(f"[{len(text) - end:,} more characters. Continue with offset {end}.]")
    elif cut:
        lines.append(f"[Only the first {MOST_BYTES // 10**6} MB were downloaded.]")
    return Output("\n".join(lines), summary, data=data | {"truncated": cut or end < len(text)})
