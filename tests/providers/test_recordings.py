"""Replays public recordings of real streams, where a checkout has them beside it."""

import json
import re
from pathlib import Path

import pytest

from axtui.providers.base import Reply
from axtui.providers.failures import Failure
from tests.providers.kit import decode, said

FOLDER = Path(__file__).parents[2].parent / "shared" / "streams"
PROTOCOLS = {"openai-chat": "chat", "openai-responses": "responses", "anthropic": "anthropic"}
WEATHER = [("weather", {"location": "San Francisco"})]
VERSION = [("llm_version", {})]
FORECAST = {"elements": [{"location": "San Francisco", "temperature": 58, "condition": "sunny"}]}

# The calls, or words of the error; then uncached input, cached input and output tokens.
EXPECTED = {
    "openai-chat/azure-empty-first-chunk": ([], (15, 0, 78)),
    "openai-chat/deepseek-reasoning-tool-call": (WEATHER, (19, 320, 83)),
    "openai-chat/deepseek-reasoning": ([], (6, 0, 212)),
    "openai-chat/gateway-tool-index-starts-at-1": ([("read_file", {"path": "a.txt"})], None),
    "openai-chat/groq-error-tool-use-failed": ("Tool call validation failed", None),
    "openai-chat/groq-reasoning-tool-call": ([("get_something_by_name", {"name": "example"})], (304, 0, 49)),
    "openai-chat/groq-tool-call": ([("weather", {})], (210, 0, 15)),
    "openai-chat/mistral-thinking-list-content": ([], (10, 0, 232)),
    "openai-chat/mistral-tool-call-empty-name-delta": (
        [("webSearchTool", {"query": "current Berlin weather"})],
        (43, 128, 14),
    ),
    "openai-chat/mistral-tool-call-no-index": (WEATHER, (124, 0, 22)),
    "openai-chat/openai-parallel-tool-calls": ([("get_country", {}), ("get_product_name", {})], (364, 0, 40)),
    "openai-chat/openai-text": ([], (78, 0, 9)),
    "openai-chat/openai-tool-call": ([("get_capital", {"country": "UK"})], (53, 0, 15)),
    "openai-chat/openrouter-error-after-finish": ("Token limit reached", (43, 0, 10)),
    "openai-chat/openrouter-reasoning-encrypted": ([], (9, 0, 104)),
    "openai-chat/openrouter-reasoning-signed": ([], (43, 0, 36)),
    "openai-chat/openrouter-tool-no-arguments-key": (VERSION, (56, 0, 12)),
    "openai-chat/openrouter-tool-null-arguments": (VERSION, (57, 0, 17)),
    "openai-chat/openrouter-tool-repeated-name-no-finish": (VERSION, (57, 0, 17)),
    "openai-chat/vllm-text": ([], (46, 0, 14)),
    "openai-responses/deepseek-reasoning-tool-call": ([("get_temperature", {"city": "Tokyo"})], (110, 256, 59)),
    "openai-responses/lmstudio-tool-call": (WEATHER, (180, 2, 61)),
    "openai-responses/openai-error-quota": ("exceeded your current quota", None),
    "openai-responses/openai-phase-commentary-tool-call": ([("get_capital", {"country": "PotatoLand"})], (63, 0, 69)),
    "openai-responses/openai-reasoning-summary-tool-call": (
        [("calculator", {"a": 12, "b": 7, "op": "add"})],
        (134, 0, 28),
    ),
    "openai-responses/openai-reasoning-tool-call": ([("final_result", {"result": 6666})], (53, 0, 469)),
    "openai-responses/openai-text": ([], (278, 0, 9)),
    "openai-responses/openai-tool-call": ([("get_capital", {"country": "France"})], (255, 0, 16)),
    "openai-responses/openrouter-raw-reasoning": ([], (78, 0, 37)),
    "anthropic/adaptive-thinking": ([], (34, 0, 44)),
    "anthropic/parallel-tool-calls": ([("pelican_name_generator", {})] * 2, (542, 0, 62)),
    "anthropic/redacted-thinking": ([], (92, 0, 189)),
    "anthropic/refusal": ([], (18, 0, 5)),
    "anthropic/server-compaction-cache-usage": ([], (181, 0, 8)),
    "anthropic/text-then-tool-json-deltas": ([("json", FORECAST)], (849, 0, 47)),
    "anthropic/text": ([], (17, 0, 10)),
    "anthropic/thinking-tool-call": ([("fixed_version", {})], (598, 0, 92)),
    "anthropic/thinking": ([], (43, 0, 282)),
    "anthropic/tool-no-arguments": ([("updateIssueList", {})], (565, 0, 48)),
}

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recordings are not beside this checkout")


def prose(data):
    """The answer's text, read without the decoders."""
    text = ""
    for event in map(json.loads, re.findall(rb"data: (\{.*)", data)):
        if event.get("type") == "response.output_text.delta":
            text += event["delta"]
        elif event.get("type") == "content_block_delta":
            text += event["delta"].get("text", "")
        for choice in event.get("choices", ()):
            content = choice["delta"].get("content") or ""
            text += content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return text


@pytest.mark.parametrize("name", EXPECTED)
def test_a_recording_reads_the_same_however_it_is_chunked(name):
    data = (FOLDER / f"{name}.sse").read_bytes()
    protocol, (outcome, tokens) = PROTOCOLS[name.split("/")[0]], EXPECTED[name]
    text, readings = prose(data), []
    for size in (None, 1, 7, 1000):
        reply = Reply()
        if isinstance(outcome, str):
            with pytest.raises(Failure, match=outcome):
                decode(protocol, data, size, reply)
            assert reply.stop is None
        else:
            calls = [pair for pair in said(decode(protocol, data, size, reply)) if pair[0] not in ("Text", "Reasoning")]
            assert [(tool, json.loads(arguments)) for tool, arguments in calls] == outcome
            assert reply.stop == ("refusal" if "refusal" in name else "tool_calls" if calls else "stop")
        assert "".join(words for kind, words in said(reply) if kind == "Text") == text
        assert (reply.usage and (reply.usage.input, reply.usage.cache_read, reply.usage.output)) == tokens
        readings.append((said(reply), [part.replay for part in reply.parts()]))
    assert all(reading == readings[0] for reading in readings)
    if re.search("reasoning|thinking", name):
        assert any(block.kind == "reasoning" and block.finished and block.replay for block in reply.blocks)
