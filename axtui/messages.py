"""The conversation, as it is stored and independent of any wire protocol.

A stored message never changes. Field names and tags here are the storage format.
"""

from typing import Any, Literal

from msgspec import Struct, field

from axtui.ids import new_call_id, new_id, now_ms

Role = Literal["user", "assistant", "tool", "note"]
"""A `note` is for the user alone; no model ever sees it."""

Origin = Literal["typed", "correction", "shell", "synthetic", "summary"]
"""Where a user message came from. `synthetic` is axtui's own voice, and a `summary` ends a compaction."""

Stop = Literal["stop", "tool_calls", "length", "refusal", "cut", "interrupted", "error"]
"""Why an assistant message ended. `cut` is by a correction."""

Lane = Literal["shared", "exclusive"]
Level = Literal["info", "warning", "error"]

ResultStatus = Literal["ok", "error", "refused", "not_run", "interrupted", "unknown"]
"""`refused` is by a rule or the user. `unknown` means that the process died during the call."""


class _Part(Struct, kw_only=True, omit_defaults=True, tag_field="type"):
    id: str = field(default_factory=lambda: new_id("prt"))


class Text(_Part, tag="text"):
    text: str
    synthetic: bool = False
    """Added by axtui for the model (an attached file, a reminder) and not shown as the user's words."""
    name: str | None = None
    """What the screen calls a synthetic part, such as the attached file's path."""
    replay: dict[str, Any] | None = None


class Reasoning(_Part, tag="reasoning"):
    text: str
    finished: bool = True
    """Unfinished reasoning is shown but never sent back."""
    replay: dict[str, Any] | None = None
    """Whatever the provider that wrote this part needs to see again, such as a signature."""


class Image(_Part, tag="image"):
    media_type: str
    base64: str
    name: str = ""


class ToolCall(_Part, tag="tool_call"):
    name: str
    arguments: str
    """Exactly as the model wrote them, which may not be JSON."""
    call_id: str = field(default_factory=new_call_id)
    replay: dict[str, Any] | None = None


class ToolResult(_Part, tag="tool_result"):
    call_id: str
    name: str
    status: ResultStatus
    output: str
    """What the model is told."""
    summary: str = ""
    """A few words for the screen, such as "40 lines" or "exit 1"."""
    diff: str | None = None
    images: list[Image] = []
    data: dict[str, Any] | None = None
    """The result in the tool's own structured form."""
    lane: Lane | None = None
    """None if the call never ran."""
    started: int | None = None
    ended: int | None = None
    children: "list[ChildCall]" = []
    """The calls that this one made. Their output is for the history: the model is told only this one's."""


class ChildCall(Struct):
    call: ToolCall
    result: ToolResult


Part = Text | Reasoning | Image | ToolCall | ToolResult


class Usage(Struct, omit_defaults=True):
    input: int = 0
    """Without the cached tokens."""
    output: int = 0
    """With the reasoning tokens."""
    reasoning: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Message(Struct, omit_defaults=True):
    """A `tool` message holds one result. Those of a step follow its assistant message, in call order.

    A user message of origin `shell` holds the line as `Text`, then its `ToolResult` for the screen,
    then synthetic `Text` with the output for the model.
    """

    role: Role
    parts: list[Part]
    id: str = field(default_factory=lambda: new_id("msg"))
    created: int = field(default_factory=now_ms)
    generation: str | None = None
    origin: Origin = "typed"
    model: str | None = None
    usage: Usage | None = None
    stop: Stop | None = None
    level: Level = "info"
    keeps_from: str | None = None
    """For a summary: the first earlier message that the model still sees after it."""
    forked: bool = False
    """A copy of another session's message."""

    @property
    def text(self) -> str:
        """What the user or the model said."""
        return "".join(part.text for part in self.parts if isinstance(part, Text) and not part.synthetic)

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]
