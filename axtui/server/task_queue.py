"""The operations on queue rows. Every rule is the runtime's; the docstrings go into the OpenAPI document."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from annotated_types import Interval

from axtui.runtime.steering import RowSteered
from axtui.server.operation import operation
from axtui.server.project import Project
from axtui.store.queue_rows import Kind, QueueRows, Row, session_of_row

if TYPE_CHECKING:
    from axtui.runtime.session import Session

Natural = Annotated[int, Interval(ge=0, le=1_000_000)]


def _session(project: Project, task_id: str) -> "Session":
    return project.runtime.session(session_of_row(project.runtime.database, task_id))


@operation("POST", "/task-queue")
async def add(
    project: Project, session_id: str, text: str, *, kind: Kind = "followup", attachments: Sequence[str] = ()
) -> Row:
    """Saves a row, which starts at once if nothing is ahead of it. The text never decides the kind."""
    session = project.runtime.session(session_id)
    row = await session.enqueue(text, attachments, kind)
    return session.queue.rows.get(row.id)


@operation("GET", "/task-queue")
async def list_rows(project: Project, session_id: str, *, history: Natural | None = None) -> list[Row]:
    """The rows in line, in order, then those that have left it, newest first. `history` limits the latter."""
    rows = QueueRows(project.runtime.database, project.runtime.stored(session_id).id)
    return rows.line() + rows.history(-1 if history is None else history)


@operation("POST", "/task-queue/pause")
async def pause_all(project: Project, session_id: str) -> None:
    """Pauses every row in line."""
    project.runtime.session(session_id).queue.pause_all()


@operation("POST", "/task-queue/resume")
async def resume_all(project: Project, session_id: str) -> None:
    """Resumes every row in line."""
    project.runtime.session(session_id).queue.resume_all()


@operation("POST", "/task-queue/{taskID}/steer")
async def steer(project: Project, task_id: str) -> RowSteered:
    """Admits the row's text to the running generation and cancels the row, in one transaction."""
    return await _session(project, task_id).steering.steer_row(task_id)


@operation("POST", "/task-queue/{taskID}/send-now")
async def send_now(project: Project, task_id: str) -> Row:
    """Moves the row to the front. It still waits for the turn to end."""
    return _session(project, task_id).queue.send_now(task_id)


@operation("POST", "/task-queue/{taskID}/edit")
async def edit(project: Project, task_id: str, text: str, *, kind: Kind | None = None) -> Row:
    """Replaces the row's text. It keeps its kind unless another is given."""
    session = _session(project, task_id)
    return await session.edit_row(task_id, text, kind or session.queue.rows.get(task_id).kind)


@operation("POST", "/task-queue/{taskID}/reorder")
async def reorder(project: Project, task_id: str, position: Natural) -> Row:
    """Moves the row. The front is 0."""
    return _session(project, task_id).queue.reorder(task_id, position)


@operation("POST", "/task-queue/{taskID}/pause")
async def pause(project: Project, task_id: str) -> Row:
    """Holds the row, and so all behind it."""
    return _session(project, task_id).queue.pause(task_id)


@operation("POST", "/task-queue/{taskID}/resume")
async def resume(project: Project, task_id: str) -> Row:
    """Lets the row run in its turn."""
    return _session(project, task_id).queue.resume(task_id)


@operation("POST", "/task-queue/{taskID}/retry")
async def retry(project: Project, task_id: str) -> Row:
    """Queues a failed or cancelled row again."""
    return _session(project, task_id).queue.retry(task_id)


@operation("POST", "/task-queue/{taskID}/cancel")
async def cancel(project: Project, task_id: str) -> Row:
    """Takes the row out of line. It stays in the history."""
    return _session(project, task_id).queue.cancel(task_id)
