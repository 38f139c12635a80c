"""Decodes an Anthropic Messages stream."""

from axtui.messages import Stop, Usage
from axtui.providers.base import Block, BlockKind, Reply
from axtui.providers.decoding import Decoder, Event, is_object
from axtui.providers.encoding import encode
from axtui.providers.failures import Failure, from_payload

_BLOCKS: dict[str, BlockKind] = {
    "text": "text",
    "thinking": "reasoning",
    "redacted_thinking": "reasoning",
    "tool_use": "tool_call",
}
_STOPS: dict[str, Stop] = {"max_tokens": "length", "refusal": "refusal"}
_COUNTS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}


class AnthropicDecoder(Decoder):
    def __init__(self, reply: Reply, stamp: dict[str, str]) -> None:
        super().__init__(reply, stamp)
        self._blocks: dict[int, Block] = {}
        self._inputs: dict[int, Event] = {}
        self._stopped: list[Block] = []

    def on_event(self, event: Event) -> None:
        match event.get("type", "error" if event.get("error") else ""):
            case "content_block_delta" if block := self._blocks.get(event["index"]):
                delta = event["delta"]
                self.write(block, delta.get("text") or delta.get("thinking") or delta.get("partial_json"))
                if signature := delta.get("signature"):
                    self.keep(block, signature=(block.replay or {}).get("signature", "") + signature)
            case "content_block_start":
                self._on_start(event["index"], event["content_block"])
            case "content_block_stop" if block := self._blocks.get(event["index"]):
                if (given := self._inputs.get(event["index"])) and not self.text_of(block):
                    self.write(block, encode(given).decode())
                # A call that the output limit cut short is stopped like any other. Only the stop reason tells.
                block.finished = block.kind != "tool_call" or is_object(self.text_of(block))
                self._stopped.append(block)
            case "message_start":
                self._count(event["message"].get("usage"))
            case "message_delta":
                self._count(event.get("usage"))
                if reason := event["delta"].get("stop_reason"):
                    self._on_stop(reason)
            case "message_stop":
                self.ended = True
            case "error":
                raise from_payload(event)

    def _on_start(self, index: int, start: Event) -> None:
        if not (kind := _BLOCKS.get(start["type"])):
            return
        block = self._blocks[index] = self.open(kind, start.get("name") or "")
        self.write(block, start.get("text") or start.get("thinking"))
        if start.get("input"):
            self._inputs[index] = start["input"]
        if start.get("signature"):
            self.keep(block, signature=start["signature"])
        if start["type"] == "redacted_thinking":
            self.keep(block, redacted=start["data"])

    def _on_stop(self, reason: str) -> None:
        if reason == "model_context_window_exceeded":
            raise Failure("the window filled during the answer", kind="overflow")
        if reason == "schema_enforcement_failed":
            raise Failure("the model could not write a valid tool call", kind="truncated")
        self.stop = _STOPS.get(reason, "stop")
        for block in self._stopped:
            block.finished |= self.stop == "stop" or block is not self.reply.blocks[-1]

    def _count(self, counts: Event | None) -> None:
        if counts:
            usage = self.reply.usage = self.reply.usage or Usage()
            for ours, theirs in _COUNTS.items():
                if counts.get(theirs) is not None:
                    setattr(usage, ours, counts[theirs])
            usage.reasoning = (counts.get("output_tokens_details") or {}).get("thinking_tokens") or usage.reasoning
