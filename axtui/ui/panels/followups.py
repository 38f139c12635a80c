"""The Follow-ups section: in the sidebar, or as a strip above the composer on a narrow screen."""

from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from axtui.runtime.queue import why_not_steerable
from axtui.runtime.steering import Prefix
from axtui.store import queue_rows
from axtui.ui.pieces import button, hint, hints, indented, joined, one_line, paragraph, spread
from axtui.ui.render.text import Row, wrap

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

STRIP_ROWS = 3


class _Line:
    """The head of the queue, as the steer key sees it."""

    def __init__(self, app: "AxtuiApp", limit: int) -> None:
        self._app, self._palette, session = app, app.palette, app.session
        self.rows = session.queue.rows.line(limit)
        self.total = session.queue.rows.length()
        self._running = session.steering.generation is not None
        self._prefix = session.steering.prefix() if self.rows else Prefix([])

    def heading(self) -> Row:
        palette = self._palette
        heading = [button("Follow-ups", palette.text + palette.bold, "queue_open")]
        heading += [Segment(f" {self.total:,}", palette.muted)] if self.total else []
        return heading + ([Segment(" · paused", palette.warning)] if self._app.session.queue.paused else [])

    def meanings(self) -> list[tuple[str, str]]:
        session = self._app.session
        plan = self._app.steer_key.plan(session, self._app.composer)
        meanings = [("queue_resume", "resumes")] if session.queue.paused else []
        meanings += [("input_submit_steer", plan.words)] if plan.words and session.busy else []
        return [*meanings, ("queue_open", "manages")]

    def number(self, row: queue_rows.Row) -> Segment:
        promoted = self._promoted(row)
        return Segment(f"{'▶' if promoted else ' '}{(row.position or 0) + 1:>2} ", self._style(row))

    def state(self, row: queue_rows.Row) -> Segment:
        """Whether the steer key would take this row, and if not, why."""
        stop = self._prefix.stopped_at
        if self._promoted(row):
            words = f"{self._app.keymap.label('input_submit_steer')} takes it"
        elif problem := why_not_steerable(row):
            words = f"can't steer: {problem.removeprefix('is ')}"
        elif stop and row.id == stop.id:
            words = self._prefix.reason or ""
        elif row.status == "paused":
            words = "paused"
        else:
            words = f"waits behind {(stop.position or 0) + 1}" if stop else "waits its turn"
        return Segment(words.removeprefix("is "), self._style(row))

    def steer_button(self, row: queue_rows.Row) -> Row:
        if not self._running or why_not_steerable(row):
            return []
        return [button("[steer now]", self._palette.accent, "queue_steer_row", row.id)]

    def _promoted(self, row: queue_rows.Row) -> bool:
        return self._running and (row.position or 0) < len(self._prefix.rows)

    def _style(self, row: queue_rows.Row) -> Style:
        palette = self._palette
        usual = palette.success if self._promoted(row) else palette.muted
        return {"paused": palette.warning, "failed": palette.error}.get(row.status, usual)


def followups_section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    palette, line = app.palette, _Line(app, max(1, height // 2))
    if not line.rows:
        send, steer = app.keymap.label("input_submit"), app.keymap.label("input_submit_steer")
        advice = f"While the model works, {send} queues a follow-up and {steer} corrects it at once."
        return [line.heading(), *paragraph(advice, palette.muted, width)]
    rows = [line.heading(), *hints(app, line.meanings(), width), []]
    for shown, row in enumerate(line.rows):
        first, *rest = paragraph(one_line(row.payload.text), palette.text, width - 4, 2)
        steer_now = line.steer_button(row)
        *why, last = wrap([line.state(row)], width - 4 - 12 * bool(steer_now))
        entry = [[line.number(row), *first], *indented([*rest, *why, spread(last, steer_now, width - 4)], 4)]
        if len(rows) + len(entry) >= height:
            return [*rows, [button(f"    and {line.total - shown:,} more", palette.muted, "queue_open")]]
        rows += entry
    return rows


def followups_strip(app: "AxtuiApp", width: int) -> list[Row]:
    palette, line = app.palette, _Line(app, STRIP_ROWS)
    if not line.rows:
        return []
    keys = joined((hint(app, *meaning) for meaning in line.meanings()), Segment("  "))
    rows = [spread(line.heading(), keys, width)]
    for row in line.rows:
        right = joined([[line.state(row)], line.steer_button(row)], Segment(" "))
        rows.append(spread([line.number(row), Segment(one_line(row.payload.text), palette.text)], right, width))
    if line.total > len(line.rows):
        rows.append([button(f"    and {line.total - len(line.rows):,} more", palette.muted, "queue_open")])
    return rows
