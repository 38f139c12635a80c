"""An MCP server's tool as one of axtui's own: its name, its schema and its result."""

import asyncio
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from axtui.features.mcp.results import as_output
from axtui.permissions.access import Access, UseTool
from axtui.runtime.tasks import settled, spawn
from axtui.tools.base import Context, Output, Tool, ToolError

if TYPE_CHECKING:
    from mcp import types

    from axtui.features.mcp.connection import Connection

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 4000
_COMBINATORS = ("allOf", "anyOf", "oneOf")


class McpTool(Tool[dict[str, Any]]):
    """Never `read_only`, whatever the server says of it: that is only a hint, from outside."""

    def __init__(self, name: str, connection: "Connection", listed: "types.Tool") -> None:
        self.name = name
        self.description = (listed.description or listed.title or listed.name)[:LONGEST_DESCRIPTION]
        self.connection = connection
        self._listed = listed

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """A plain object, because providers refuse the whole request over any other shape at a schema's top."""
        written = self._listed.input_schema
        schema = {key: value for key, value in written.items() if key not in ("$schema", "not", "enum", *_COMBINATORS)}
        branches = [branch for key in _COMBINATORS if isinstance(written.get(key), list) for branch in written[key]]
        properties: dict[str, Any] = {}
        for part in (written, *branches):
            if isinstance(part, dict) and isinstance(part.get("properties"), dict):
                properties |= {name: value for name, value in part["properties"].items() if name not in properties}
        return schema | {"type": "object", "properties": properties}

    def parse(self, raw: str) -> dict[str, Any]:
        """The server checks the arguments against its schema."""
        try:
            return msgspec.json.decode(raw.strip() or "{}", type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            raise ToolError(f"Bad arguments for {self.name}: {error}. It takes a JSON object.") from error

    def accesses(self, arguments: dict[str, Any], context: Context) -> Sequence[Access]:
        return [UseTool(detail=msgspec.json.format(msgspec.json.encode(arguments), indent=0).decode())]

    async def run(self, arguments: dict[str, Any], context: Context) -> Output:
        call = spawn(self.connection.call(self._listed.name, arguments, context.show))
        hurried = spawn(context.hurried.wait())
        try:
            await asyncio.wait([call, hurried], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hurried.cancel()
            call.cancel()
            await settled([call])
        if call.cancelled():
            return Output("Cancelled, because the user did not wait. It may have done a part.", "stopped", failed=True)
        return as_output(call.result(), context.workspace.scratch)


def catalogue(connections: Iterable["Connection"]) -> dict[str, McpTool]:
    """Named `mcp__SERVER__TOOL`. A name that is too long or not unique ends in a hash of the real one."""
    found = {
        (connection.name, tool.name): (connection, tool) for connection in connections for tool in connection.tools
    }
    plain = {key: re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{key[0]}__{key[1]}") for key in found}
    uses = Counter(plain.values())
    tools = {}
    for key, name in plain.items():
        if uses[name] > 1 or len(name) > LONGEST_NAME:
            name = f"{name[: LONGEST_NAME - 9]}_{hashlib.sha256(repr(key).encode()).hexdigest()[:8]}"
        tools[name] = McpTool(name, *found[key])
    return tools
