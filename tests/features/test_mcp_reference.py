"""The protocol makers' own "everything" server: npm install -g @modelcontextprotocol/server-everything"""

import asyncio
import os
import shutil
import socket

import pytest

from axtui.events import CallOutput
from tests.support.mcp_sessions import call, servers

PROGRAM = "mcp-server-everything"
pytestmark = pytest.mark.skipif(not shutil.which(PROGRAM), reason=f"{PROGRAM} is not on the PATH")


@pytest.fixture(params=["stdio", "streamableHttp", "sse"])
async def everything(request):
    if request.param == "stdio":
        yield {"command": PROGRAM}
        return
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    variables = {"PATH": os.environ["PATH"], "PORT": str(port)}
    process = await asyncio.create_subprocess_exec(
        PROGRAM, request.param, env=variables, stdout=asyncio.subprocess.DEVNULL, stderr=asyncio.subprocess.PIPE
    )
    try:
        await process.stderr.readuntil(f"port {port}".encode())
        url = f"http://127.0.0.1:{port}"
        yield {"type": "sse", "url": f"{url}/sse"} if request.param == "sse" else {"url": f"{url}/mcp"}
    finally:
        process.kill()
        await process.communicate()


async def test_text_errors_images_resources_and_progress(everything, start, server):
    run = start(attended=False, mcp={"ref": everything})
    assert (await call(run, "mcp__ref__echo", message="héllo 世界")).output == "Echo: héllo 世界"
    assert "42" in (await call(run, "mcp__ref__get-sum", a=40, b=2)).output
    assert (await call(run, "mcp__ref__get-sum", a="many")).status == "error"
    (image,) = (await call(run, "mcp__ref__get-tiny-image")).images
    assert image.base64.encode() in server.requests[-1].raw
    assert "[Resource " in (await call(run, "mcp__ref__get-resource-links")).output
    assert "[Resource demo://" in (await call(run, "mcp__ref__get-resource-reference")).output
    await call(run, "mcp__ref__trigger-long-running-operation", duration=0.1, steps=2)
    assert run.seen(CallOutput)[0].tail.strip() == "1 of 2"
    assert servers(run)["ref"].state == "connected"
