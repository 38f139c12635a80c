"""The mock is only worth something if it does refuse."""

import httpx
import pytest

from tests.support.model_server import ModelServer

USER = {"role": "user", "content": [{"type": "text", "text": "hi"}]}
CALL = {"id": "c", "function": {"name": "f", "arguments": "{}"}}
TEXT = {"type": "text", "text": "so"}


def assistant(*blocks):
    return {"messages": [USER, {"role": "assistant", "content": blocks}, USER]}


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("chat/completions", {"messages": [USER, {"role": "assistant", "tool_calls": [CALL]}, USER]}, "before the res"),
        ("chat/completions", {"messages": [USER, {"role": "tool", "tool_call_id": "c", "content": "x"}]}, "no call"),
        ("responses", {"input": [{"type": "reasoning", "encrypted_content": "sealed:m"}, USER]}, "following item"),
        ("responses", {"input": [{"role": "assistant", "id": "msg_1_reasoned"}, USER]}, "required reasoning"),
        ("messages", assistant({"type": "text", "text": " "}), "non-whitespace"),
        ("messages", assistant({"type": "thinking", "thinking": "", "signature": "x"}, TEXT), "signature"),
        ("messages", assistant({"type": "tool_use", "id": "c", "input": {}}), "tool_result blocks"),
    ],
)
def test_a_history_that_the_service_refuses_fails_the_test(path, body, words):
    with pytest.raises(AssertionError, match=words), ModelServer() as server:
        body = {"model": "m", "store": False, "max_tokens": 9} | body
        response = httpx.post(f"{server.url}/{path}", json=body, headers={"anthropic-version": "1"}, verify=False)
    assert response.status_code == 400
