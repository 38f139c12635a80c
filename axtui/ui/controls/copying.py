"""Copying from the conversation, as its exact source."""

from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.ui.action import Action
from axtui.ui.dialogs.base import Choice, Picker
from axtui.ui.pieces import counted

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def copy_text(app: "AxtuiApp", text: str) -> None:
    from axtui.ui.clipboard import copy

    copy(app, text)


def copy_answer(app: "AxtuiApp", _: str) -> None:
    if not (answer := app.transcript.last_answer()):
        raise Invalid("There is no answer to copy yet.")
    copy_text(app, answer)


def copy_code(app: "AxtuiApp", _: str) -> None:
    blocks = app.transcript.code_blocks()
    if not blocks:
        raise Invalid("No answer has a code block yet.")
    choices = [
        Choice(
            source, source[:200], aside=" · ".join(filter(None, [language, counted(source.count("\n") + 1, "line")]))
        )
        for language, source in blocks
    ]
    app.open(Picker(app, "Copy a code block, newest first", choices, lambda source: copy_text(app, source)))


ACTIONS = [
    Action("copy_answer", "composer", "Copy the last answer", copy_answer, "copy"),
    Action("copy_code", "composer", "Copy a code block", copy_code, "copy-code"),
]
