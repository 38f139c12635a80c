"""`/jobs`: the background commands, with the latest output of the chosen one."""

import asyncio
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.toolkit.jobs import NO_JOBS, state_of
from axtui.tools.jobs import Job
from axtui.ui.dialogs.base import Choice, Hints, ListDialog, Picker
from axtui.ui.pieces import one_line, spread
from axtui.ui.render.text import Row, clean

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

REFRESH_SECONDS = 0.5


class JobsDialog(ListDialog[Job]):
    empty = NO_JOBS

    def __init__(self, app: "AxtuiApp") -> None:
        super().__init__(app, "Background commands")
        self._refresh: asyncio.TimerHandle | None = None

    def item_row(self, item: Job, width: int) -> Row:
        palette, state = self.app.palette, state_of(item)
        style = {"running": palette.accent, "exit 0": palette.success, "killed": palette.muted}.get(
            state, palette.error
        )
        left = [Segment(f"{item.id}  ", palette.muted), Segment(one_line(item.command), palette.text)]
        return spread(left, [Segment(state, style)], width)

    def body(self, width: int, height: int) -> list[Row]:
        palette, rows = self.app.palette, super().body(width, max(1, height // 2))
        if (job := self.selected) and (room := height - len(rows) - 1) > 0:
            lines = (job.output.last_lines() or "No output.").split("\n")[-room:]
            rows += [[], *([Segment("│ ", palette.border), Segment(clean(line), palette.muted)] for line in lines)]
        return rows

    def rows(self, width: int, height: int) -> list[Row]:
        chosen, self.items = self.selected, self.app.session.workspace.jobs.listing()[::-1]
        self.move_to(self.items.index(chosen) if chosen in self.items else 0)
        self.closed()
        if any(job.state == "running" for job in self.items):
            self._refresh = asyncio.get_running_loop().call_later(REFRESH_SECONDS, self.app.redraw_soon)
        return super().rows(width, height)

    def hints(self) -> Hints:
        running = self.selected is not None and self.selected.state == "running"
        return [("dialog_accept", "end it…")] * running + [("dialog_close", "close")]

    def dialog_accept(self, _: str) -> None:
        if (job := self.selected) and job.state == "running":
            choices = [Choice("end", "End it", "and everything that it started"), Choice("", "Leave it running")]
            self.app.open(
                Picker(self.app, f"End {job.id}?", choices, lambda chosen: self._end(job) if chosen else None)
            )

    def _end(self, job: Job) -> None:
        job.end()  # without waiting, which would hold up the keys

    def closed(self) -> None:
        if self._refresh:
            self._refresh.cancel()
