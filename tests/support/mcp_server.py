"""A small real MCP server, written with the SDK. Run as a file it speaks stdio; `serving` offers it over HTTP."""

import asyncio
import contextlib
import os
import socket
import sys

from mcp import types
from mcp.server import Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

PAGE = 64


def tool(name, description="", **schema):
    return types.Tool(name=name, description=description or name, input_schema={"type": "object", **schema})


def text(words):
    return types.TextContent(type="text", text=words)


def catalogue():
    """200 tools of the usual size: two sentences, and four described parameters."""
    verbs = "create get list update delete search archive export assign comment"
    nouns = "issue invoice customer order branch release alert page channel user team file event report ticket"
    nouns += " contract meeting dashboard pipeline secret"
    parameters = {
        "id": {"type": "string", "description": "The identifier, as the service gave it in an earlier result."},
        "workspace": {"type": "string", "description": "The workspace to act in. The default is the current one."},
        "fields": {"type": "array", "items": {"type": "string"}, "description": "Which fields to return."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "The most entries to return."},
    }
    about = "{} one {} in the connected workspace. Returns the record as JSON, with its identifier and its last change."
    return [
        tool(f"{verb}_{noun}", about.format(verb.title(), noun), properties=parameters, required=["id"])
        for noun in nouns.split()
        for verb in verbs.split()
    ]


class Toolbox:
    """A tool answers with its name and arguments, unless `results` has its result. `hang` never answers."""

    def __init__(self, *tools, instructions=None):
        self.tools = [tool(each) if isinstance(each, str) else each for each in tools]
        self.results, self.calls, self.headers = {}, [], []
        self.listings = 0
        self.may_list, self.hanging, self.cancelled = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.may_list.set()
        self.refuses_with = None
        self._bus = InMemorySubscriptionBus()
        self.server = Server(
            "toolbox",
            instructions=instructions,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus),
        )

    async def change_to(self, *names):
        self.tools = [tool(name) for name in names]
        await self._bus.publish(ToolsListChanged())

    async def _list(self, context, parameters):
        await self.may_list.wait()
        start = int((parameters and parameters.cursor) or 0)
        self.listings += not start
        more = str(start + PAGE) if start + PAGE < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start : start + PAGE], next_cursor=more)

    async def _call(self, context, call):
        self.calls.append((call.name, call.arguments))
        if call.name == "hang":
            self.hanging.set()
            try:
                await asyncio.Future()
            finally:
                self.cancelled.set()
        if call.name == "die":
            print("out of cheese", file=sys.stderr, flush=True)
            os._exit(1)
        if call.name == "about":
            facts = [
                os.getpid(),
                os.getcwd(),
                sys.argv[1:],
                *(os.environ.get(name) for name in call.arguments["names"]),
            ]
            return types.CallToolResult(content=[], structured_content={"facts": facts})
        return self.results.get(call.name) or types.CallToolResult(content=[text(f"{call.name} {call.arguments}")])


@contextlib.asynccontextmanager
async def serving(toolbox):
    """Yields the URL. The server runs on the caller's loop, and so costs no process."""
    import uvicorn

    inner = toolbox.server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            toolbox.headers.append(dict(scope["headers"]))
            if toolbox.refuses_with:
                await send({"type": "http.response.start", "status": toolbox.refuses_with})
                return await send({"type": "http.response.body"})
        return await inner(scope, receive, send)

    config = uvicorn.Config(app, log_config=None, ws="none")
    config.load()
    http = uvicorn.Server(config)
    http.lifespan = config.lifespan_class(config)
    listener = socket.create_server(("127.0.0.1", 0))
    await http.startup([listener])
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    finally:
        http.servers[0].close()
        for connection in list(http.server_state.connections):
            connection.transport.abort()
        await http.lifespan.shutdown()


async def _over_stdio():
    from mcp.server.stdio import stdio_server

    server = Toolbox("about", "die").server
    print("a banner, which is not JSON", flush=True)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(_over_stdio())
