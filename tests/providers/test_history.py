"""What is sent for a history. The mock fails any test whose request a real service would refuse."""

import itertools
import json
import random

import msgspec
import pytest

from axtui.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult
from axtui.providers.base import Reply, ToolSpec
from axtui.providers.history import History
from tests.providers.kit import PICTURE, TOOLS, ask, cut, every_protocol, result, step, user
from tests.support.model_server import Call, Fail, Hold, Say, Think

MORE_TOOLS = [*TOOLS, ToolSpec("late", "Arrived late.", {"type": "object"})]


def thought(text):
    return Say(Think(text), Call("bash", command="ls"))


def stored(history):
    return msgspec.json.decode(msgspec.json.encode(history), type=list[Message])


@every_protocol
async def test_an_untidy_history_is_sent_tidy(server, connect, protocol):
    first, second, gone = ToolCall("bash", "{not json"), ToolCall("bash", "[1]"), ToolCall("bash", "{}")
    await ask(
        connect(protocol),
        Message("note", [Text("for the screen")]),
        user("summary"),
        result(gone, "orphan"),
        user("!ls", ToolResult("x", "bash", "ok", "for the screen"), Text("output", synthetic=True), " "),
        Message("assistant", []),
        Message("assistant", [Text(" \n")]),
        Message("assistant", [Reasoning("only thought")]),
        user("again \udcff"),
        Message("assistant", [Text("cut off")], stop="length"),
        Message("assistant", [Reasoning("half", finished=False), first, second]),
        result(second, "", status="error"),
        user("correction"),
        Message("assistant", [Text("last word")]),
        tail="reminder",
    )
    request = server.requests[0]
    assert request.turns == [
        ("user", "summary"),
        ("user", "Result of an earlier bash call:\norphan"),
        ("user", "!ls"),
        ("user", "output"),
        ("user", "again ?"),
        ("assistant", "cut off"),
        ("user", "Continue."),
        ("assistant", ""),
        ("tool", "No result was recorded for this call."),
        ("tool", "(no output)"),
        ("user", "correction"),
        ("assistant", "last word"),
        ("user", "Continue."),
        ("user", "reminder"),
    ]
    assert b"{not json" in request.raw
    assert not any(word in request.raw for word in (b"screen", b"thought", b"half"))


@every_protocol
async def test_images_go_in_user_messages_and_tool_results(server, connect, protocol):
    call = ToolCall("bash", "{}")
    history = [user("look", PICTURE), Message("assistant", [call]), result(call, images=[PICTURE]), user("and?")]
    await ask(connect(protocol), *history)
    await ask(connect(protocol, images=False), *history)
    seeing, blind = (request.raw.decode() for request in server.requests)
    picture = {
        "chat": '{"type":"image_url","image_url":{"url":"data:image/png;base64,UElDVFVSRQ=="}}',
        "responses": '{"type":"input_image","image_url":"data:image/png;base64,UElDVFVSRQ==","detail":"auto"}',
        "anthropic": '{"type":"image","source":{"type":"base64","media_type":"image/png","data":"UElDVFVSRQ=="}}',
    }[protocol]
    assert seeing.count(picture[:-1]) == 2
    assert (blind.count(PICTURE.base64), blind.count("image was left out")) == (0, 2)


@every_protocol
async def test_a_refused_image_neither_blocks_the_session_nor_later_images(server, connect, protocol):
    server.script(Fail(400, "image exceeds 5 MB maximum"))
    provider, history, reasons = connect(protocol), [user("look", PICTURE)], []
    await step(provider, history, reply=Reply(on_retry=lambda reason, _: reasons.append(reason)))
    await ask(provider, *history, user(Image("image/png", "U01BTEw=")))
    assert reasons == ["HTTP 400: image exceeds 5 MB maximum"]
    assert (PICTURE.base64.encode() in server.requests[2].raw, b"U01BTEw=" in server.requests[2].raw) == (False, True)


@every_protocol
async def test_reasoning_returns_to_its_own_model_alone_also_after_a_restart(server, connect, protocol):
    server.script(thought("secret plan"))
    history = [user("go")]
    await step(connect(protocol), history)
    await ask(connect(protocol), *stored(history))
    await ask(connect(protocol, "other"), *stored(history))
    assert [b"secret plan" in request.raw for request in server.requests] == [False, True, False]


@every_protocol
async def test_reasoning_without_a_finished_successor_is_not_replayed(server, connect, protocol):
    server.script(
        Say(Think("half done", hold=Hold())), Say(Think("whole"), Call("bash", command="x" * 40, hold=Hold()))
    )
    provider, history = connect(protocol), [user("go")]
    await cut(provider, history, "half")
    await cut(provider, history, "xx")
    await ask(provider, *history, user("stop"))
    assert server.requests[2].turns == [("user", "go"), ("user", "stop")]
    assert b"half" not in server.requests[2].raw
    assert b"whole" not in server.requests[2].raw


