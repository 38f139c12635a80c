"""Steering, hurrying and interrupting."""

import asyncio
import time
from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.runtime.steering import NOT_ACTIVE
from axtui.ui.action import Action
from axtui.ui.controls.composing import submit
from axtui.ui.dialogs.queue import QueueDialog, steer_row
from axtui.ui.pieces import counted
from axtui.ui.steer_key import SECOND_PRESS_SECONDS

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


async def steer(app: "AxtuiApp", text: str) -> None:
    """`text` comes from /steer, and otherwise the key works on the draft."""
    if text:
        await (_steer_text(app, text) if app.session.busy else app.session.submit(text, as_prompt=True))
        return
    plan = app.steer_key.plan(app.session, app.composer)
    if plan.step == "send":
        await submit(app, "")
    elif plan.step == "steer":
        await _steer_text(app, app.composer.field.text)
        app.composer.sent()
    elif plan.step == "keep":
        app.flash(f"The draft is kept: axtui {plan.words}. {app.keymap.label('input_submit')} queues it.", "warning")
    elif plan.step == "hurry":
        app.session.hurry()
    elif plan.step == "promote":
        promoted = await app.session.steering.promote()
        if promoted.stopped_at:
            app.flash(f"Steered {counted(len(promoted.rows), 'follow-up')}. The next one {promoted.reason}.")
        elif promoted.reason == NOT_ACTIVE:
            app.flash("The turn has ended, so the follow-ups run in order.")


async def _steer_text(app: "AxtuiApp", text: str) -> None:
    await app.session.steer_draft(text)
    app.steer_key.draft_steered_at = time.monotonic()
    app.transcript.follow()
    asyncio.get_running_loop().call_later(SECOND_PRESS_SECONDS, app.redraw_soon)


def hurry(app: "AxtuiApp", _: str) -> None:
    if not app.session.hurry():
        app.flash("No correction is waiting.")


async def interrupt(app: "AxtuiApp", _: str) -> None:
    app.completer.close()
    await app.session.interrupt()


def resume_queue(app: "AxtuiApp", _: str) -> None:
    if not app.session.queue.rows.length():
        raise Invalid("The queue is empty.")
    app.session.queue.resume_all()


ACTIONS = [
    Action("input_submit_steer", "composer", "Steer: correct the model while it works", steer, "steer", "[TEXT]"),
    Action("steer_hurry", "composer", "Hurry a waiting correction", hurry, "hurry"),
    Action("session_interrupt", "composer", "Interrupt, and pause the queue", interrupt, "stop"),
    Action("queue_open", "composer", "Manage the follow-ups", lambda app, _: app.open(QueueDialog(app)), "queue"),
    Action("queue_resume", "composer", "Resume the paused queue", resume_queue, "resume-queue"),
    Action("queue_steer_row", "composer", "", lambda app, row_id: steer_row(app, row_id)),
]
