"""What an empty session shows: the few keys worth knowing first."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui import __version__
from axtui.ui.pieces import indented
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_KEYS = {
    "input_submit": "send; while the model works, queue a follow-up",
    "input_submit_steer": "correct the model while it works",
    "session_interrupt": "interrupt",
    "input_newline": "new line",
    "help_open": "every command and key",
}


def welcome(app: "AxtuiApp") -> list[Row]:
    palette = app.palette
    rows: list[Row] = [
        [],
        [Segment("axtui", palette.accent + palette.bold), Segment(f" {__version__}", palette.muted)],
        [],
    ]
    labels = {action: label for action in _KEYS if (label := app.keymap.label(action))}
    width = max(map(len, labels.values()), default=0) + 2
    for action, label in labels.items():
        rows.append([Segment(label.ljust(width), palette.accent), Segment(_KEYS[action], palette.muted)])
    return indented(rows, 3)
