"""Encodes a Chat Completions request."""

from collections.abc import Sequence
from typing import ClassVar

from axtui.config.models import Effort, Quirk
from axtui.messages import Image, Reasoning, Text, ToolCall
from axtui.providers.base import Reply, ToolSpec
from axtui.providers.chat.stream import ChatDecoder
from axtui.providers.encoding import Json, Wire, arguments, data_url
from axtui.providers.families import claude_version
from axtui.providers.history import Exchange, Input, Said

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_UNKNOWN = r"(unsupported|unknown|unrecognized|not permitted|not allowed|extra_forbidden)"


class ChatWire(Wire):
    path = "/chat/completions"
    remedies: ClassVar[dict[Quirk, str]] = {
        "alternate_roles": r"roles must alternate|unexpected role .user. after role .tool",
        "max_completion_tokens": r"use .max_completion_tokens",
        "no_stream_options": r"stream_options",
        "always_reasoning_content": r"reasoning_content.{0,60}(passed back|missing)|missing .reasoning_content",
        "no_reasoning_replay": rf"messages.*reasoning.{{0,60}}{_UNKNOWN}|{_UNKNOWN}.{{0,60}}messages.*reasoning",
        "thought_signatures": r"missing a .?thought_signature",
    }

    def opening(self, system: str, tools: Sequence[ToolSpec]) -> Json:
        listed = [{"type": "function", "function": tool} for tool in tools]
        messages = [{"role": "system", "content": system}] if system.strip() else []
        return {"tools": listed, "messages": messages}

    def fields(self, effort: Effort | None) -> Json:
        quirks = self.quirks
        caches_on_request = "reasoning_object" in quirks and claude_version(self.endpoint.model)
        return {
            "stream_options": None if "no_stream_options" in quirks else {"include_usage": True},
            "max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens": (
                self.endpoint.settings.output_limit
            ),
            "prompt_cache_key": self.cache_key,
            "cache_control": {"type": "ephemeral"} if caches_on_request else None,
        }

    def effort_fields(self, effort: Effort) -> Json:
        if "reasoning_object" in self.quirks:
            return {"reasoning": {"effort": effort}}
        if "thinking_switch" not in self.quirks:
            return {"reasoning_effort": effort}
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        return {"thinking": {"type": "enabled"}, "reasoning_effort": effort}

    def decoder(self, reply: Reply, stamp: dict[str, str]) -> ChatDecoder:
        return ChatDecoder(reply, stamp, empty_is_overflow="empty_stream_is_overflow" in self.quirks)

    def items(self, exchange: Exchange, before: str) -> list[Json]:
        items = [self._assistant(exchange.said, before)] if exchange.said else []
        inputs: list[Input] = []
        for result in exchange.results:
            items.append({"role": "tool", "tool_call_id": result.call_id, "content": result.output})
            if result.images:  # A tool message holds only text.
                inputs.append([Text(f"From the {result.name} call {result.call_id}:"), *result.images])
        inputs += exchange.inputs
        alone = "alternate_roles" in self.quirks
        if inputs and alone:
            inputs = [[part for parts in inputs for part in parts]]
            if exchange.results:
                items.append({"role": "assistant", "content": "OK."})
        return items + [{"role": "user", "content": content} for parts in inputs for content in _contents(parts, alone)]

    def _assistant(self, said: list[Said], before: str) -> Json:
        text = "".join(part.text for part in said if isinstance(part, Text))
        message: Json = {"role": "assistant", "content": text}
        if "always_reasoning_content" in self.quirks:
            message["reasoning_content"] = ""
        thoughts: list[Json] = []
        for part in said:
            if isinstance(part, ToolCall):
                calls = message.setdefault("tool_calls", [])
                calls.append(self._call(part, first=not calls))
            elif isinstance(part, Reasoning) and (replay := self._reasoning(part, before)):
                if details := replay.get("details"):
                    message.setdefault("reasoning_details", []).extend(details)
                elif replay["field"] == "content":
                    thoughts.append({"type": "thinking", "thinking": [{"type": "text", "text": part.text}]})
                else:
                    message[replay["field"]] = message.get(replay["field"], "") + part.text
        if thoughts:
            message["content"] = thoughts + ([{"type": "text", "text": text}] if text else [])
        return message

    def _reasoning(self, part: Reasoning, before: str) -> Json:
        replay, model = self.replay(part), self.endpoint.model
        if not replay or "no_reasoning_replay" in self.quirks:
            return {}
        if claude_version(model):  # Behind a gateway, Claude's rules for thinking still hold.
            signed = all(d.get("signature") or d.get("data") for d in replay.get("details") or [{}])
            return self.signed_replay(part, before) if signed else {}
        return replay

    def _call(self, call: ToolCall, first: bool) -> Json:
        function = {"name": call.name, "arguments": arguments(call)}
        item: Json = {"id": call.call_id, "type": "function", "function": function}
        unsigned = _UNSIGNED if first and "thought_signatures" in self.quirks else None
        if extra := self.replay(call).get("extra_content", unsigned):
            item["extra_content"] = extra
        return item


def _contents(parts: Input, alone: bool) -> list[str | list[Json]]:
    """Text goes as strings, since some chat templates turn a list of parts into nothing."""
    texts = [part.text for part in parts if isinstance(part, Text)]
    if len(texts) == len(parts):
        return ["\n\n".join(texts)] if alone else list(texts)
    return [[_part(part) for part in parts]]


def _part(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image_url", "image_url": {"url": data_url(part)}}


WIRE = ChatWire
