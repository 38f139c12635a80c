"""One session's queue rows. A row with a position is in line; the others are history."""

from typing import Literal

import msgspec

from axtui.errors import NotFound
from axtui.ids import new_id, now_ms
from axtui.store.database import Database, remains

Kind = Literal["followup", "command", "shell"]
Status = Literal["queued", "paused", "running", "completed", "failed", "cancelled"]


class Payload(
    msgspec.Struct,
    omit_defaults=True,
    rename={"steered_into": "steeredInto", "steered_at": "steeredAt", "message_id": "messageID"},
):
    text: str
    attachments: list[str] = []
    missed: bool = False
    """It was meant as a correction, and its generation ended first."""
    steered_into: str | None = None
    steered_at: int | None = None
    message_id: str | None = None
    """Set once the text is in the conversation, which it never enters again."""
    error: str | None = None


class Row(msgspec.Struct, rename={"session_id": "sessionID"}):
    id: str
    session_id: str
    kind: Kind
    status: Status
    position: int | None
    payload: Payload


_payloads = msgspec.json.Decoder(Payload)
_PAST_THE_END = 1 << 62


def session_of_row(database: Database, row_id: str) -> str:
    rows = database.query("SELECT session_id FROM queue WHERE id = ?", row_id)
    if not rows:
        raise NotFound(f"There is no queue row {row_id}.")
    return str(rows[0][0])


class QueueRows:
    """Positions in line are always 0, 1, 2… Call the methods that write inside a transaction.

    Stored positions count from wherever the head stands, so that taking the head moves no other row.
    """

    def __init__(self, database: Database, session_id: str) -> None:
        self._database = database
        self._session_id = session_id

    def line(self, limit: int = -1) -> list[Row]:
        return self._select("position IS NOT NULL ORDER BY position LIMIT ?", limit)

    def history(self, limit: int = -1) -> list[Row]:
        """Newest first."""
        return self._select("position IS NULL ORDER BY updated DESC, rowid DESC LIMIT ?", limit)

    def with_status(self, status: Status) -> list[Row]:
        return self._select("status = ?", status)

    def delivered_in_line(self) -> list[str]:
        sql = "SELECT id FROM queue WHERE session_id = ? AND position IS NOT NULL AND delivered"
        return [row_id for (row_id,) in self._database.query(sql, self._session_id)]

    def length(self) -> int:
        sql = "SELECT coalesce(max(position) + 1, 0) FROM queue WHERE session_id = ?"
        return int(self._database.query(sql, self._session_id)[0][0]) - self._head()

    def get(self, row_id: str) -> Row:
        rows = self._select("id = ?", row_id)
        if not rows:
            raise NotFound(f"There is no queue row {row_id}.")
        return rows[0]

    def insert(self, kind: Kind, status: Status, payload: Payload, position: int) -> Row:
        row = Row(new_id("tsk"), self._session_id, kind, status, None, payload)
        self._database.query(
            "INSERT INTO queue VALUES (?, ?, ?, ?, NULL, 0, '', 0)", row.id, row.session_id, kind, status
        )
        return self.update(row, status, position)

    def update(self, row: Row, status: Status, position: int | None) -> Row:
        """Stores `row`'s kind and payload with this status, and moves the others to make or close room."""
        head = self._head()
        if position != row.position and (row.position, position) != (0, None):
            old, new = (_PAST_THE_END if place is None else head + place for place in (row.position, position))
            shift = "UPDATE queue SET position = position + ? WHERE session_id = ? AND position BETWEEN ? AND ?"
            self._database.query(shift, 1 if new < old else -1, self._session_id, *sorted((old, new)))
        self._database.query(
            "UPDATE queue SET kind = ?, status = ?, position = ?, delivered = ?, payload = ?, updated = ? WHERE id = ?",
            row.kind,
            status,
            None if position is None else head + position,
            row.payload.message_id is not None,
            self._database.pack(row.payload),
            now_ms(),
            row.id,
        )
        return msgspec.structs.replace(row, status=status, position=position)

    def change_all(self, old: Status, new: Status) -> None:
        self._database.query(
            "UPDATE queue SET status = ? WHERE session_id = ? AND position IS NOT NULL AND status = ?",
            new,
            self._session_id,
            old,
        )

    def give_line_to(self, session_id: str) -> None:
        """That session's own line must be empty."""
        sql = "UPDATE queue SET session_id = ? WHERE session_id = ? AND position IS NOT NULL"
        self._database.query(sql, session_id, self._session_id)

    def _head(self) -> int:
        sql = "SELECT coalesce(min(position), 0) FROM queue WHERE session_id = ?"
        return int(self._database.query(sql, self._session_id)[0][0])

    def _select(self, clause: str, *values: object) -> list[Row]:
        columns = "id, kind, status, position - ?, CAST(payload AS BLOB)"
        sql = f"SELECT {columns} FROM queue WHERE session_id = ? AND {clause}"
        found = self._database.query(sql, self._head(), self._session_id, *values)
        return [
            Row(row_id, self._session_id, kind, status, position, self._payload(payload))
            for row_id, kind, status, position, payload in found
        ]

    def _payload(self, body: bytes) -> Payload:
        return self._database.unpack(body, _payloads, "A queue row") or Payload(remains(body))
