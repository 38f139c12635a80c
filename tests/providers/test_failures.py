"""Retries, overflow, and errors that say what to change."""

import asyncio
import socket
import time
from email.utils import formatdate

import pytest

from axtui.providers.base import ContextOverflow, ProviderError, Reply
from tests.providers.kit import ask, every_protocol, said, sse, user
from tests.support.model_server import Drop, Fail, Raw, Say


def watched():
    retries = []
    return Reply(on_retry=lambda reason, seconds: retries.append((reason, seconds))), retries


@every_protocol
async def test_passing_failures_are_retried_with_growing_waits(server, connect, protocol):
    overloaded = Raw(sse({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}))
    server.script(Drop(), Fail(529, "busy"), overloaded, Fail(400, headers={"x-should-retry": "true"}), Say("at last"))
    reply, retries = watched()
    await ask(connect(protocol, retry_delay=0.001), reply=reply)
    reasons, waits = zip(*retries, strict=True)
    assert said(reply) == [("Text", "at last")]
    assert reasons[:3] == ("the connection was lost", "HTTP 529: busy", "Overloaded")
    assert 0 < waits[0] < waits[1] < waits[2] < waits[3]


async def test_retries_run_out(server, connect):
    server.script(*[Fail(429, "slow down")] * 9)
    with pytest.raises(ProviderError, match=r"slow down.*Try again later"):
        await ask(connect(retries=2))
    assert len(server.requests) == 3


@pytest.mark.parametrize("name", ["seconds", "milliseconds", "date"])
async def test_retry_after_is_obeyed_and_the_wait_can_be_cancelled(server, connect, name):
    headers = {
        "seconds": {"retry-after": "120"},
        "milliseconds": {"retry-after-ms": "120000", "retry-after": "1"},
        "date": {"retry-after": formatdate(time.time() + 120, usegmt=True)},
    }
    server.script(Fail(429, headers=headers[name]))
    wait = asyncio.get_running_loop().create_future()
    task = asyncio.create_task(ask(connect(), reply=Reply(on_retry=lambda _, seconds: wait.set_result(seconds))))
    assert 100 < await wait <= 120
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Fail(429, {"error": {"code": "insufficient_quota", "message": "none left"}}), "Add credit"),
        (Fail(429, headers={"anthropic-organization-id": "o"}), "HTTP 429"),
        (Fail(429, headers={"retry-after": "7200"}), "wait 7200 s"),
        (Fail(503, headers={"x-should-retry": "false"}), "HTTP 503"),
        (Fail(401, "Missing key"), "wants a key. Set AXTUI_API_KEY"),
        (Fail(404, "The model `m` does not exist"), 'no model "m".*--model'),
        (Fail(404, {"error": "model 'm' not found"}), "--model"),
        (Fail(404, b"<html><title>404 Not Found</title>..."), r"\(HTTP 404: 404 Not Found\). Check --base-url"),
        (Fail(308, headers={"location": "/v2?key=x"}), r"moved to /v2\). Check --base-url"),
        (Raw(b"<html>Welcome</html>"), "not answer like a model server.*--base-url"),
        (
            Fail(400, "Function tools with reasoning_effort are not supported. Use /v1/responses"),
            "--protocol responses",
        ),
        (Fail(400, "Unsupported value for reasoning_effort"), "/effort"),
        (Fail(400, "odd \x1b[2J\nwords"), r"odd \[2J words"),
    ],
)
async def test_a_lasting_failure_is_explained_at_once(server, connect, failure, advice):
    server.script(failure)
    with pytest.raises(ProviderError, match=advice) as raised:
        await ask(connect())
    assert not isinstance(raised.value, ContextOverflow)
    assert len(server.requests) == 1


@every_protocol
async def test_a_wrong_key_is_named_by_its_source_and_never_shown(server, connect, protocol, monkeypatch):
    server.key = "right"
    monkeypatch.setenv("AXTUI_API_KEY", "sk-wrong-key")
    with pytest.raises(ProviderError, match="Check AXTUI_API_KEY") as raised:
        await ask(connect(protocol))
    assert "sk-wrong" not in str(raised.value)
    assert raised.value.__suppress_context__


async def test_credentials_in_the_url_are_not_shown(server, connect):
    with pytest.raises(ProviderError, match="--base-url") as raised:
        await ask(connect(url=server.url.replace("//", "//me:hunter2@") + "/wrong?key=hunter2"))
    assert "hunter2" not in str(raised.value)


async def test_a_local_server_that_is_not_running_fails_without_retries(connect):
    reply, retries = watched()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ProviderError, match=r"connection refused.*server is running"):
            await ask(connect(url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"), reply=reply)
    assert retries == []


@every_protocol
async def test_overflow(server, connect, protocol):
    server.context_window = 500
    with pytest.raises(ContextOverflow):
        await ask(connect(protocol), user("word " * 1000))


@pytest.mark.parametrize(
    ("how", "answer"),
    [
        ({}, Fail(400, "This model's maximum context length is 8192 tokens")),
        ({}, Fail(400, "Please reduce the length of the messages or completion")),
        ({}, Fail(400, {"object": "error", "message": "40000 tokens, too large for model with 32768 maximum"})),
        ({}, Fail(400, [{"error": {"message": "The input token count (9) exceeds the maximum number"}}])),
        ({}, Fail(500, {"error": {"type": "exceed_context_size_error", "message": "x"}})),
        ({}, Fail(400, {"error": "the prompt is longer than the context length"})),
        ({}, Fail(413, b"")),
        ({}, Raw(sse({"error": {"message": "Context size has been exceeded."}}))),
        ({"preset": "lmstudio"}, Raw()),
        ({"preset": "lmstudio"}, Raw(sse(b"[DONE]"))),
        ({"protocol": "responses"}, Raw(sse({"type": "error", "code": "context_length_exceeded", "message": "x"}))),
        ({"protocol": "anthropic"}, Say("so", stop="model_context_window_exceeded")),
    ],
)
async def test_each_server_has_its_own_words_for_overflow(server, connect, how, answer):
    server.script(answer)
    with pytest.raises(ContextOverflow):
        await ask(connect(**how))
    assert len(server.requests) == 1
