"""Starting, finding and forking sessions."""

import time
from itertools import islice
from typing import TYPE_CHECKING

from axtui.errors import Conflict, Invalid
from axtui.runtime.fork import fork
from axtui.store.sessions import SessionInUse
from axtui.ui.action import Action
from axtui.ui.dialogs.base import Choice, Picker

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

FORK_POINTS = 5000


def _when(milliseconds: int) -> str:
    then = time.localtime(milliseconds / 1000)
    return time.strftime("today %H:%M" if then[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M", then)


def _require_own_session(app: "AxtuiApp") -> None:
    if app.session.info.parent_id:
        raise Conflict("This is a subagent. Go /back to its session first.")


def _require_idle(app: "AxtuiApp") -> None:
    _require_own_session(app)
    if app.session.busy:
        raise Conflict(
            f"This session is busy. Let it finish, or interrupt it with {app.keymap.label('session_interrupt')}."
        )


def new_session(app: "AxtuiApp", _: str) -> None:
    _require_own_session(app)
    old, new = app.session, app.runtime.new_session()
    new.model.inherit(old.model)
    turn = old.turns.current
    if turn and turn.row:
        # It came from the queue, so the rows behind it, and the draft, were meant for the new session.
        old.queue.rows.give_line_to(new.id)
        app.composer.hand_over(new)
    app.switch_to(new)


def open_session(app: "AxtuiApp", session_id: str) -> None:
    if session_id == app.session.id:
        return
    _require_idle(app)
    try:
        app.switch_to(app.runtime.session(session_id))
    except SessionInUse:
        choices = [Choice("fork", "Fork it", "work here on a copy of its conversation"), Choice("", "Leave it")]
        intro = "That session is open in another axtui, and only one can write to it."
        app.open(
            Picker(
                app, "Session in use", choices, lambda chosen: _fork(app, session_id, None) if chosen else None, intro
            )
        )


def pick_session(app: "AxtuiApp", session_id: str) -> None:
    if session_id:
        open_session(app, session_id)
        return
    choices = [
        Choice(
            info.id, info.title or "(untitled)", aside="this one" if info.id == app.session.id else _when(info.updated)
        )
        for info in app.runtime.sessions.recent(app.session.directory)
    ]
    picker = Picker(app, "Sessions in this folder", choices, lambda chosen: open_session(app, chosen))
    picker.empty = "Nothing matches." if choices else "This folder has no sessions yet."
    app.open(picker)


def _fork(app: "AxtuiApp", session_id: str, before: str | None) -> None:
    _require_idle(app)
    app.switch_to(app.runtime.session(fork(app.runtime.database, session_id, before)))
    app.flash("This is a fork. The original session and your files are as they were.")


def pick_fork_point(app: "AxtuiApp", _: str) -> None:
    log = app.session.history.log
    said = [message for kind in ("typed", "correction") for message in islice(log.backwards(kind=kind), FORK_POINTS)]
    if not said:
        raise Invalid("There is nothing to fork yet.")
    said.sort(key=lambda message: -message.created)
    choices = [Choice("", "(the whole conversation)")]
    choices += [Choice(message.id, message.text[:400], aside=_when(message.created)) for message in said]
    intro = "The fork ends before the message that you choose, and has it as its draft."
    app.open(Picker(app, "Fork", choices, lambda chosen: _fork(app, app.session.id, chosen or None), intro))


ACTIONS = [
    Action("session_new", "composer", "Start a new session", new_session, "new", waits_its_turn=True),
    Action("session_pick", "composer", "Find and open another session", pick_session, "sessions", "[ID]"),
    Action("session_fork", "composer", "Fork this session from one of your messages", pick_fork_point, "fork"),
]
