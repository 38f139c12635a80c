"""The ways in which real streams depart from the protocols, each in a small case."""

import pytest

from axtui.messages import Usage
from axtui.providers.base import Reply
from axtui.providers.failures import Failure
from tests.providers.kit import decode, delta, said, sse

DONE = b"[DONE]"


def call(name=None, arguments=None, **more):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])


def item(stage, index, **fields):
    return {"type": f"response.output_item.{stage}", "item": fields} | (
        {} if index is None else {"output_index": index}
    )


COMPLETED = {"type": "response.completed", "response": {}}
AB = [("a", '{"x":1}'), ("b", '{"y":2}')]


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([call("a", '{"x":1}', id="1"), call("b", '{"y":2}', id="2")], id="no index"),
        pytest.param([call("a", '{"x":1}', index=0), call("b", '{"y":2}', index=0)], id="one index and no id"),
        pytest.param(
            [
                call("a", '{"x"', id="0", index=1),
                call("a", ":1}", id="0", index=1),
                call("b", '{"y":2}', id="0", index=2),
            ],
            id="id and name repeated, first index 1",
        ),
        pytest.param(
            [
                call("a", '{"x"', id="1", index=0),
                call("b", None, id="2", index=1),
                call("", ":1}", id="", index=0),
                call(None, '{"y":2}', index=1),
            ],
            id="interleaved, empty name and null arguments",
        ),
        pytest.param([call("a", {"x": 1}, id="1"), call("b", {"y": 2}, id="2")], id="arguments as objects"),
    ],
)
@pytest.mark.parametrize("end", [[delta("tool_calls"), DONE], [delta("stop")], [DONE]])
def test_chat_calls(events, end):
    reply = decode("chat", sse({"choices": []}, *events, *end))
    assert (said(reply), reply.stop) == (AB, "tool_calls")


@pytest.mark.parametrize("size", [1, 3, None])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_framing(size, newline):
    data = (
        b'\xef\xbb\xbfdata:{"choices":[{"delta":{"content":"a\xe2\x80\xa8\xc2\x85"}}]}\n\n: comment\n\nid: 4\n'
        b' data: {"choices":\ndata: [{"delta":{"content":"\\ud83d"}}]}\n\ndata:\n\n'
        b'data: {"choices":[{"delta":{"content":"\\ude00"},"finish_reason":"stop"}]}\n\ndata: [DONE]'
    )
    assert said(decode("chat", data.replace(b"\n", newline), size)) == [("Text", "a\u2028\x85😀")]


def test_tokens_of_one_read_are_written_together():
    writes = []
    data = sse(*[delta(reasoning="t")] * 50, *[delta(content="a")] * 50, delta("stop"))
    decode("chat", data, reply=Reply(lambda block, text: writes.append(text)))
    assert writes == ["t" * 50, "a" * 50]


def test_chat_content_may_be_a_list_or_a_refusal():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    reply = decode("chat", sse(delta(content=[thinking, {"type": "text", "text": "no"}]), delta("stop", refusal="!")))
    assert (said(reply), reply.stop) == ([("Reasoning", "hm"), ("Text", "no!")], "refusal")


@pytest.mark.parametrize(
    ("event", "usage"),
    [
        ({"x_groq": {"usage": {"prompt_tokens": 9, "completion_tokens": 2}}}, Usage(9, 2)),
        ({"usage": {"prompt_tokens": 9, "prompt_cache_hit_tokens": 4}}, Usage(5, cache_read=4)),
        ({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 20}}, Usage(9, 11)),
        (
            {"usage": {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3}}},
            Usage(2, cache_read=4, cache_write=3),
        ),
    ],
)
def test_chat_usage(event, usage):
    assert decode("chat", sse(delta("stop", content="a") | event)).usage == usage


@pytest.mark.parametrize(
    ("protocol", "data", "words"),
    [
        ("chat", sse(delta("stop", content="a"), {"error": {"message": "late"}}, DONE), "late"),
        ("chat", b"event: error\n" + sse({"error": {"message": "bad call"}}), "bad call"),
        ("chat", b'error: {"message": "full"}\n\n', "full"),
        ("chat", sse(delta("error"), DONE), "gave up"),
        ("chat", sse(delta(content="a"), delta(content="")), "ended before"),
        ("chat", sse(call("a", '{"x"', id="1"), DONE), "ended before"),
        ("chat", sse(delta(content="a"), b"{nonsense}", delta("stop")), "damaged"),
        ("chat", sse({"choices": [3]}), "wrong shape"),
        ("chat", sse(delta(content=3)), "wrong shape"),
        ("chat", b'{\n"error": {"message": "no model loaded"}}', "no model loaded"),
        ("chat", b"<html>Welcome</html>", "not an event stream"),
        ("responses", sse({"type": "error", "code": "x", "message": "flat"}), "flat"),
        ("responses", sse({"type": "error", "error": {"message": "nested"}}), "nested"),
        ("responses", sse({"type": "response.failed", "response": {"error": {"message": "failed"}}}), "failed"),
        ("responses", sse({"type": "response.output_text.delta", "delta": "a"}, DONE), "ended before"),
        ("anthropic", sse({"type": "error", "error": {"message": "Overloaded"}}), "Overloaded"),
        ("anthropic", sse({"type": "ping"}, {"type": "message_stop"}), "ended before"),
    ],
)
def test_a_failed_or_broken_stream_is_never_an_answer(protocol, data, words):
    reply = Reply()
    with pytest.raises(Failure, match=words):
        decode(protocol, data, reply=reply)
    assert reply.stop is None
    assert not any(block.finished for block in reply.blocks if block.kind == "tool_call")


def test_responses_items_may_overlap_and_come_without_deltas():
    reply = decode(
        "responses",
        sse(
            item("added", 0, type="reasoning", encrypted_content="par"),
            item("added", 1, type="function_call", name="a"),
            item("added", 2, type="web_search_call"),
            item("done", 1, type="function_call", name="a", arguments='{"x":1}'),
            {"type": "response.reasoning_text.delta", "output_index": 0, "delta": "hm"},
            item("done", 0, type="reasoning", encrypted_content="partial no more"),
            COMPLETED,
            DONE,
        ),
    )
    assert said(reply) == [("Reasoning", "hm"), AB[0]]
    assert reply.parts()[0].replay["item"]["encrypted_content"] == "partial no more"


@pytest.mark.parametrize(
    ("index", "parts", "stop"), [(0, [("a", '{"x')], "tool_calls"), (None, [], "length")], ids=["OpenAI", "llama.cpp"]
)
def test_a_completed_response_with_half_a_call(index, parts, stop):
    done = item("done", index, type="function_call", call_id="c", name="a", arguments='{"x', status="completed")
    reply = decode("responses", sse(done, COMPLETED))
    assert (said(reply), reply.stop) == (parts, stop)


def test_anthropic_blocks_that_arrive_whole_empty_or_unknown():
    blocks = [
        {"type": "compaction"},
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "tool_use", "name": "a", "input": {"x": 1}},
        {"type": "tool_use", "name": "b", "input": {}},
    ]
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 7}}}]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": {"partial_json": ""}})
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 3}})
    reply = decode("anthropic", sse(*events))
    assert said(reply) == [("Reasoning", ""), AB[0], ("b", "{}")]
    assert reply.parts()[0].replay == {"redacted": "sealed"}
    assert reply.usage == Usage(5, 3, cache_read=7)
