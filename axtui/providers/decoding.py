"""What the three stream decoders share: server-sent events in, coalesced writes to a `Reply` out."""

import json
import re
import time
from abc import ABC, abstractmethod
from typing import Any

import msgspec

from axtui.messages import Stop, Usage
from axtui.providers.base import Block, BlockKind, Reply
from axtui.providers.failures import Failure, from_body

Event = dict[str, Any]

_STRAY_BYTES = 64_000
_decode = msgspec.json.Decoder().decode


def is_object(text: str) -> bool:
    try:
        return isinstance(_decode(text), dict)
    except (ValueError, RecursionError):
        return False


def openai_usage(usage: Event, read: str, written: str) -> Usage:
    """Chat Completions and Responses count alike, under different names for what was read and written."""
    details = usage.get(f"{read}_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    stored = details.get("cache_write_tokens") or 0
    prompt = usage.get(f"{read}_tokens") or 0
    return Usage(
        input=max(0, prompt - cached - stored),
        # Gemini counts its reasoning in the total alone.
        output=max(usage.get(f"{written}_tokens") or 0, (usage.get("total_tokens") or 0) - prompt),
        reasoning=(usage.get(f"{written}_tokens_details") or {}).get("reasoning_tokens") or 0,
        cache_read=cached,
        cache_write=stored,
    )


class Decoder(ABC):
    """Decodes one response. `stamp` goes into every `replay`, to say who wrote the part and after what."""

    def __init__(self, reply: Reply, stamp: dict[str, str]) -> None:
        self.reply = reply
        self.stamp = stamp
        self.stop: Stop | None = None
        """Set once the server has said that the answer is whole."""
        self.ended = False
        """Set once nothing more can follow."""
        self.last_event = time.monotonic()
        self._line: list[bytes] = []
        self._data = b""
        self._stray: bytes | None = b""
        self._writing: Block | None = None
        self._pieces: list[str] = []
        self._lenient = False

    @abstractmethod
    def on_event(self, event: Event) -> None: ...

    def on_done(self) -> None:
        """The `[DONE]` line."""
        self.ended = True

    @property
    def silent(self) -> bool:
        """Whether the body has been empty so far."""
        return self._stray is not None and not self._stray.strip()

    def feed(self, data: bytes) -> bool:
        """Take any slice of the body, and say whether the stream has ended."""
        if self._stray is not None and len(self._stray) < _STRAY_BYTES:
            self._stray += data
        # bytes.splitlines knows only CR and LF, so U+2028 inside a string is safe.
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if end:
            lines = b"".join([*self._line, data[:end]]).splitlines()
            self._line.clear()
            try:
                self._on_lines(lines)
            except (AttributeError, LookupError, TypeError) as error:
                raise Failure(f"an event has the wrong shape: {error!r}", kind="wrong_api") from error
        self._line.append(data[end:])
        return self.ended

    def close(self) -> None:
        """The body is over: set `reply.stop`, or raise."""
        self.feed(b"\n")
        if self.stop is None:
            if self._stray and (body := self._stray.strip()) and not body.startswith((b":", b"event:", b"data:")):
                if re.match(rb'[\[\s]*\{.*"error"\s*:\s*["{]', body, re.S):
                    raise from_body(body, 0, {})
                raise Failure("its answer is not an event stream", kind="wrong_api")
            raise Failure("the stream ended before the answer did", kind="truncated")
        calls = any(block.kind == "tool_call" and block.finished for block in self.reply.blocks)
        self.reply.stop = "tool_calls" if calls and self.stop == "stop" else self.stop

    def _on_lines(self, lines: list[bytes]) -> None:
        try:
            for line in lines:
                if line and not self.ended:
                    self._on_line(line)
        finally:
            self.flush()

    def _on_line(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field != b"data":
            field = field.strip(b" \xef\xbb\xbf")
            if field == b"error":  # Older llama.cpp.
                raise from_body(value, 0, {})
            if field != b"data":
                return
        try:
            event = _decode(self._data + value)
        except (ValueError, RecursionError):
            event = self._odd_data(value)
        if isinstance(event, dict):
            self._data, self._stray = b"", None
            if event.get("type") not in ("ping", "keepalive"):
                self.last_event = time.monotonic()
            self.on_event(event)

    def _odd_data(self, value: bytes) -> object:
        if value.strip() == b"[DONE]" and not self._data:
            self._stray = None
            self.on_done()
            return None
        self._data = (self._data + value).lstrip()
        text = self._data.decode(errors="replace")
        try:
            # Unlike msgspec, this takes half of a surrogate pair, whose other half is in the next event.
            event = json.loads(text)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and error.pos == len(text):
                return None  # The event goes on in the next data line.
            raise Failure(f"a damaged event: {text[:200]}", kind="truncated") from None
        self._lenient = True
        return event

    def open(self, kind: BlockKind, name: str = "") -> Block:
        self.flush()
        return self.reply.open(kind, name)

    def write(self, block: Block, text: str | None) -> None:
        if text:
            if block is not self._writing:
                self.flush()
                self._writing = block
            self._pieces.append(text)

    def flush(self) -> None:
        if self._writing and self._pieces:
            text = "".join(self._pieces)
            self._pieces.clear()
            if self._lenient:
                if "\ud800" <= text[-1] <= "\udbff":
                    text, self._pieces = text[:-1], [text[-1]]
                text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            self.reply.write(self._writing, text)

    def text_of(self, block: Block) -> str:
        self.flush()
        return "".join(block.chunks)

    def keep(self, block: Block, **replay: Any) -> None:
        block.replay = (block.replay or self.stamp) | replay
