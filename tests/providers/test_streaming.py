"""A stream over real sockets: whole, cut, truncated and stalled."""

import asyncio
import subprocess
import sys

import pytest

from axtui.providers import client, direct, transport
from axtui.providers.base import ProviderError, Reply
from tests.providers.kit import ask, cut, delta, every_protocol, said, sse, user
from tests.support.model_server import Call, Drop, Hold, Raw, Say, Think


@every_protocol
async def test_an_answer_with_reasoning_text_and_calls(server, connect, protocol):
    server.script(
        Say(Think("hm"), "Let ", "me\u2028see", Call("bash", command="ls"), Call("bash", raw="{no"), tokens=70)
    )
    reply = await ask(connect(protocol))
    assert said(reply) == [
        ("Reasoning", "hm"),
        ("Text", "Let me\u2028see"),
        ("bash", '{"command": "ls"}'),
        ("bash", "{no"),
    ]
    assert (reply.stop, reply.usage.input, reply.usage.output) == ("tool_calls", 70, 5)
    request = server.requests[0]
    assert (request.protocol, request.system, request.tools) == (protocol, "Be brief.", ["bash"])


@every_protocol
async def test_cancelling_hangs_up_and_keeps_what_was_whole(server, connect, protocol):
    hold, history = Hold(), [user("go")]
    server.script(Say("So", Call("bash", command="one"), Call("bash", command="two", hold=hold)))
    answer = await cut(connect(protocol), history, '{"command": "one"}')
    assert await asyncio.to_thread(hold.dropped.wait, 10)
    assert answer.text == "So"
    assert "two" not in str(answer.calls)


@every_protocol
async def test_a_lost_connection_is_an_error_and_its_half_call_is_dropped(server, connect, protocol):
    server.script(Say(Call("bash", command="ls"), Call("bash", command="rm -r build", hold=Drop())))
    reply = Reply()
    with pytest.raises(ProviderError, match="broke off"):
        await ask(connect(protocol), reply=reply)
    assert (said(reply), reply.stop, len(server.requests)) == ([("bash", '{"command": "ls"}')], None, 1)


@every_protocol
@pytest.mark.parametrize("arguments", ['{"command": "rm', ""])
async def test_a_call_cut_by_the_output_limit_is_dropped(server, connect, protocol, arguments):
    server.script(Say("So", Call("bash", raw=arguments), stop="length"))
    reply = await ask(connect(protocol))
    assert (said(reply), reply.stop) == ([("Text", "So")], "length")


@every_protocol
async def test_a_stalled_stream_is_an_error(server, connect, protocol):
    server.script(Say("So", Hold()))
    with pytest.raises(ProviderError, match=r"stalled.*stall_timeout"):
        await ask(connect(protocol, stall_timeout=0.2))


async def test_keep_alives_alone_do_not_hold_a_stream_open_for_ever(server, connect, monkeypatch):
    monkeypatch.setattr(client, "KEEP_ALIVE_PATIENCE", 0)
    server.script(Raw(b": ping\n\n", Hold()))
    with pytest.raises(ProviderError, match=r"stalled .only keep-alives"):
        await ask(connect(retries=0))


@pytest.mark.parametrize("end", [[Drop()], [sse(b"[DONE]"), Hold()]], ids=["dropped", "left open"])
async def test_a_whole_answer_stands_whatever_becomes_of_the_connection(server, connect, end):
    server.script(Raw(sse(delta("stop", content="a")), *end))
    assert (await ask(connect())).stop == "stop"


@every_protocol
async def test_steps_share_a_connection(server, connect, protocol):
    provider = connect(protocol)
    for _ in range(3):
        await ask(provider)
    assert len({request.connection for request in server.requests}) == 1


async def test_a_kept_connection_that_the_server_closes_is_replaced_silently(server, connect):
    server.script(Say("one"), Drop(), Say("two"))
    provider = connect(retries=0)
    await ask(provider)
    assert said(await ask(provider)) == [("Text", "two")]


async def test_a_long_stream_is_read_once_a_frame_but_a_backlog_at_once(server, connect, monkeypatch):
    monkeypatch.setattr(transport, "PACE_AFTER", -1)
    hold, rests, writes = Hold(), [], []
    rest = direct._Link.rest

    async def counted(link, seconds):
        rests.append(seconds)
        hold.release()
        await rest(link, seconds)

    monkeypatch.setattr(direct._Link, "rest", counted)
    server.script(Raw(sse(delta(content="a")), hold, sse(*[delta(content="b" * 900)] * 3000, delta("stop"), b"[DONE]")))
    await ask(connect(), reply=Reply(lambda block, text: writes.append(text)))
    assert "".join(writes) == "a" + "b" * 900 * 3000
    assert 1 <= len(rests) < 10 < len(writes) < 300


def test_only_a_request_imports_httpx_and_then_as_little_as_it_can(server):
    program = f"""
import asyncio, ssl, sys
from axtui.config.settings import Settings
from axtui.providers.base import Reply, Request
from axtui.providers.connect import open_provider
provider = open_provider(Settings(model="m", base_url="{server.url}"))
assert "httpx" not in sys.modules
ssl.SSLContext.__new__ = None
async def main():
    await provider.stream(Request("", []), Reply())
    await provider.describe()
asyncio.run(main())
print(sorted({{"anyio", "click", "genai_prices", "httpcore", "pydantic", "rich", "truststore"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"
