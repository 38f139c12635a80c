"""The commands that still run in the background, so that none is forgotten."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.tools.jobs import Job
from axtui.ui.pieces import button, one_line, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

MOST_LISTED = 3


def _running(app: "AxtuiApp") -> list[Job]:
    return [job for job in reversed(app.session.workspace.jobs.listing()) if job.state == "running"]


def _heading(app: "AxtuiApp", jobs: list[Job], width: int, *more: Segment) -> Row:
    palette = app.palette
    left = [Segment("Background", palette.text + palette.bold), Segment(f" {len(jobs)} running", palette.muted), *more]
    return spread(left, [button("/jobs", palette.accent, "jobs_open")], width)


def section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    if not (jobs := _running(app)):
        return []
    palette, listed = app.palette, jobs[: min(MOST_LISTED, max(0, height - 1))]
    rows = ([Segment("● ", palette.accent), button(one_line(job.command), palette.text, "jobs_open")] for job in listed)
    return [_heading(app, jobs, width), *(spread(row, [], width) for row in rows)]


def strip(app: "AxtuiApp", width: int) -> list[Row]:
    if not (jobs := _running(app)):
        return []
    return [_heading(app, jobs, width, Segment(f"  {one_line(jobs[0].command)}", app.palette.text))]
