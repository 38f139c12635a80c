"""Subagents, the checklist and background commands."""

from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.events import ApprovalAsked, ApprovalSettled, Event, QuestionAsked, QuestionSettled
from axtui.features.toolkit import jobs
from axtui.features.toolkit.subagents import Subagents
from axtui.features.toolkit.todo import Todo, progress
from axtui.runtime.session import Session
from axtui.ui.action import Action
from axtui.ui.dialogs.base import Choice, Picker, TextDialog
from axtui.ui.panels.todo import item_rows

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _parent(app: "AxtuiApp") -> Session:
    """The session on screen, unless that is a subagent."""
    return app.runtime.session(app.session.feature(Subagents).parent_id or app.session.id)


def _show(app: "AxtuiApp", session: Session) -> None:
    parent, left = _parent(app), app.session
    if session is left:
        return
    app.switch_to(session, close=False)
    if left is not parent:
        app.call_later(parent.feature(Subagents).release, left)

    def heard_parent(event: Event) -> None:
        if app.session is not session:
            unsubscribe()
        elif isinstance(event, ApprovalAsked | ApprovalSettled | QuestionAsked | QuestionSettled):
            app.redraw_soon()

    if session is not parent:
        unsubscribe = parent.subscribe(heard_parent)


def open_subagent(app: "AxtuiApp", subagent_id: str) -> None:
    subagents = _parent(app).feature(Subagents)
    if not subagent_id and len(subagents.running) == 1 and app.session is subagents.session:
        (subagent_id,) = subagents.running
    if subagent_id:
        _show(app, subagents.open(subagent_id))
        return
    choices = [Choice(each.id, each.title, aside=each.state) for each in subagents.listing()]
    if not choices:
        raise Invalid("This session has started no subagent.")
    app.open(Picker(app, "Subagents", choices, lambda chosen: open_subagent(app, chosen)))


def leave_subagent(app: "AxtuiApp", _: str) -> None:
    if (parent := _parent(app)) is app.session:
        raise Invalid("This is not a subagent, so there is nothing to go back to.")
    _show(app, parent)


def open_checklist(app: "AxtuiApp", _: str) -> None:
    if not (items := app.session.feature(Todo).items):
        raise Invalid("The model has no checklist.")
    title = f"Checklist · {progress(items)}"
    app.open(TextDialog(app, title, lambda width: [row for item in items for row in item_rows(app, item, width)]))


def open_jobs(app: "AxtuiApp", argument: str) -> None:
    from axtui.ui.dialogs.jobs import JobsDialog

    if argument:
        app.session.feature(jobs.JobNews).kill(argument)
    app.open(JobsDialog(app))


ACTIONS = [
    Action("subagent_open", "composer", "Open a subagent, to watch or steer it", open_subagent, "tasks", "[ID]"),
    Action("subagent_back", "composer", "Go back from a subagent", leave_subagent, "back"),
    Action("todo_open", "composer", "Show the model's checklist", open_checklist, "todo"),
    Action("jobs_open", "composer", jobs.SUMMARY, open_jobs, "jobs", jobs.USAGE),
]
