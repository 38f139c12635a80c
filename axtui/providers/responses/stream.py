"""Decodes a Responses stream."""

from axtui.providers.base import Block, BlockKind, Reply
from axtui.providers.decoding import Decoder, Event, is_object, openai_usage
from axtui.providers.failures import from_payload

_ITEMS: dict[str, BlockKind] = {"message": "text", "reasoning": "reasoning", "function_call": "tool_call"}
_DELTAS: dict[str, BlockKind] = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "tool_call",
}


class ResponsesDecoder(Decoder):
    def __init__(self, reply: Reply, stamp: dict[str, str]) -> None:
        super().__init__(reply, stamp)
        self._blocks: dict[object, Block] = {}
        self._unsure: list[Block] = []
        """Calls that ended with broken arguments: either the model's mistake or the output limit's doing."""
        self._refused = False

    def on_event(self, event: Event) -> None:
        name = event.get("type", "error" if event.get("error") else "")
        if kind := _DELTAS.get(name):
            self._refused |= name == "response.refusal.delta"
            self.write(self._block(event, kind), event["delta"])
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self.write(self._block(event, "reasoning"), "\n\n")
        elif name == "response.output_item.added" and (kind := _ITEMS.get(event["item"]["type"])):
            self._block(event, kind)
        elif name == "response.output_item.done":
            self._on_item(event)
        elif name in ("response.completed", "response.incomplete", "response.failed"):
            self._on_end(name.removeprefix("response."), event["response"])
        elif name == "error":
            raise from_payload(event)

    def _block(self, event: Event, kind: BlockKind) -> Block:
        item = event.get("item") or {}
        # llama.cpp gives no output_index.
        key = event.get("output_index", event.get("item_id") or item.get("id") or item.get("call_id"))
        if key not in self._blocks:
            self._blocks[key] = self.open(kind, item.get("name") or "")
        return self._blocks[key]

    def _on_item(self, event: Event) -> None:
        item = event["item"]
        if not (kind := _ITEMS.get(item["type"])):
            return
        block = self._block(event, kind)
        if not self.text_of(block):  # LM Studio sends a call's arguments only here.
            texts = (
                part.get("text") or part.get("refusal") for part in item.get("summary") or item.get("content") or ()
            )
            self.write(block, item.get("arguments") or "\n\n".join(filter(None, texts)))
        if item.get("status") in ("incomplete", "in_progress"):
            return
        self.keep(block, position=self.reply.blocks.index(block))
        if kind == "reasoning":
            kept = {key: item[key] for key in ("id", "summary", "content", "encrypted_content") if item.get(key)}
            self.keep(block, item={"type": "reasoning", "summary": []} | kept)
        else:
            self.keep(block, **{key: item[key] for key in ("id", "phase") if item.get(key)})
        block.name = block.name or item.get("name") or ""
        block.finished = kind != "tool_call" or is_object(self.text_of(block))
        # llama.cpp, which gives no output_index, reports a response that hit the limit as completed.
        if not block.finished and "output_index" in event:
            self._unsure.append(block)

    def _on_end(self, name: str, response: Event) -> None:
        if usage := response.get("usage"):
            self.reply.usage = openai_usage(usage, "input", "output")
        status = response.get("status") or name
        if "failed" in (name, status) or response.get("error"):
            raise from_payload(response.get("error") or "the response failed")
        if not self._blocks:
            for index, item in enumerate(response.get("output") or ()):
                self._on_item({"output_index": index, "item": item})
        if "incomplete" in (name, status):
            reason = (response.get("incomplete_details") or {}).get("reason")
            self.stop = "refusal" if reason == "content_filter" else "length"
        else:
            self.stop = "refusal" if self._refused else "stop"
            for block in self.reply.blocks:
                if block.kind == "tool_call" and not block.finished:
                    block.finished = block in self._unsure or is_object(self.text_of(block))
                    self.stop = self.stop if block.finished else "length"
        self.ended = True
