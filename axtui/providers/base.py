"""The one interface between the runtime and any model."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from axtui.config.settings import Effort, WireProtocol
from axtui.errors import AxtuiError
from axtui.ids import new_id
from axtui.messages import Message, Part, Reasoning, Stop, Text, ToolCall, Usage
from axtui.providers.info import ModelInfo

BlockKind = Literal["text", "reasoning", "tool_call"]


class ProviderError(AxtuiError):
    """The request failed for good. The text says what to change."""


class ContextOverflow(ProviderError):
    """The request does not fit the model's context window."""


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class Request(Struct, frozen=True):
    system: str
    messages: Sequence[Message]
    """Between steps this only grows, unless the history was compacted or undone."""
    tools: Sequence[ToolSpec] = ()
    effort: Effort | None = None
    tail: str = ""
    """A reminder for the very end of this request alone."""


class Block(Struct):
    """One part of a reply, while it streams."""

    kind: BlockKind
    name: str = ""
    finished: bool = False
    replay: dict[str, Any] | None = None
    id: str = field(default_factory=lambda: new_id("prt"))
    chunks: list[str] = field(default_factory=list)


class Reply(Struct):
    """Filled in by a provider as the stream arrives, so that it is usable wherever the stream is cut."""

    on_write: Callable[[Block, str], None] = lambda block, text: None
    on_retry: Callable[[str, float], None] = lambda reason, seconds: None
    blocks: list[Block] = field(default_factory=list)
    usage: Usage | None = None
    stop: Stop | None = None

    def open(self, kind: BlockKind, name: str = "") -> Block:
        block = Block(kind, name)
        self.blocks.append(block)
        if kind == "tool_call":
            self.on_write(block, "")
        return block

    def write(self, block: Block, text: str) -> None:
        if text:
            block.chunks.append(text)
            self.on_write(block, text)

    def parts(self) -> list[Part]:
        """What there is so far. A tool call that never finished is left out, so it can never run."""
        parts: list[Part] = []
        for block in self.blocks:
            text = "".join(block.chunks)
            if block.kind == "text" and text:
                parts.append(Text(text, replay=block.replay if block.finished else None, id=block.id))
            elif block.kind == "reasoning" and (text or block.finished):
                parts.append(Reasoning(text, block.finished, block.replay, id=block.id))
            elif block.kind == "tool_call" and block.finished:
                parts.append(ToolCall(block.name, text.strip() or "{}", replay=block.replay, id=block.id))
        return parts


class Provider(Protocol):
    name: str
    """The model as the user named it. Stored as `Message.model`."""
    protocol: WireProtocol

    async def stream(self, request: Request, reply: Reply) -> None:
        """Return with `reply.stop` set, or raise `ProviderError`. Cancelling ends the stream at once."""

    async def describe(self) -> ModelInfo:
        """Never raises. The first call may take seconds, and `stream` does not wait for it; later calls are free."""

    async def aclose(self) -> None: ...
