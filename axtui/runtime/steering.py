"""Corrections to a running generation.

- A correction names the generation it is meant for, and never enters another.
- `accepted` means pending, with the text already stored. At the next step boundary all pending corrections
  become user messages, in order and in one transaction, and are `applied`.
- If the generation is interrupted or fails they are `rejected`, and their texts return as paused queue rows.
- A client id stands for one correction: a repeat gets the same receipt, and other content is a conflict.
- Guards may take time, so admissions wait their turn, and everything is checked again after the guards.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec
from msgspec import Struct

from axtui.errors import Conflict, Invalid
from axtui.events import Listener, Receipt, ReceiptChanged
from axtui.ids import new_id
from axtui.messages import Message, Text
from axtui.runtime.history import History
from axtui.runtime.queue import Queue, why_not_steerable
from axtui.store.corrections import PendingTexts
from axtui.store.database import Database
from axtui.store.queue_rows import Row

MAX_PENDING = 32
MAX_RECEIPTS = 256
NOT_ACTIVE = "generation_not_active"

Guard = Callable[[str], Awaitable[str | None]]
"""Sees a correction's text, and returns the reason if it vetoes it."""


class RowSteered(msgspec.Struct):
    item: Row
    receipt: Receipt | None
    reason: str | None = None


class Prefix(Struct):
    """The rows at the head of the queue that can be steered together."""

    rows: list[Row]
    stopped_at: Row | None = None
    reason: str | None = None


class _Correction(Struct):
    receipt: Receipt
    text: str


