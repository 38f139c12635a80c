"""Request size and CPU time with 200 MCP tools a server: python -m benchmarks.mcp_discovery [SERVERS]"""

import asyncio
import os
import sys
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

from axtui.features.assembly import open_runtime
from tests.support.mcp_server import Toolbox, catalogue, serving
from tests.support.model_server import Call, ModelServer, Say
from tests.support.sessions import Driver

TURNS = 20
SEARCHES = ["delete invoice", "issue", "customer", "order", "branch", "release", "alert"]


async def measure(label, run, *steps):
    await run.ask("Hello", *steps)
    request, began = run.server.requests[-1], time.thread_time()
    for _ in range(TURNS):
        await run.ask("Hello")
    tools = sum(name.startswith("mcp__") for name in request.tools)
    cpu = (time.thread_time() - began) / TURNS * 1000
    print(f"{label:<32}{tools:>6,} MCP tools{request.size:>12,} bytes{cpu:>7.1f} ms of CPU a turn")


async def main(folder, copies):
    os.environ["HOME"] = str(folder)
    async with serving(Toolbox(*catalogue())) as url:
        servers = {f"work{copy or ''}": {"url": url} for copy in range(copies)}
        for label, mcp, discovery, queries in [
            ("No server", {}, False, []),
            ("Without discovery", servers, False, []),
            ("Discovery, before a search", servers, True, []),
            ("Discovery, after one search", servers, True, SEARCHES[:1]),
            ("Discovery, after seven searches", servers, True, SEARCHES),
        ]:
            with ModelServer() as model:
                flags = {"base_url": model.url, "model": "m", "mcp": mcp}
                flags["experimental"] = {"mcp_tool_discovery": discovery}
                async with aclosing(open_runtime(folder, flags, data_folder=folder / "data")) as runtime:
                    searches = [Say(Call("tool_search", query=query)) for query in queries]
                    await measure(label, Driver(runtime.new_session(), model), *searches)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name), int(sys.argv[1]) if sys.argv[1:] else 1))
