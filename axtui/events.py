"""What a session tells its readers: the screen, `axtui run`, and any other.

Listeners are called in order, on the event loop, after the change is stored. They must not block.
"""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from axtui.messages import Lane, Level, Message, ToolCall, ToolResult

CallState = Literal["waiting", "approval"] | Lane
Outcome = Literal["finished", "interrupted", "error"]


class Receipt(Struct, rename={"session_id": "sessionID", "client_id": "clientID", "message_id": "messageID"}):
    session_id: str
    generation: str
    client_id: str
    status: Literal["accepted", "applied", "rejected"]
    message_id: str | None = None
    reason: str | None = None


class Approval(Struct):
    id: str
    call_id: str
    tool: str
    subject: str
    """The command or path in question."""
    reason: str
    """Why it asks."""
    diff: str | None
    always: list[str]
    """The rules that answering "always" would add. Empty if that answer is not offered."""


class Question(Struct):
    id: str
    text: str
    options: list[str]
    """Suggestions. Any text is an answer."""
    asker: str = ""
    """The subagent that asks, if it is not this session's own model."""


class Event(Struct, tag=True):
    pass


class MessageAdded(Event):
    """For an assistant message, this replaces whatever was streamed under its id."""

    message: Message


class HistoryRewritten(Event):
    """Messages were taken back or restored, so a reader starts over from the store."""


class StepStarted(Event):
    message_id: str


class Streamed(Event):
    """More of a part of the assistant message under way. For a `tool_call`, `text` is more of its arguments."""

    message_id: str
    part_id: str
    kind: Literal["text", "reasoning", "tool_call"]
    text: str
    name: str = ""


class CallChanged(Event):
    call: ToolCall
    state: CallState
    parent: str | None = None
    """The id of the call that made this one, such as a batch."""
    started: int | None = None


class CallOutput(Event):
    """The latest lines of a running call. It replaces the previous ones."""

    call_id: str
    tail: str


class CallFinished(Event):
    """Sent when the call ends. Its `tool` message follows once the calls before it have ended too.

    A call with a `parent` has no message of its own, and is stored among the `children` of the parent's result.
    """

    call: ToolCall
    result: ToolResult
    parent: str | None = None


class ReceiptChanged(Event):
    """An `applied` receipt comes just before the `MessageAdded` that it names."""

    receipt: Receipt
    text: str


class ApprovalAsked(Event):
    approval: Approval


class ApprovalSettled(Event):
    approval_id: str


class QuestionAsked(Event):
    question: Question


class QuestionSettled(Event):
    question_id: str


class QueueChanged(Event):
    pass


class StatusChanged(Event):
    """The session's activity, model or permission mode is different."""


class TurnEnded(Event):
    outcome: Outcome
    error: str | None = None


class Notice(Event):
    """Worth showing, but not part of the history."""

    text: str
    level: Level = "info"


Listener = Callable[[Event], None]
