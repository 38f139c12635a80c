"""The window title and the bell: how the user learns that a turn has ended or needs them."""

from typing import TYPE_CHECKING

from axtui.ui.pieces import one_line
from axtui.ui.textual_private import write_to_terminal

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


class Attention:
    def __init__(self, app: "AxtuiApp") -> None:
        self._app = app
        self._state = ""
        self.watched = False
        """Whether the terminal has said that it has the focus. Many never say."""

    def update(self) -> None:
        app, session = self._app, self._app.session
        if app.waiting:
            state = "needs you"
        elif session.busy:
            state = "working"
        elif self._state in ("", "ready"):
            state = "ready"
        else:
            state = {"finished": "done", "interrupted": "ready", "error": "failed"}[session.turns.last_outcome]
        if state == self._state:
            return
        self._state, title = state, one_line(f"{state} · {session.directory.name} · axtui")
        sequence = f"\x1b]2;{title}\x1b\\"
        if state in ("needs you", "done", "failed") and not self.watched:
            sequence += {"bell": "\a", "desktop": f"\x1b]9;{title}\x1b\\", "off": ""}[session.settings.notify]
        write_to_terminal(app, sequence)
