"""Sessions that use MCP servers."""

import contextlib
import json

import pytest

from axtui.events import Notice
from axtui.features.mcp.feature import Mcp
from tests.support.mcp_server import serving
from tests.support.model_server import Call, Say


@pytest.fixture
async def serve():
    """Offers a `Toolbox` over HTTP, and returns its entry for the settings."""
    async with contextlib.AsyncExitStack() as stack:

        async def serve(toolbox, **settings):
            return {"url": await stack.enter_async_context(serving(toolbox)), **settings}

        yield serve


def servers(run):
    return run.session.feature(Mcp).offer.pool.connections


async def reaches(run, name, state):
    await run.until(lambda: name in servers(run) and servers(run)[name].state == state)
    return servers(run)[name]


async def call(run, name, /, **arguments):
    await run.ask("work", Say(Call(name, **arguments)))
    return run.results[-1]


def offered(request):
    return [name for name in request.tools if name.startswith("mcp__") or name == "tool_search"]


def warnings(run):
    return [notice.text for notice in run.seen(Notice) if notice.level == "warning"]


def share(project, **servers):
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
