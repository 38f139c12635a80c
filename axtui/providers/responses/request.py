"""Encodes a Responses request."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import asdict

from axtui.config.models import Effort, Quirk
from axtui.messages import Image, Reasoning, Text, ToolCall
from axtui.providers.base import Reply, ToolSpec
from axtui.providers.encoding import Json, Wire, arguments, data_url
from axtui.providers.families import efforts
from axtui.providers.history import Exchange, Said
from axtui.providers.responses.stream import ResponsesDecoder


class ResponsesWire(Wire):
    path = "/responses"
    remedies: ClassVar[dict[Quirk, str]] = {
        "no_reasoning_summary": r"reasoning[. ]summar",
        "no_encrypted_reasoning": r"encrypted content is not supported|include.{0,40}(not supported|unsupported)",
    }

    def opening(self, system: str, tools: Sequence[ToolSpec]) -> Json:
        # Strict mode, which is the default, would make every optional parameter required.
        listed = [{"type": "function", **asdict(tool), "strict": False} for tool in tools]
        return {"instructions": system.strip() and system, "tools": listed, "input": []}

    def fields(self, effort: Effort | None) -> Json:
        settings, levels = self.endpoint.settings, efforts(self.endpoint.model)
        reasons = bool(levels or effort) if settings.reasoning is None else settings.reasoning
        sealed = (reasons or levels is None) and "no_encrypted_reasoning" not in self.quirks
        return {
            "store": False,
            "include": ["reasoning.encrypted_content"] if sealed else None,
            "reasoning": {"summary": "auto"} if reasons and "no_reasoning_summary" not in self.quirks else None,
            "max_output_tokens": settings.output_limit,
            "prompt_cache_key": self.cache_key,
        }

    def effort_fields(self, effort: Effort) -> Json:
        return {"reasoning": {"effort": effort}}

    def decoder(self, reply: Reply, stamp: dict[str, str]) -> ResponsesDecoder:
        return ResponsesDecoder(reply, stamp)

    def items(self, exchange: Exchange, before: str) -> list[Json]:
        items = self._output(exchange.said)
        for result in exchange.results:
            output = _content([Text(result.output), *result.images]) if result.images else result.output
            items.append({"type": "function_call_output", "call_id": result.call_id, "output": output})
        return items + [{"type": "message", "role": "user", "content": _content(parts)} for parts in exchange.inputs]

    def _output(self, said: list[Said]) -> list[Json]:
        intact = self._intact(said)
        items: list[Json] = []
        for position, part in enumerate(said):
            replay = self.replay(part)
            item: Json
            if isinstance(part, Reasoning):
                if position < intact or (replay and _is_plain(replay["item"])):
                    items.append(replay["item"])
                continue
            if isinstance(part, ToolCall):
                item = {"type": "function_call", "call_id": part.call_id, "name": part.name}
                item["arguments"] = arguments(part)
            else:
                item = {"type": "message", "role": "assistant", "status": "completed"}
                item["content"] = [{"type": "output_text", "text": part.text, "annotations": []}]
            kept = ("id", "phase") if position < intact else ("phase",)
            items.append(item | {key: replay[key] for key in kept if replay.get(key)})
        return items

    def _intact(self, said: list[Said]) -> int:
        """How many parts go back as the very items that the server sent.

        Encrypted reasoning is refused without the item that followed it, and that item's id without the reasoning.
        """
        count = 0
        for position, part in enumerate(said):
            replay = self.replay(part)
            if replay.get("position") != position:
                break
            if not isinstance(part, Reasoning):
                count = position + 1
            elif not replay["item"].get("encrypted_content"):
                break
        return count if any(isinstance(part, Reasoning) for part in said[:count]) else 0


def _is_plain(reasoning: Json) -> bool:
    """Open models give their reasoning as text, which stands alone."""
    return bool(reasoning.get("content")) and not reasoning.get("encrypted_content")


def _content(parts: list[Text | Image]) -> list[Json]:
    return [
        {"type": "input_text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
        for part in parts
    ]


WIRE = ResponsesWire
