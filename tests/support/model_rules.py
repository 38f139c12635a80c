"""The histories that real services refuse. Every function yields the faults of one request."""

import hashlib
import json
import re


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _tool_names(request):
    for name in request.tools:
        if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
            yield f"invalid tool name {name}"
    if len(set(request.tools)) < len(request.tools):
        yield "tool names must be unique"


def chat(request):
    yield from _tool_names(request)
    body, service = request.body, request.service
    if body.get("tools") == []:
        yield "tools must not be empty"
    if service == "mistral" and {"max_completion_tokens", "stream_options"} & set(body):
        yield "extra inputs are not permitted"
    owed, seen, previous = [], set(), None
    for message in body["messages"]:
        role, calls = message["role"], message.get("tool_calls", [])
        if role == "tool":
            if message["tool_call_id"] in owed:
                owed.remove(message["tool_call_id"])
            else:
                yield "a tool message answers no call"
            if not isinstance(message["content"], str):
                yield "a tool message holds text only"
        elif owed:
            yield f"a {role} message comes before the results of {owed}"
            owed = []
        if role != "tool" and not message.get("content") and not calls:
            yield f"empty {role} message"
        if role not in ("system", "user", "assistant", "tool") or message.get("tool_calls") == []:
            yield f"malformed {role} message"
        for call in calls:
            if not re.fullmatch("[a-zA-Z0-9]{9}" if service == "mistral" else ".{1,40}", call["id"]):
                yield f"invalid call id {call['id']}"
            if call["id"] in seen:
                yield f"repeated call id {call['id']}"
            if not _is_object(call["function"]["arguments"]):
                yield "arguments must be a JSON object"
            seen.add(call["id"])
            owed.append(call["id"])
        if service == "deepseek" and calls and "reasoning_content" not in message:
            yield "reasoning_content must be passed back"
        if service == "groq" and set(message) - {"role", "content", "tool_calls", "tool_call_id", "reasoning"}:
            yield "unsupported message property"
        if service == "mistral" and (previous, role) == ("tool", "user"):
            yield "unexpected role user after role tool"
        if service == "gemini" and calls:
            signed = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            if signed not in (f"signed:{request.model}", "skip_thought_signature_validator"):
                yield "function call is missing a thought_signature"
        previous = role
    if owed or previous not in ("user", "tool"):
        yield "the history must end with a user message or every tool result"


def responses(request):
    yield from _tool_names(request)
    if request.body.get("store") is not False:
        yield "the conversation would be stored by the service"
    items, owed = request.body["input"], []
    kinds = [item.get("role") or item["type"] for item in items]
    for item, before, kind, after in zip(items, [None, *kinds], kinds, [*kinds[1:], None], strict=False):
        if kind == "reasoning":
            if item.get("encrypted_content") != f"sealed:{request.model}":
                yield "the reasoning item was not found or could not be decrypted"
            if after not in ("assistant", "function_call", "reasoning"):
                yield "reasoning was provided without its required following item"
        elif item.get("id", "").endswith("_reasoned") and before != "reasoning":
            yield "an item was provided without its required reasoning item"
        if kind == "function_call":
            owed.append(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] in owed:
                owed.remove(item["call_id"])
            else:
                yield "no tool call found for a function call output"
        elif kind == "user" and owed:
            yield f"no tool output found for {owed}"
    if owed or not items:
        yield "the input is empty or lacks a tool output"


def _uncached(value):
    if isinstance(value, dict):
        return {key: _uncached(inner) for key, inner in value.items() if key != "cache_control"}
    return [_uncached(inner) for inner in value] if isinstance(value, list) else value


def signature(body, count, thinking):
    """Binds thinking to its model and, except on Claude 4, to all that came before it."""
    prefix = [body.get("system"), body.get("tools"), body["messages"][:count]]
    bound = [body["model"], thinking, None if re.match(r"claude-\w+-4", body["model"]) else _uncached(prefix)]
    return hashlib.sha256(json.dumps(bound).encode()).hexdigest()


def anthropic(request):
    yield from _tool_names(request)
    body = request.body
    if "max_tokens" not in body or "anthropic-version" not in request.headers:
        yield "max_tokens and anthropic-version are required"
    elif not 1024 <= body.get("thinking", {}).get("budget_tokens", 1024) < max(body["max_tokens"], 1025):
        yield "budget_tokens must be at least 1024 and less than max_tokens"
    messages, owed = body["messages"], []
    if not messages or messages[0]["role"] != "user" or messages[-1]["role"] != "user":
        yield "the history must begin and end with a user message"
    every = list(body.get("system", []))
    for position, message in enumerate(messages):
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        every += blocks
        if not blocks or blocks[-1]["type"] in ("thinking", "redacted_thinking"):
            yield "a message is empty or ends in thinking"
        answered = [block.get("tool_use_id") for block in blocks]
        if set(answered[: len(owed)]) != set(owed) or any(answered[len(owed) :]):
            yield "tool_result blocks must open the message after their tool_use blocks"
        owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            if block["type"] == "tool_use" and not isinstance(block["input"], dict):
                yield "tool_use input must be an object"
            if block["type"] == "thinking" and block["signature"] != signature(body, position, block["thinking"]):
                yield "invalid signature in thinking block: it is bound to a different conversation"
            if block["type"] == "tool_result":
                every += block.get("content", [])
                if block.get("is_error") and not block.get("content"):
                    yield "content cannot be empty if is_error is true"
    if any(block["type"] == "text" and not block["text"].strip() for block in every):
        yield "text content blocks must contain non-whitespace text"
    if sum("cache_control" in block for block in every) > 4:
        yield "at most 4 blocks may have cache_control"
