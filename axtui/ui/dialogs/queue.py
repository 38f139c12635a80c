"""/queue: every follow-up, and all that can be done to one, while the model runs."""

import time
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.errors import Invalid
from axtui.runtime.queue import why_not_steerable
from axtui.runtime.steering import NOT_ACTIVE
from axtui.store import queue_rows
from axtui.ui.action import Action, Context
from axtui.ui.dialogs.base import Hints, ListDialog, Prompt
from axtui.ui.editing.field import Field
from axtui.ui.pieces import one_line, paragraph, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

ACTIONS = [
    Action("queue_steer", "queue", "Steer this row into the running turn"),
    Action("queue_send_now", "queue", "Make this row the next to run"),
    Action("queue_edit", "queue", "Edit this row"),
    Action("queue_move_up", "queue", "Move this row up"),
    Action("queue_move_down", "queue", "Move this row down"),
    Action("queue_pause", "queue", "Pause or resume this row"),
    Action("queue_pause_all", "queue", "Pause or resume the whole queue"),
    Action("queue_retry", "queue", "Retry a failed or cancelled row"),
    Action("queue_cancel", "queue", "Cancel this row"),
    Action("queue_history", "queue", "Switch between the queue and its history"),
]


async def steer_row(app: "AxtuiApp", row_id: str) -> None:
    result = await app.session.steering.steer_row(row_id)
    if result.reason == NOT_ACTIVE:
        raise Invalid('No turn is running, so the row is as it was. "Send now" makes it the next to run.')
    if result.reason:
        raise Invalid(f"Not steered: {result.reason}")


class _EditRow(Prompt):
    def __init__(self, app: "AxtuiApp", row_id: str) -> None:
        self._queue, self._row_id = app.session.queue, row_id
        row = self._queue.hold(row_id)
        super().__init__(
            app, "Edit follow-up", Field(row.payload.text), lambda text: app.session.edit_row(row_id, text)
        )

    def hints(self) -> Hints:
        return [("dialog_accept", "save"), ("input_newline", "new line"), ("dialog_close", "discard changes")]

    def closed(self) -> None:
        self._queue.release(self._row_id)


class QueueDialog(ListDialog[queue_rows.Row]):
    contexts: tuple[Context, ...] = ("queue", "list", "dialog", "global")

    def __init__(self, app: "AxtuiApp") -> None:
        super().__init__(app, "")
        self._queue = app.session.queue
        self._history = False
        self._loaded: tuple[int, bool] | None = None
        self._reload()

    def _reload(self) -> None:
        """The selection follows its row, wherever that has moved."""
        if self._loaded == (wanted := (self._queue.version, self._history)):
            return
        self._loaded, before = wanted, self.selected
        self.items = self._queue.rows.history() if self._history else self._queue.rows.line()
        places = (index for index, row in enumerate(self.items) if before and row.id == before.id)
        self.move_to(next(places, self.position))
        self.title = "Queue history" if self._history else "Queue · paused" if self._queue.paused else "Queue"
        self.empty = (
            "No row has run yet." if self._history else "Nothing is queued. Send while the model works to add a row."
        )

    @property
    def _row(self) -> queue_rows.Row:
        """The selected row as it is now, which the screen may not show yet."""
        if self.selected is None:
            raise Invalid("There is no row here.")
        return self._queue.rows.get(self.selected.id)

    def rows(self, width: int, height: int) -> list[Row]:
        self._reload()
        return super().rows(width, height)

    def item_row(self, item: queue_rows.Row, width: int) -> Row:
        palette = self.app.palette
        number = "" if item.position is None else f"{item.position + 1} "
        state = f"{item.status}{' · steered' if item.payload.steered_into else ''}"
        style = {"paused": palette.warning, "failed": palette.error}.get(item.status, palette.muted)
        left = [Segment(number, palette.muted), Segment(one_line(item.payload.text), palette.text)]
        return spread(left, [Segment(f" {item.kind} · ", palette.muted), Segment(state, style)], width)

    def body(self, width: int, height: int) -> list[Row]:
        details = self._details(self.selected, width) if self.selected else []
        return super().body(width, height - len(details)) + details

    def _details(self, row: queue_rows.Row, width: int) -> list[Row]:
        palette, payload = self.app.palette, row.payload
        steered_at = payload.steered_at and time.strftime(
            "%Y-%m-%d %H:%M:%S", time.localtime(payload.steered_at / 1000)
        )
        problem = row.position is not None and why_not_steerable(row)
        facts = [
            payload.attachments and f"Attached: {', '.join(payload.attachments)}",
            payload.steered_into and f"steeredInto {payload.steered_into}",
            steered_at and f"steeredAt   {steered_at}",
            payload.message_id and f"messageID   {payload.message_id}",
            payload.error,
            problem and f"Can't be steered: it {problem}.",
        ]
        long_text = len(payload.text) > width // 2 or "\n" in payload.text
        rows = paragraph(payload.text, palette.text, width, 3) if long_text else []
        rows += [line for fact in facts if fact for line in paragraph(str(fact), palette.muted, width, 2)]
        return [[Segment("─" * width, palette.border)], *rows] if rows else []

    def hints(self) -> Hints:
        if self._history:
            return [("queue_retry", "retry"), ("queue_history", "queue"), ("dialog_close", "close")]
        status = self.selected.status if self.selected else None
        for_row = [
            ("queue_retry", "retry") if status == "failed" else ("queue_steer", "steer now"),
            ("queue_send_now", "send now"),
            ("queue_edit", "edit"),
            ("queue_move_up", "up"),
            ("queue_move_down", "down"),
            ("queue_pause", "pause" if status == "queued" else "resume"),
            ("queue_pause_all", "resume all" if self._queue.paused else "pause all"),
            ("queue_cancel", "cancel"),
        ]
        return [*(for_row if status else ()), ("queue_history", "history"), ("dialog_close", "close")]

    async def queue_steer(self, _: str) -> None:
        await steer_row(self.app, self._row.id)

    def queue_send_now(self, _: str) -> None:
        row = self._queue.send_now(self._row.id)
        if row.status != "queued":
            self._queue.resume(row.id)

    def queue_edit(self, _: str) -> None:
        self.app.open(_EditRow(self.app, self._row.id))

    dialog_accept = queue_edit

    def queue_move_up(self, _: str) -> None:
        self._queue.reorder(self._row.id, (self._row.position or 0) - 1)

    def queue_move_down(self, _: str) -> None:
        self._queue.reorder(self._row.id, (self._row.position or 0) + 1)

    def queue_pause(self, _: str) -> None:
        (self._queue.pause if self._row.status == "queued" else self._queue.resume)(self._row.id)

    def queue_pause_all(self, _: str) -> None:
        (self._queue.resume_all if self._queue.paused else self._queue.pause_all)()

    def queue_retry(self, _: str) -> None:
        self._queue.retry(self._row.id)

    def queue_cancel(self, _: str) -> None:
        self._queue.cancel(self._row.id)

    def queue_history(self, _: str) -> None:
        self._history, self.items, self.position = not self._history, (), 0
        self._reload()
