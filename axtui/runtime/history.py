"""A session's conversation: the stored log, and the part of it that the model sees."""

from axtui.events import HistoryRewritten, Listener, MessageAdded
from axtui.messages import Level, Message, Text, ToolCall, ToolResult
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.sessions import Sessions

OUTCOME_UNKNOWN = (
    "Outcome unknown: axtui stopped before this call's result was stored. It may have run in full, in part "
    "or not at all, and it was not run again. Check before you repeat it."
)


def _unknown_outcome(call: ToolCall, generation: str | None) -> Message:
    result = ToolResult(call.call_id, call.name, "unknown", OUTCOME_UNKNOWN, "outcome unknown")
    return Message("tool", [result], generation=generation)


def _answered_call(message: Message) -> str | None:
    return next((part.call_id for part in message.parts if isinstance(part, ToolResult)), None)


def _paired(messages: list[Message]) -> list[Message]:
    """Exactly one result for each call, even where a damaged record took one of the two away."""
    results = {_answered_call(message): message for message in messages if message.role == "tool"}
    paired: list[Message] = []
    for message in messages:
        if message.role in ("user", "assistant") and message.origin != "summary":
            paired.append(message)
            paired += [results.get(call.call_id) or _unknown_outcome(call, None) for call in message.calls]
    return paired


class History:
    def __init__(self, database: Database, session_id: str, emit: Listener) -> None:
        self._database = database
        self._session_id = session_id
        self._emit = emit
        self._context: list[Message] | None = None
        self.log = MessageLog(database, session_id)

    def context(self) -> list[Message]:
        """The latest summary, if any, and what it leaves. A new list only when it has done more than grow."""
        if self._context is None:
            summary = next(self.log.backwards(kind="summary"), None)
            if summary is None or summary.origin != "summary":  # or damaged
                self._context = _paired(self.log.since())
            else:
                self._context = [summary, *_paired(self.log.since(summary.keeps_from or summary.id))]
        return self._context

    def append(self, message: Message) -> None:
        with self._database.transaction():
            stored = self.log.append(message)
            if message.role == "user":
                Sessions(self._database).touch(self._session_id)
            self._database.after_commit(lambda: self._added(stored))

    def note(self, text: str, level: Level = "info") -> None:
        self.append(Message("note", [Text(text)], level=level))

    def revert_from(self, message_id: str) -> int:
        """Takes back that message and all after it. Only between generations."""
        reverted = self.log.revert_from(message_id)
        self._database.after_commit(self._rewritten)
        return reverted

    def restore(self, reverted: int) -> None:
        self.log.restore(reverted)
        self._database.after_commit(self._rewritten)

    def _rewritten(self) -> None:
        self._context = None
        self._emit(HistoryRewritten())

    def close_open_calls(self) -> None:
        """Gives a result to each call of the last step that was cut off without one."""
        answered = set()
        for message in self.log.backwards():
            if message.role == "tool":
                answered.add(_answered_call(message))
            elif message.role != "note":
                for call in message.calls:
                    if call.call_id not in answered:
                        self._context = None
                        self.append(_unknown_outcome(call, message.generation))
                return

    def _added(self, message: Message) -> None:
        if message.origin == "summary":
            self._context = None
        elif self._context is not None and message.role != "note":
            self._context.append(message)
        self._emit(MessageAdded(message))