class Steering:
    def __init__(
        self, database: Database, session_id: str, history: History, queue: Queue, emit: Listener, guard: Guard
    ) -> None:
        self._database = database
        self._session_id = session_id
        self._history = history
        self._queue = queue
        self._emit = emit
        self._guard = guard
        self._texts = PendingTexts(database, session_id)
        self._corrections: dict[str, _Correction] = {}
        self._pending: list[_Correction] = []
        self._admission = asyncio.Lock()
        self._on_accept: Callable[[bool], None] = lambda typed: None
        self.generation: str | None = None

    @property
    def pending(self) -> int:
        return len(self._pending)

    @property
    def receipts(self) -> list[Receipt]:
        return [correction.receipt for correction in self._corrections.values()]

    async def steer(
        self, expected_generation: str, client_id: str, text: str, also: Callable[[], None] = lambda: None
    ) -> Receipt:
        """`also` runs in the transaction that accepts the text."""
        if not text.strip() or not client_id:
            raise Invalid("A correction needs text and a clientID.")
        was_active = expected_generation == self.generation
        async with self._admission:
            if known := self._corrections.get(client_id):
                if (known.receipt.generation, known.text) != (expected_generation, text):
                    raise Conflict(f"The clientID {client_id} was already used for another correction.")
                return known.receipt
            veto = await self._guard(text) if was_active else None
            if veto or expected_generation != self.generation:
                return self._reject(expected_generation, client_id, text, veto or NOT_ACTIVE)
            with self._database.transaction():
                receipt = self._accept(expected_generation, client_id, text, typed=True)
                also()
            return receipt

    async def steer_row(self, row_id: str) -> RowSteered:
        row, generation = self._queue.rows.get(row_id), self.generation
        if row.status == "running":
            raise Conflict("This row has already started.")
        if problem := why_not_steerable(row):
            raise Invalid(f"This row cannot be steered: it {problem}.")
        async with self._admission:
            veto = await self._guard(row.payload.text) if generation else None
            return self._admit_row(row, generation, veto)

    def prefix(self) -> Prefix:
        """What `promote` would take now."""
        taken: list[Row] = []
        for row in self._queue.rows.line(MAX_PENDING + 1):
            reason = why_not_steerable(row)
            if row.id in self._queue.being_edited:
                reason = "is being edited"
            elif row.status == "paused":
                reason = "is paused"
            elif not reason and self.pending + len(taken) >= MAX_PENDING:
                reason = f"is past the limit of {MAX_PENDING} pending corrections"
            if reason:
                return Prefix(taken, row, reason)
            taken.append(row)
        return Prefix(taken)

    async def promote(self) -> Prefix:
        """Steers the present prefix as one group, and returns as much of it as was admitted."""
        generation, prefix = self.generation, self.prefix()
        if generation is None:
            return Prefix([], reason=NOT_ACTIVE)
        async with self._admission:
            vetoes: list[str | None] = []
            for row in prefix.rows:
                vetoes.append(await self._guard(row.payload.text))
                if vetoes[-1]:
                    break
            # No await from here on, so no boundary can fall inside the group.
            admitted: list[Row] = []
            for row, veto in zip(prefix.rows, vetoes, strict=False):
                try:
                    if self._queue.rows.get(row.id).position:
                        raise Conflict("another row is now ahead of it.")
                    result = self._admit_row(row, generation, veto)
                except Conflict as conflict:
                    return Prefix(admitted, row, f"was left: {conflict}")
                if result.reason:
                    return Prefix(admitted, row, f"was vetoed: {veto}" if veto else "missed the end of the turn")
                admitted.append(result.item)
            return Prefix(admitted, prefix.stopped_at, prefix.reason)

    # What a generation does.

    def open(self, generation: str, on_accept: Callable[[bool], None]) -> None:
        """`on_accept` hears of each correction, and whether it was typed rather than taken from the queue."""
        self.generation, self._on_accept = generation, on_accept

    def apply(self) -> None:
        if not self._pending:
            return
        with self._database.transaction():
            self._texts.take_all()
            self._database.after_commit(self._pending.clear)
            for correction in self._pending:
                message = Message("user", [Text(correction.text)], generation=self.generation, origin="correction")
                self._database.after_commit(partial(self._settle, correction, status="applied", message_id=message.id))
                self._history.append(message)

    def close(self, reason: str) -> None:
        """Also recovers the texts that a dead process left."""
        self.generation, rejected, self._pending = None, self._pending, []
        for correction in rejected:
            self._settle(correction, status="rejected", reason=reason)
        with self._database.transaction():
            if texts := self._texts.take_all():
                self._queue.return_corrections(texts)

    def _admit_row(self, seen: Row, generation: str | None, veto: str | None) -> RowSteered:
        row = self._queue.rows.get(seen.id)
        if (row.status, row.kind, row.payload.text) != (seen.status, seen.kind, seen.payload.text):
            raise Conflict(f"The row changed while it was being steered; it is now {row.status}.")
        if generation is None or generation != self.generation:
            return RowSteered(row, None, NOT_ACTIVE)
        if row.id in self._queue.being_edited:
            raise Conflict("The row is being edited.")
        if veto:
            return RowSteered(row, self._reject(generation, new_id("veto"), row.payload.text, veto), veto)
        with self._database.transaction():
            receipt = self._accept(generation, new_id("row"), row.payload.text, typed=False)
            self._queue.steered(row.id, generation)
        return RowSteered(self._queue.rows.get(row.id), receipt)

    def _accept(self, generation: str, client_id: str, text: str, typed: bool) -> Receipt:
        if self.pending >= MAX_PENDING:
            raise Conflict(f"{MAX_PENDING} corrections are already pending.")
        correction = _Correction(Receipt(self._session_id, generation, client_id, "accepted"), text)
        self._texts.add(text)

        def accepted() -> None:
            self._pending.append(correction)
            self._remember(correction)
            self._on_accept(typed)

        self._database.after_commit(accepted)
        return correction.receipt

    def _reject(self, generation: str, client_id: str, text: str, reason: str) -> Receipt:
        correction = _Correction(Receipt(self._session_id, generation, client_id, "rejected", reason=reason), text)
        self._remember(correction)
        return correction.receipt

    def _remember(self, correction: _Correction) -> None:
        if len(self._corrections) >= MAX_RECEIPTS:
            oldest = next(key for key, kept in self._corrections.items() if kept.receipt.status != "accepted")
            del self._corrections[oldest]
        self._corrections[correction.receipt.client_id] = correction
        self._emit(ReceiptChanged(correction.receipt, correction.text))

    def _settle(self, correction: _Correction, **changes: str) -> None:
        correction.receipt = msgspec.structs.replace(correction.receipt, **changes)
        self._emit(ReceiptChanged(correction.receipt, correction.text))