@pytest.mark.parametrize("change", ["system", "tools", "compaction", "pruning", "tail"])
@pytest.mark.parametrize(("model", "bound"), [("claude-opus-5-5", True), ("claude-sonnet-4-5", False)])
async def test_thinking_bound_to_a_changed_prefix_is_left_out_for_good(server, connect, change, model, bound):
    server.script(Say("hello"), thought("old thought"), thought("new thought"))
    provider, history = connect("anthropic", model), [user("hi")]
    await step(provider, history)
    history.append(user("go"))
    await step(provider, history, tail="reminder" if change == "tail" else "")
    now = {"system": {"system": "Be thorough."}, "tools": {"tools": MORE_TOOLS}}.get(change, {})
    if change == "compaction":
        history[:2] = [user("summary")]
    if change == "pruning":
        history[1] = msgspec.structs.replace(history[1], parts=[Text("pruned")])
    await step(provider, history, **now)
    await ask(provider, *history, **now)
    await ask(connect("anthropic", model), *stored(history), **now)
    running, restarted = server.requests[-2:]
    assert running.raw == restarted.raw
    assert (b"old thought" in running.raw, b"new thought" in running.raw) == (not bound, True)


@every_protocol
async def test_each_request_begins_with_the_bytes_of_the_last(server, connect, protocol):
    server.script(*[thought("hm")] * 4)
    provider, history = connect(protocol), [user("go")]
    for effort in (None, "high", None, "low"):
        await step(provider, history, effort=effort)
    mark = b',"cache_control":{"type":"ephemeral"}'
    bodies = [request.raw.replace(mark, b"") for request in server.requests]
    for before, after in itertools.pairwise(bodies):
        assert after.startswith(before.partition(b'],"stream":true')[0] + b",")


async def test_cache_breakpoints_mark_the_system_and_the_last_two_exchanges_but_not_the_tail(server, connect):
    server.script(thought("a"), thought("b"))
    provider, history = connect("anthropic"), [user("go")]
    for _ in range(3):
        await step(provider, history, tail="reminder")
    body = server.requests[-1].body
    marks = [["cache_control" in block for block in message["content"]] for message in body["messages"]]
    assert marks == [[False], [False], [True], [False], [True, False]]
    assert "cache_control" in body["system"][0]


def test_a_step_encodes_only_what_is_new_and_the_cache_forgets_what_left():
    encoded = []
    history = History(lambda exchange, before: encoded.append(exchange) or b"x")
    messages = [user("go")]
    history.update("seed", messages)
    for count in range(2, 200):
        call = ToolCall("bash", "{}")
        messages += [Message("assistant", [call]), result(call)]
        history.update("seed", messages)
        assert len(encoded) == count
    history.update("seed", [user("summary"), *messages[-2:]])
    assert len(history.encoded) == 2


@pytest.mark.parametrize("seed", range(20))
def test_the_cache_agrees_with_a_fresh_encoding_after_any_edit(seed):
    def encode(exchange, before):
        texts = [[part.text for part in parts] for parts in (exchange.said, *exchange.inputs)]
        return json.dumps([before, texts]).encode()

    chance, cached, messages = random.Random(seed), History(encode), []
    for number in range(100):
        new = Message(chance.choice(["user", "assistant", "note"]), [Text(chance.choice([str(number)] * 3 + [""]))])
        start = len(messages) if chance.random() < 0.7 else chance.randint(0, len(messages))
        messages[start : start + chance.choice([0, 1, 99])] = [new] * chance.randint(0, 1)
        fresh = History(encode)
        for history in (cached, fresh):
            history.update("seed", messages)
        assert cached.pieces == fresh.pieces


@pytest.mark.parametrize("seed", range(6))
async def test_any_run_of_cuts_crashes_compactions_and_model_changes_is_accepted(server, connect, seed):
    chance, history, tools = random.Random(seed), [user("go")], TOOLS
    choices = [{"protocol": protocol} for protocol in ("chat", "responses", "anthropic")] * 2
    choices += [{"preset": name, "model": name} for name in ("deepseek", "gemini", "groq", "mistral")]
    for turn in range(30):
        if turn % 5 == 0:
            choice = chance.choice(choices)
            provider, history = connect(**choice), stored(history)
            server.service = choice.get("preset")
        event = chance.choice(["step", "step", "cut", "crash", "compact", "tools"])
        if event == "cut":
            server.script(Say(Think("hm"), "partial", Hold()))
            await cut(provider, history, "partial")
        else:
            server.script(Say(Think("hm"), chance.choice(["", "\n", "so"]), Call("bash"), Think("hm"), Call("bash")))
            await step(provider, history, tools=tools)
        if event == "crash":
            history.pop()
        if event == "compact":
            history[: chance.randrange(len(history))] = [user("summary")]
        if event == "tools":
            tools = chance.choice([TOOLS, MORE_TOOLS])
        if event != "step":
            history.append(user(f"after {event}"))
    assert (len(server.requests), server.violations) == (30, [])
