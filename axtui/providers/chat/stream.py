"""Decodes a Chat Completions stream."""

from dataclasses import dataclass

from axtui.messages import Stop
from axtui.providers.base import Block, BlockKind, Reply
from axtui.providers.decoding import Decoder, Event, is_object, openai_usage
from axtui.providers.encoding import encode
from axtui.providers.failures import Failure, from_payload

_STOPS: dict[str, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}


@dataclass
class _Call:
    block: Block
    id: str | None
    index: int | None


class ChatDecoder(Decoder):
    def __init__(self, reply: Reply, stamp: dict[str, str], *, empty_is_overflow: bool = False) -> None:
        super().__init__(reply, stamp)
        self._empty_is_overflow = empty_is_overflow
        self._prose: Block | None = None
        self._calls: list[_Call] = []
        self._details: list[Event] = []
        self._refused = False

    def on_event(self, event: Event) -> None:
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self.reply.usage = openai_usage(usage, "prompt", "completion")
        if event.get("error") or event.get("object") == "error":
            raise from_payload(event)
        for choice in event.get("choices") or ():
            if choice.get("error"):
                raise from_payload(choice)
            if delta := choice.get("delta"):
                self._on_delta(delta)
            if reason := choice.get("finish_reason"):
                if reason in ("error", "insufficient_system_resource", "abort"):
                    raise Failure(f"the server gave up: {reason}", kind="truncated")
                self.stop = _STOPS.get(reason, "refusal" if self._refused else "stop")
                self._finish_all()

    def on_done(self) -> None:
        super().on_done()
        # OpenRouter may give no finish reason. Without one, half a call means that the stream broke.
        texts = [self.text_of(call.block) for call in self._calls]
        if self.stop is None and self.reply.blocks and all(not text or is_object(text) for text in texts):
            self.stop = "stop"
            self._finish_all()

    def close(self) -> None:
        self.feed(b"\n")
        if self._empty_is_overflow and not self.reply.blocks and not self.stop and (self.ended or self.silent):
            raise Failure("the server sent an empty answer", kind="overflow")
        super().close()

    def _on_delta(self, delta: Event) -> None:
        for field in ("reasoning_content", "reasoning"):
            if text := delta.get(field):
                self._think(text, field)
                break
        for detail in delta.get("reasoning_details") or ():
            self._on_detail(detail)
        content = delta.get("content")
        if isinstance(content, list):  # Mistral.
            for part in content:
                if part.get("type") == "thinking":
                    self._think("".join(inner.get("text", "") for inner in part["thinking"]), "content")
                elif part.get("text"):
                    self.write(self._block("text"), part["text"])
        elif content:
            self.write(self._block("text"), content)
        if refusal := delta.get("refusal"):
            self._refused = True
            self.write(self._block("text"), refusal)
        for call in delta.get("tool_calls") or ():
            self._on_call(call)

    def _block(self, kind: BlockKind) -> Block:
        if self._prose is None or self._prose.kind != kind:
            self._end_prose()
            self._prose = self.open(kind)
        return self._prose

    def _end_prose(self) -> None:
        if self._prose:
            self._prose.finished = True
            self._prose = None

    def _think(self, text: str, field: str) -> None:
        if text:
            block = self._block("reasoning")
            if block.replay is None:
                self.keep(block, field=field)
            self.write(block, text)

    def _on_detail(self, detail: Event) -> None:
        """OpenRouter sends its record of the reasoning in fragments, and a signature may come after the text."""
        if not self._details:
            thoughts = [block for block in self.reply.blocks if block.kind == "reasoning"]
            self.keep(thoughts[0] if thoughts else self._block("reasoning"), field="reasoning", details=self._details)
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not last or not same or "data" in detail or (last.get("signature") and detail.get("text")):
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _on_call(self, delta: Event) -> None:
        function = delta.get("function") or {}
        name, text = function.get("name") or "", function.get("arguments") or ""
        text = text if isinstance(text, str) else encode(text).decode()
        call = self._find_call(delta.get("id"), delta.get("index"))
        # Some servers give parallel calls one id and one index, or neither.
        if call is None or (name and text.startswith("{") and is_object(self.text_of(call.block))):
            self._end_prose()
            if self._calls and is_object(self.text_of(previous := self._calls[-1].block)):
                previous.finished = bool(previous.name)
            call = _Call(self.open("tool_call", name), delta.get("id"), delta.get("index"))
            self._calls.append(call)
        call.block.name = call.block.name or name
        self.write(call.block, text)
        if extra := delta.get("extra_content"):
            self.keep(call.block, extra_content=extra)

    def _find_call(self, call_id: str | None, index: int | None) -> _Call | None:
        for call in reversed(self._calls):
            if (not call_id or call_id == call.id) and (index is None or call.index in (None, index)):
                return call
        return None

    def _finish_all(self) -> None:
        whole = self.stop == "stop"
        if self._prose and (whole or self._prose.kind == "text"):
            self._end_prose()
        for call in self._calls:
            call.block.name = call.block.name or "unnamed"
            call.block.finished = whole or is_object(self.text_of(call.block))
