"""Small builders for the provider tests."""

import asyncio
import json

import pytest

from axtui.messages import Image, Message, Text, ToolResult
from axtui.providers.anthropic.stream import AnthropicDecoder
from axtui.providers.base import Reply, Request, ToolSpec
from axtui.providers.chat.stream import ChatDecoder
from axtui.providers.responses.stream import ResponsesDecoder

DECODERS = {"chat": ChatDecoder, "responses": ResponsesDecoder, "anthropic": AnthropicDecoder}
every_protocol = pytest.mark.parametrize("protocol", DECODERS)

TOOLS = [ToolSpec("bash", "Run a command.", {"type": "object", "properties": {"command": {"type": "string"}}})]
PICTURE = Image("image/png", "UElDVFVSRQ==")


def user(*parts):
    return Message("user", [Text(part) if isinstance(part, str) else part for part in parts])


def result(call, output="done", **more):
    return Message("tool", [ToolResult(call.call_id, call.name, more.pop("status", "ok"), output, **more)])


async def ask(provider, *messages, reply=None, system="Be brief.", tools=TOOLS, **more):
    reply = reply or Reply()
    await provider.stream(Request(system, messages or [user("hi")], tools, **more), reply)
    return reply


async def step(provider, history, **more):
    """One request, with its answer and a result for each call added to the history."""
    answer = Message("assistant", (await ask(provider, *history, **more)).parts())
    history += [answer, *map(result, answer.calls)]
    return answer


async def cut(provider, history, seen):
    """A request that is cancelled once `seen` has streamed."""
    arrived = asyncio.Event()
    reply = Reply(lambda block, _: arrived.set() if seen in "".join(block.chunks) else None)
    task = asyncio.create_task(ask(provider, *history, reply=reply))
    await arrived.wait()
    task.cancel()
    await asyncio.wait([task])
    history.append(Message("assistant", reply.parts(), stop="cut"))
    return history[-1]


def sse(*events):
    return b"".join(b"data: %s\n\n" % (e if isinstance(e, bytes) else json.dumps(e).encode()) for e in events)


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def decode(protocol, data, size=None, reply=None):
    reply = reply or Reply()
    decoder = DECODERS[protocol](reply, {})
    size = size or len(data) or 1
    for start in range(0, len(data), size):
        decoder.feed(data[start : start + size])
    decoder.close()
    return reply


def said(reply):
    """Each part as (kind or tool name, text)."""
    return [
        (part.name, part.arguments) if hasattr(part, "arguments") else (type(part).__name__, part.text)
        for part in reply.parts()
    ]
