"""One session's messages, in order. The log only grows; an undo marks messages as reverted."""

from collections.abc import Iterator

import msgspec

from axtui.errors import NotFound
from axtui.messages import Message, Origin, Role, Text
from axtui.store.database import Database

PAGE = 60
_END = 2**62
_decoder = msgspec.json.Decoder(Message)


def _decode(message_id: str, body: bytes) -> Message:
    try:
        return _decoder.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        note = Text(f"The stored message {message_id} is damaged and was skipped.")
        return Message("note", [note], id=message_id, level="warning")


class MessageLog:
    def __init__(self, database: Database, session_id: str) -> None:
        self._database = database
        self._session_id = session_id

    def append(self, message: Message) -> Message:
        """Returns the message as it was stored, which is without keys."""
        body = self._database.pack(message)
        self._database.query(
            "INSERT INTO messages (session_id, id, kind, body) VALUES (?, ?, ?, ?)",
            self._session_id,
            message.id,
            message.origin if message.role == "user" else message.role,
            body,
        )
        return _decoder.decode(body)

    def since(self, message_id: str | None = None) -> list[Message]:
        """That message and all after it."""
        return self._select("seq >= ? ORDER BY seq", self._seq(message_id) if message_id else 0)

    def page(self, before: str | None = None, size: int = PAGE) -> list[Message]:
        """About `size` messages before that one, oldest first. Results are never parted from their calls."""
        messages = self._select("seq < ? ORDER BY seq DESC LIMIT ?", self._seq(before) if before else _END, size)
        if messages and messages[-1].role == "tool":
            for message in self.backwards(messages[-1].id):
                messages.append(message)
                if message.role != "tool":
                    break
        return messages[::-1]

    def backwards(self, before: str | None = None, kind: Origin | Role | None = None) -> Iterator[Message]:
        """From the newest to the oldest, read as they are asked for. A user message's `kind` is its origin."""
        clause, values = ("kind = ? AND ", [kind]) if kind else ("", [])
        size, seq = 1, self._seq(before) if before else _END
        while batch := self._select(f"{clause}seq < ? ORDER BY seq DESC LIMIT ?", *values, seq, size):
            yield from batch
            size, seq = min(size * 4, 256), self._seq(batch[-1].id)

    def revert_from(self, message_id: str) -> int:
        """Hides that message and all after it. Returns what `restore` needs to bring them back."""
        seq = self._seq(message_id)
        sql = "UPDATE messages SET reverted = ? WHERE session_id = ? AND reverted = 0 AND seq >= ?"
        self._database.query(sql, seq, self._session_id, seq)
        return seq

    def restore(self, reverted: int) -> None:
        sql = "UPDATE messages SET reverted = 0 WHERE session_id = ? AND reverted = ?"
        self._database.query(sql, self._session_id, reverted)

    def get(self, message_id: str) -> Message:
        found = self._select("seq = ?", self._seq(message_id))
        if not found:
            raise NotFound(f"This session has no message {message_id}.")
        return found[0]

    def holding(self, part_id: str) -> Message:
        for message in self._select("instr(body, ?)", f'"id":"{part_id}"'.encode()):
            if any(part.id == part_id for part in message.parts):
                return message
        raise NotFound(f"This session has no part {part_id}.")

    def _seq(self, message_id: str) -> int:
        rows = self._database.query(
            "SELECT seq FROM messages WHERE id = ? AND session_id = ?", message_id, self._session_id
        )
        if not rows:
            raise NotFound(f"This session has no message {message_id}.")
        return int(rows[0][0])

    def _select(self, clause: str, *values: object) -> list[Message]:
        sql = f"SELECT id, CAST(body AS BLOB) FROM messages WHERE session_id = ? AND reverted = 0 AND {clause}"
        return [_decode(*row) for row in self._database.query(sql, self._session_id, *values)]
