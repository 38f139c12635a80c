"""`tool_search`: the model finds MCP tools when it needs them, and only those are sent with a request."""

import asyncio
import re
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Annotated, Any

import msgspec

from axtui.features.mcp.tool import McpTool
from axtui.permissions.access import Access, UseTool
from axtui.store.records import Records
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted

MOST_RESULTS = 5
MOST_SELECTED = 32
LARGEST_SCHEMA = 4000
"""Bytes. A larger one is left out of a result."""
EXCERPT_CHARACTERS = 500
# Where words end without a space: in camelCase, and after each Chinese or Japanese character.
_UNSPACED = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[\u3040-\u9fff])|(?=[\u3040-\u9fff])")


class Selection:
    """The tools that a session's searches found. When it is full, the one longest neither found nor called leaves."""

    def __init__(self, records: Records[list[str]]) -> None:
        self._records = records
        self.names = records.get("tools") or []

    def add(self, names: Sequence[str]) -> None:
        newest_first = list(dict.fromkeys([*names, *self.names]))[:MOST_SELECTED]
        if newest_first != self.names:
            self._records.put("tools", newest_first)
            self.names = newest_first


class SearchArguments(Arguments):
    query: Annotated[str, msgspec.Meta(max_length=1000, description="Keywords for what you want to do, or tool names")]


class ToolSearch(Tool[SearchArguments]):
    name = "tool_search"
    arguments = SearchArguments
    read_only = True

    def __init__(self, admitted: Mapping[str, McpTool], selection: Selection) -> None:
        self._admitted = admitted
        self._selection = selection
        counts = Counter(tool.connection.name for tool in admitted.values())
        servers = ", ".join(f"{name} ({counted(count, 'tool')})" for name, count in counts.items())
        self.description = (
            f"Search the tools of the user's MCP servers: {servers or 'none is connected'}. "
            f"Returns up to {MOST_RESULTS}, which you can call from your next step on. It runs none of them."
        )

    def accesses(self, arguments: SearchArguments, context: Context) -> Sequence[Access]:
        return [UseTool(asks=False, changes=False)]

    async def run(self, arguments: SearchArguments, context: Context) -> Output:
        found = await asyncio.to_thread(search, self._admitted, arguments.query)
        self._selection.add([tool.name for tool in found])
        note = "You can call these from your next step on." if found else "Nothing matches. Try other words."
        text = msgspec.json.encode({"tools": [_listing(tool) for tool in found], "note": note}).decode()
        return Output(text, counted(len(found), "tool"), data={"tools": [tool.name for tool in found]})


def _listing(tool: McpTool) -> dict[str, Any]:
    listing = {"name": tool.name, "description": tool.description[:EXCERPT_CHARACTERS]}
    if len(msgspec.json.encode(tool.parameters)) > LARGEST_SCHEMA:
        return {**listing, "schemaOmitted": "It is large, and comes with the tool itself."}
    return {**listing, "parameters": tool.parameters}


def search(tools: Mapping[str, McpTool], query: str) -> list[McpTool]:
    """The tools that the query names exactly, or else the best by BM25, in which a word of the name counts most."""
    if named := [tools[word] for word in dict.fromkeys(re.findall(r"[\w-]+", query)) if word in tools]:
        return named[:MOST_RESULTS]
    words = re.findall(r"[^\W_]+", _spaced(query))
    if not words:
        raise ToolError("Give keywords for what you want to do.")
    rows = (
        (
            tool.name,
            *map(_spaced, (tool.name.removeprefix("mcp__"), tool.description, " ".join(tool.parameters["properties"]))),
        )
        for tool in tools.values()
    )
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE tools USING fts5(id UNINDEXED, name, about, parameters, tokenize=porter)")
        index.executemany("INSERT INTO tools VALUES (?, ?, ?, ?)", rows)
        best = index.execute(
            "SELECT id FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 0, 5, 1, 0.5) LIMIT ?",
            (" OR ".join(f'"{word}"{"*" if len(word) > 3 else ""}' for word in words), MOST_RESULTS),
        )
        return [tools[name] for (name,) in best]


def _spaced(text: str) -> str:
    return _UNSPACED.sub(" ", text)
