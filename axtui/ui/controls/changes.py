"""Undo, redo and the session's diff."""

from functools import partial
from typing import TYPE_CHECKING

from axtui.errors import Conflict
from axtui.events import Notice
from axtui.features.undo.feature import DIFF, NO_CHANGES, REDO, UNDO, Undo, is_confirmed
from axtui.ui.action import Action

if TYPE_CHECKING:
    from axtui.features.undo.plan import Plan
    from axtui.ui.app import AxtuiApp


async def _travel(command: str, app: "AxtuiApp", argument: str) -> None:
    confirmed, timeline = is_confirmed(command, argument), app.session.feature(Undo).timeline
    turn = app.session.turns.current
    # A queue row that is this very command is no reason to refuse.
    if turn and not (turn.row and turn.row.payload.text.split()[0] == f"/{command}"):
        raise Conflict(f"Let the turn finish, or interrupt it with {app.keymap.label('session_interrupt')}, first.")
    plan = await (timeline.plan_undo() if command == "undo" else timeline.plan_redo())
    if confirmed or not plan.needs_confirmation:
        await _apply(app, plan)
        return
    from axtui.ui.dialogs.changes import PlanDialog

    app.session.queue.pause_all()
    app.open(PlanDialog(app, plan, partial(_apply, app, plan)))


async def _apply(app: "AxtuiApp", plan: "Plan") -> None:
    session, composer = app.session, app.composer
    composer.save()
    before = composer.draft
    result = await session.feature(Undo).timeline.apply(plan)
    stored = session.draft()
    if composer.draft != before:  # typed meanwhile, which a queued undo allows
        stored.text = "\n\n".join(filter(None, [plan.text * (plan.kind == "undo"), composer.field.text]))
    composer.field.reset()
    composer.field.paste(stored.text)
    composer.attachments = stored.attachments
    composer.save()
    session.emit(Notice(result.report(), "warning" if result.plan.left else "info"))
    if plan.kind == "undo" and (key := app.keymap.label("app_cancel")):
        app.flash(f"The prompt is back. Edit it and send, or clear it with {key}.")


async def show_diff(app: "AxtuiApp", _: str) -> None:
    from axtui.ui.dialogs.changes import DiffDialog

    if diffs := await app.session.feature(Undo).timeline.diffs():
        app.open(DiffDialog(app, diffs))
    else:
        app.flash(NO_CHANGES)


ACTIONS = [
    Action("turn_undo", "composer", UNDO, partial(_travel, "undo"), "undo", "[yes]"),
    Action("turn_redo", "composer", REDO, partial(_travel, "redo"), "redo", "[yes]"),
    Action("session_diff", "composer", DIFF, show_diff, "diff"),
]
