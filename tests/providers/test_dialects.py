"""Effort, options, and what particular services want."""

import pytest

from axtui.messages import Message, ToolCall
from axtui.providers.base import ProviderError
from tests.providers.kit import PICTURE, ask, delta, result, said, sse, step, user
from tests.support.model_server import Call, Fail, Raw, Say, Think

ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("how", "effort", "fields"),
    [
        ({}, None, {}),
        ({}, "none", {"reasoning_effort": "none"}),
        ({"model": "gpt-5.6-sol"}, "minimal", {"reasoning_effort": "minimal"}),
        ({"model": "gpt-6-sol"}, "none", {"reasoning_effort": "low"}),
        ({"model": "gpt-6-sol"}, "max", {"reasoning_effort": "max"}),
        ({"preset": "openrouter", "model": "openai/gpt-6.2-astra"}, "minimal", {"reasoning": {"effort": "low"}}),
        ({"preset": "deepseek"}, "none", {"thinking": {"type": "disabled"}}),
        ({"preset": "deepseek"}, "max", {"thinking": {"type": "enabled"}, "reasoning_effort": "max"}),
        ({"preset": "openai", "model": "gpt-4.1"}, None, {}),
        ({"preset": "openai", "model": "gpt-6-sol"}, None, {"reasoning": {"summary": "auto"}}),
        ({"preset": "openai", "model": "gpt-6-sol"}, "none", {"reasoning": {"summary": "auto", "effort": "low"}}),
        ({"preset": "anthropic", "model": "claude-fable-5"}, None, {"thinking": ADAPTIVE}),
        ({"preset": "anthropic", "model": "claude-opus-4-8"}, "none", {"thinking": {"type": "disabled"}}),
        (
            {"preset": "anthropic", "model": "claude-opus-4-6"},
            "max",
            {"thinking": ADAPTIVE, "output_config": {"effort": "max"}},
        ),
        (
            {"preset": "anthropic", "model": "claude-sonnet-4-20250514"},
            "max",
            {"thinking": {"type": "enabled", "budget_tokens": 24000}},
        ),
        ({"options": {"reasoning_effort": "low"}}, None, {"reasoning_effort": "low"}),
        ({"options": {"reasoning_effort": "low"}}, "high", {"reasoning_effort": "high"}),
    ],
)
async def test_effort(server, connect, how, effort, fields):
    await ask(connect(**how), effort=effort)
    names = ("reasoning_effort", "reasoning", "thinking", "output_config")
    assert {name: value for name, value in server.requests[0].body.items() if name in names} == fields


@pytest.mark.parametrize(
    ("preset", "field"),
    [
        ("groq", "max_completion_tokens"),
        ("ollama", "max_tokens"),
        ("openai", "max_output_tokens"),
        ("anthropic", "max_tokens"),
    ],
)
async def test_the_output_limit_and_options(server, connect, preset, field):
    await ask(connect(preset=preset, output_limit=99, options={"temperature": 0, "stream_options": None}))
    body = server.requests[0].body
    assert (body[field], body["temperature"], "stream_options" in body) == (99, 0, False)


@pytest.mark.parametrize("preset", ["deepseek", "gemini", "groq", "mistral"])
async def test_a_service_accepts_foreign_calls_its_own_and_a_correction(server, connect, preset):
    server.script(Say(Think("plan"), Call("bash"), Call("bash")))
    foreign = ToolCall("bash", "{}")
    provider, history = connect(preset=preset), [user("go"), Message("assistant", [foreign]), result(foreign)]
    await step(provider, history)
    await ask(provider, *history, user("correction"))
    assert (len(server.requests), server.requests[1].turns[-1]) == (2, ("user", "correction"))
    assert (b"signed:m" if preset == "gemini" else b"plan") in server.requests[1].raw


async def test_openrouter_gets_its_details_back_joined_and_signed(server, connect):
    def detail(**fields):
        return [{"type": "reasoning.text", "index": 0, **fields}]

    server.script(
        Raw(
            sse(
                delta(reasoning="one ", reasoning_details=detail(text="one ", signature="")),
                delta(reasoning="two", reasoning_details=detail(text="two")),
                delta(content="answer"),
                delta("stop", reasoning_details=detail(signature="late")),
            )
        )
    )
    provider, history = connect(preset="openrouter", model="anthropic/claude-opus-5.5"), [user("go")]
    await step(provider, history)
    await ask(provider, *history, user("more"))
    await ask(provider, *history, user("more"), system="Changed.")
    _, same, changed = server.requests
    assert same.messages[2]["reasoning_details"] == detail(text="one two", signature="late")
    assert same.body["cache_control"] == {"type": "ephemeral"}
    assert changed.messages[2] == {"role": "assistant", "content": "answer"}


async def test_mistral_gets_its_thinking_back_as_content(server, connect):
    content = [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "so"}]
    server.script(Raw(sse(delta("stop", content=content))))
    provider, history = connect(preset="mistral"), [user("go")]
    await step(provider, history)
    await ask(provider, *history, user("more"))
    assert server.requests[1].messages[2]["content"] == content


async def test_responses_replays_ids_and_phase(server, connect):
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed:m"},
        {"type": "message", "id": "msg_1", "phase": "commentary", "content": [{"type": "output_text", "text": "so"}]},
    ]
    server.script(Raw(sse({"type": "response.completed", "response": {"output": items}})))
    provider, history = connect("responses"), [user("go")]
    await step(provider, history)
    await ask(provider, *history, user("more"))
    reasoning, message = server.requests[1].messages[1:3]
    assert (reasoning, message["id"], message["phase"]) == (items[0], "msg_1", "commentary")


@pytest.mark.parametrize(
    ("protocol", "refusal", "offending"),
    [
        ("chat", "Unsupported parameter. Use 'max_completion_tokens' instead.", b'"max_tokens"'),
        ("chat", "Unrecognized request argument supplied: stream_options", b"stream_options"),
        ("chat", "Conversation roles must alternate user/assistant", b'"content":"more"'),
        ("chat", "'messages.2': property 'reasoning_content' is unsupported", b"plan"),
        ("chat", "image input is not supported", PICTURE.base64.encode()),
        ("responses", "Your organization must be verified to generate reasoning summaries.", b'"auto"}'),
        ("responses", "The encrypted content could not be verified.", b"sealed"),
        ("anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block", b"plan"),
    ],
)
async def test_a_refusal_that_names_a_quirk_is_remedied_once_and_remembered(
    server, connect, protocol, refusal, offending
):
    server.script(Say(Think("plan"), "so"), Fail(400, refusal), Say("fine"), Fail(400, refusal))
    provider = connect(protocol, output_limit=2000, reasoning=True)
    history = [user("go", PICTURE) if "image" in refusal else user("go")]
    await step(provider, history)
    history += [user("more"), user("and more")]
    assert said(await ask(provider, *history)) == [("Text", "fine")]
    with pytest.raises(ProviderError, match="HTTP 400"):
        await ask(provider, *history)
    assert [offending in request.raw for request in server.requests[1:]] == [True, False, False]


async def test_llama_cpp_is_recognised_and_asked_again_in_plain_text(server, connect):
    server.script(Raw(b"never read", headers={"server": "llama.cpp"}))
    assert said(await ask(connect("anthropic"), user("one", "two"))) == [("Text", "ok")]
    assert [message["content"] for message in server.requests[1].messages] == ["one", "two"]
