"""A runtime that listens on a real socket, for tests of the HTTP API and the SDK."""

import asyncio
from contextlib import asynccontextmanager

import httpx

from axtui.providers.direct import DirectTransport
from axtui.server.listeners import token_at
from axtui.server.serving import serving


@asynccontextmanager
async def listening(run):
    """Yields an httpx client with the token, for a driver's runtime."""
    runtime = run.session.runtime
    async with serving(runtime, 0) as url:
        headers = {"authorization": f"Bearer {token_at(runtime.database.folder, url)}"}
        async with httpx.AsyncClient(
            base_url=url, headers=headers, transport=DirectTransport(None), timeout=20
        ) as http:
            yield http


async def until_event(events, kind, condition=lambda event: True):
    async with asyncio.timeout(20):
        async for each in events:
            if isinstance(each.event, kind) and condition(each.event):
                return each
    raise AssertionError(f"the stream ended without {kind.__name__}")
