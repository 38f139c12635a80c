"""The follow-up queue.

- Rows run one per turn, from the head. A head that is paused, failed or being edited holds back all behind it.
- Pausing the queue pauses every row in it. Nothing paused runs until the user says so.
- A row's text enters the conversation at most once. Retrying a row that got there asks the model again.
- A follow-up whose turn failed returns to the head as `failed`, until it is retried or the conversation moves on.
- Every change is stored before anyone hears of it, and no row is ever deleted.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from axtui.errors import Conflict, Invalid
from axtui.ids import now_ms
from axtui.store.database import Database
from axtui.store.queue_rows import Kind, Payload, QueueRows, Row, Status

MAX_STEERED_CHARACTERS = 16_000
WAITING = ("queued", "paused")


def why_not_steerable(row: Row) -> str | None:
    if row.status not in WAITING:
        return f"is {row.status}"
    if row.payload.message_id:
        return "is already in the conversation"
    if row.kind != "followup":
        return "is a command" if row.kind == "command" else "is a shell line"
    if row.payload.attachments:
        return "has attachments"
    if len(row.payload.text) > MAX_STEERED_CHARACTERS:
        return f"is over {MAX_STEERED_CHARACTERS:,} characters"
    return None


class Queue:
    def __init__(self, database: Database, session_id: str, changed: Callable[[], None]) -> None:
        self._database = database
        self._changed = changed
        self.rows = QueueRows(database, session_id)
        self.being_edited: set[str] = set()
        self.version = 0
        """Differs whenever the rows may."""

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self._database.transaction():
            self.version += 1
            yield
            self._database.after_commit(self._changed)

    @property
    def paused(self) -> bool:
        return any(row.status != "queued" for row in self.rows.line(1))

    def next_to_run(self) -> Row | None:
        head = self.rows.line(1)
        return head[0] if head and head[0].status == "queued" and head[0].id not in self.being_edited else None

    # What the user does.

    def add(self, kind: Kind, text: str, attachments: Sequence[str] = ()) -> Row:
        with self._change():
            return self.rows.insert(kind, "queued", Payload(text, list(attachments)), self.rows.length())

    def edit(self, row_id: str, kind: Kind, text: str) -> Row:
        row = self._waiting(row_id)
        if kind != "followup" and row.payload.attachments:
            raise Invalid("A row with attachments has to stay a follow-up.")
        row.kind, row.payload.text = kind, text
        return self._update(row, row.status, row.position)

    def hold(self, row_id: str) -> Row:
        """Keeps a row from running or being steered while it is edited."""
        row = self._waiting(row_id)
        self.being_edited.add(row_id)
        self._changed()
        return row

    def release(self, row_id: str) -> None:
        self.being_edited.discard(row_id)
        self._changed()

    def reorder(self, row_id: str, position: int) -> Row:
        row = self._in_line(row_id)
        return self._update(row, row.status, max(0, min(position, self.rows.length() - 1)))

    def send_now(self, row_id: str) -> Row:
        return self.reorder(row_id, 0)

    def pause(self, row_id: str) -> Row:
        row = self._waiting(row_id)
        return self._update(row, "paused", row.position)

    def resume(self, row_id: str) -> Row:
        row = self._in_line(row_id)
        return self._update(row, "queued", row.position)

    def cancel(self, row_id: str) -> Row:
        return self._update(self._in_line(row_id), "cancelled", None)

    def retry(self, row_id: str) -> Row:
        row = self.rows.get(row_id)
        if row.status not in ("failed", "cancelled"):
            raise Conflict(f"Only a failed or cancelled row can be retried, and this one is {row.status}.")
        if row.payload.steered_into:
            raise Invalid("This row was steered, which cannot be undone.")
        if row.position is None and row.payload.message_id:
            raise Invalid("This row is already in the conversation.")
        return self._update(row, "queued", self.rows.length() if row.position is None else row.position)

    def pause_all(self) -> None:
        with self._change():
            self.rows.change_all("queued", "paused")

    def resume_all(self) -> None:
        with self._change():
            self.rows.change_all("paused", "queued")
            self.rows.change_all("failed", "queued")

    # What the session and steering do.

    def start(self, row_id: str, message_id: str | None) -> None:
        row = self.rows.get(row_id)
        row.payload.message_id, row.payload.error = message_id or row.payload.message_id, None
        self._update(row, "running", None)

    def finish(self, row_id: str, status: Status, error: str | None = None) -> None:
        row = self.rows.get(row_id)
        row.payload.error = error
        self._update(row, status, 0 if status == "failed" and row.kind == "followup" else None)

    def drop_answered(self) -> None:
        """A new prompt also puts to the model any failed row that is already in the conversation."""
        for row_id in self.rows.delivered_in_line():
            self._update(self.rows.get(row_id), "failed", None)

    def steered(self, row_id: str, generation: str) -> None:
        row = self.rows.get(row_id)
        row.payload.steered_into, row.payload.steered_at = generation, now_ms()
        self._update(row, "cancelled", None)

    def return_corrections(self, texts: Sequence[str]) -> None:
        with self._change():
            for position, text in enumerate(texts):
                self.rows.insert("followup", "paused", Payload(text, missed=True), position)

    def add_missed_draft(self, text: str, status: Status) -> Row:
        """At the head, but behind corrections that missed before it."""
        earlier = takewhile(lambda row: row.payload.missed and row.status == status, self.rows.line())
        with self._change():
            return self.rows.insert("followup", status, Payload(text, missed=True), len(list(earlier)))

    def recover(self) -> None:
        """After a restart. A row that was running is not run again unless the user retries it."""
        with self._change():
            for row in self.rows.with_status("running"):
                row.payload.error = "axtui stopped while this was running."
                self.rows.update(row, "failed", None)
            self.pause_all()

    def _update(self, row: Row, status: Status, position: int | None) -> Row:
        with self._change():
            return self.rows.update(row, status, position)

    def _in_line(self, row_id: str) -> Row:
        row = self.rows.get(row_id)
        if row.position is None:
            raise Conflict(f"This row is no longer waiting: it is {row.status}.")
        return row

    def _waiting(self, row_id: str) -> Row:
        row = self._in_line(row_id)
        if row.payload.message_id:
            raise Conflict("This row is already in the conversation. Retry or cancel it.")
        return row
