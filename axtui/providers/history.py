"""Turns stored messages into exchanges that every protocol accepts, and encodes each exchange once.

An exchange is one assistant message with everything that answers it. The rules:
- Notes, blank text, unfinished reasoning, and an assistant message with no text or call left are not sent.
- Each call has exactly one result, in call order, before any user content.
- The history begins and ends with user content or results, and no two assistant messages touch.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as replace_fields

from axtui.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult

Said = Text | Reasoning | ToolCall
Input = list[Text | Image]

_GO_ON = "Continue."
_NO_RESULT = "No result was recorded for this call."
_NO_IMAGE = "[An image was left out, because this model cannot take it.]"


@dataclass
class Exchange:
    said: list[Said] = field(default_factory=list)
    """Empty in the first exchange alone."""
    results: list[ToolResult] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    """One for each user message."""

    @property
    def images(self) -> list[Image]:
        groups: list[Sequence[Text | Image]] = [*self.inputs, *(result.images for result in self.results)]
        return [part for parts in groups for part in parts if isinstance(part, Image)]

    def without_images(self) -> "Exchange":
        results = [
            replace_fields(result, output=f"{result.output}\n{_NO_IMAGE}", images=[]) if result.images else result
            for result in self.results
        ]
        inputs: list[Input] = [[Text(_NO_IMAGE) if isinstance(p, Image) else p for p in ps] for ps in self.inputs]
        return Exchange(self.said, results, inputs)


@dataclass(frozen=True)
class Encoded:
    start: int
    """The position of the exchange's first message."""
    exchange: Exchange
    data: bytes
    digest: str
    """Of everything in the request up to the end of this exchange."""


def digest(*pieces: bytes) -> str:
    hashed = hashlib.sha256()
    for piece in pieces:
        hashed.update(piece)
    return hashed.hexdigest()[:24]


class History:
    """`encode` is given an exchange and the digest of what precedes it."""

    def __init__(self, encode: Callable[[Exchange, str], bytes]) -> None:
        self._encode = encode
        self._seed = ""
        self._messages: list[Message] = []
        self.encoded: list[Encoded] = []
        self.pieces: list[bytes] = []
        """The `data` of each of `encoded`."""

    def update(self, seed: str, messages: Sequence[Message]) -> None:
        """`seed` is the digest of whatever else the encoding depends on."""
        messages = list(messages)
        same = len(self._messages) if seed == self._seed else 0
        if messages[:same] != self._messages[:same]:
            pairs = enumerate(zip(messages, self._messages, strict=False))
            same = next((position for position, (new, old) in pairs if new != old), len(messages))
        # An exchange stands if the same assistant message, or a new one, still follows it.
        end = len(self._messages)
        while self.encoded and not (end <= same and (end == len(messages) or _said(messages[end]))):
            end = self.encoded.pop().start
        start = end if self.encoded else 0
        del self.pieces[len(self.encoded) :]
        self._seed, self._messages = seed, messages
        if self.encoded and start == len(messages):
            return
        starts = [position for position in range(start, len(messages)) if _said(messages[position])]
        if not self.encoded:
            self._add(0, _exchange([], messages[: starts[0]] if starts else messages))
        for first, last in zip(starts, [*starts[1:], len(messages)], strict=False):
            self._add(first, _exchange(_said(messages[first]), messages[first + 1 : last]))

    def forget(self) -> None:
        """Encode everything afresh at the next update."""
        self._seed = ""

    def last_with(self, tail: str) -> bytes:
        """The last exchange with one more user text, which is not kept."""
        exchange = self.encoded[-1].exchange
        before = self.encoded[-2].digest if len(self.encoded) > 1 else self._seed
        return self._encode(replace(exchange, inputs=[*exchange.inputs, [Text(tail)]]), before)

    def _add(self, start: int, exchange: Exchange) -> None:
        before = self.encoded[-1].digest if self.encoded else self._seed
        data = self._encode(exchange, before)
        self.encoded.append(Encoded(start, exchange, data, digest(before.encode(), data)))
        self.pieces.append(data)


def _said(message: Message) -> list[Said]:
    if message.role != "assistant":
        return []
    said: list[Said] = [
        part
        for part in message.parts
        if isinstance(part, ToolCall)
        or (isinstance(part, Text) and part.text.strip())
        or (isinstance(part, Reasoning) and part.finished)
    ]
    while said and isinstance(said[-1], Reasoning):
        said.pop()
    return said


def _exchange(said: list[Said], answers: list[Message]) -> Exchange:
    calls = [part for part in said if isinstance(part, ToolCall)]
    results = {call.call_id: ToolResult(call.call_id, call.name, "unknown", _NO_RESULT) for call in calls}
    inputs: list[Input] = []
    for message in answers:
        parts: Input = []
        for part in message.parts:
            if message.role == "tool" and isinstance(part, ToolResult):
                if part.call_id in results:
                    results[part.call_id] = part if part.output.strip() else replace_fields(part, output="(no output)")
                else:
                    parts += [Text(f"Result of an earlier {part.name} call:\n{part.output}"), *part.images]
            elif message.role == "user" and (isinstance(part, Image) or (isinstance(part, Text) and part.text.strip())):
                parts.append(part)
        if parts:
            inputs.append(parts)
    return Exchange(said, list(results.values()), inputs if inputs or calls else [[Text(_GO_ON)]])
