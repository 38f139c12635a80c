"""Encodes an Anthropic Messages request."""

from collections.abc import Mapping, Sequence

import msgspec

from axtui.config.models import Effort
from axtui.messages import Image, Reasoning, Text, ToolCall, ToolResult
from axtui.providers.anthropic.stream import AnthropicDecoder
from axtui.providers.base import Reply, ToolSpec
from axtui.providers.encoding import Json, Wire, arguments, encode
from axtui.providers.families import claude_version, default_output_limit
from axtui.providers.history import Exchange, Said

_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_EXCHANGE_END = b"}]}"
"""Every exchange ends by closing a block, its list and a user message."""
_BUDGETS: dict[Effort, int] = {
    "minimal": 1_024,
    "low": 2_048,
    "medium": 8_192,
    "high": 16_384,
    "xhigh": 24_576,
    "max": 49_152,
}


class AnthropicWire(Wire):
    path = "/messages"

    def opening(self, system: str, tools: Sequence[ToolSpec]) -> Json:
        listed = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]
        blocks = [{"type": "text", "text": system} | _BREAKPOINT] if system.strip() else []
        return {"tools": listed, "system": blocks, "messages": []}

    def pieces(self, tail: str) -> list[bytes]:
        """One breakpoint writes the cache at the end of the history, and one reads it where the last request ended."""
        plain = self.history.pieces
        pieces = super().pieces(tail)
        if "plain_text" in self.quirks:
            return pieces
        for index in range(max(0, len(plain) - 2), len(plain)):
            end = len(plain[index]) - len(_EXCHANGE_END)
            pieces[index] = b"%s,%s%s" % (pieces[index][:end], encode(_BREAKPOINT)[1:-1], pieces[index][end:])
        return pieces

    def fields(self, effort: Effort | None) -> Json:
        settings = self.endpoint.settings
        chosen = effort or "thinking" in settings.options or settings.reasoning is False
        adaptive = (claude_version(self.endpoint.model) or (0, 0)) >= (4, 6)
        return {"max_tokens": self._limit, "thinking": _adaptive() if adaptive and not chosen else None}

    def effort_fields(self, effort: Effort) -> Json:
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        if (claude_version(self.endpoint.model) or (4, 6)) < (4, 6):
            budget = max(_BUDGETS["minimal"], min(_BUDGETS[effort], self._limit * 3 // 4))
            return {"thinking": {"type": "enabled", "budget_tokens": budget}}
        return {"thinking": _adaptive(), "output_config": {"effort": "low" if effort == "minimal" else effort}}

    def decoder(self, reply: Reply, stamp: dict[str, str]) -> AnthropicDecoder:
        return AnthropicDecoder(reply, stamp)

    def items(self, exchange: Exchange, before: str) -> list[Json]:
        said = [block for part in exchange.said if (block := self._said(part, before))]
        answer = [*map(_result, exchange.results), *(_block(part) for parts in exchange.inputs for part in parts)]
        messages = [{"role": "assistant", "content": said}, {"role": "user", "content": answer}]
        messages = messages if said else messages[1:]
        return [plain for message in messages for plain in _plain(message)] if "plain_text" in self.quirks else messages

    def recognise(self, headers: Mapping[str, str]) -> bool:
        return headers.get("server") == "llama.cpp" and self.learn("plain_text")

    @property
    def _limit(self) -> int:
        return self.endpoint.settings.output_limit or default_output_limit(self.endpoint.model)

    def _said(self, part: Said, before: str) -> Json | None:
        if isinstance(part, ToolCall):
            return {"type": "tool_use", "id": part.call_id, "name": part.name, "input": msgspec.Raw(arguments(part))}
        if not isinstance(part, Reasoning):
            return _block(part)
        replay = self.signed_replay(part, before)
        if "redacted" in replay:
            return {"type": "redacted_thinking", "data": replay["redacted"]}
        if "signature" in replay:
            return {"type": "thinking", "thinking": part.text, "signature": replay["signature"]}
        return None


def _plain(message: Json) -> list[Json]:
    """Text as strings, since llama.cpp turns a list of blocks into nothing under some chat templates."""
    role, blocks = message["role"], message["content"]
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    rest = [block for block in blocks if block["type"] != "text"]
    if role == "assistant":
        return [message if rest else {"role": role, "content": "".join(texts)}]
    if any(block["type"] == "image" for block in rest):
        return [message]
    return [{"role": role, "content": content} for content in (rest, *texts) if content]


def _adaptive() -> Json:
    return {"type": "adaptive", "display": "summarized"}


def _block(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.base64}}


def _result(result: ToolResult) -> Json:
    content = [{"type": "text", "text": result.output}, *map(_block, result.images)]
    block: Json = {"type": "tool_result", "tool_use_id": result.call_id, "content": content}
    return block if result.status == "ok" else block | {"is_error": True}


WIRE = AnthropicWire
