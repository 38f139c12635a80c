"""Sending the draft, and what goes with it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.runtime.commands import kind_of
from axtui.tools.attachments import load_attachment
from axtui.ui.action import Action
from axtui.ui.controls.editing import delete_right
from axtui.ui.dialogs.approval import focus_approval

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


async def submit(app: "AxtuiApp", _: str) -> None:
    composer, session = app.composer, app.session
    if not composer.has_text:
        return
    draft = composer.draft
    if kind_of(draft.text) == "followup":
        await session.submit(draft.text, draft.attachments, from_draft=True)
        composer.sent()
        app.transcript.follow()
        return
    # A command may look at the composer or fill it, and leaves the attachments for the next message.
    composer.field.reset()
    composer.save()
    try:
        await session.submit(draft.text)
    except Exception:
        composer.field.paste(draft.text)
        raise


def attach(app: "AxtuiApp", argument: str) -> None:
    if not argument:
        raise Invalid("Name the file: /attach PATH")
    path = app.session.directory / Path(argument).expanduser()
    if not path.exists() and len(words := _shell_words(argument)) == 1:
        path = app.session.directory / Path(words[0]).expanduser()
    load_attachment(path)
    if str(path) not in app.composer.attachments:
        app.composer.attachments.append(str(path))


def _shell_words(text: str) -> list[str]:
    """A terminal quotes the path of a dropped file."""
    try:
        return shlex.split(text)
    except ValueError:
        return []


def detach(app: "AxtuiApp", _: str) -> None:
    app.composer.attachments.clear()


def complete(app: "AxtuiApp", _: str) -> None:
    if not app.composer.field.shown and app.waiting:
        focus_approval(app, "")


def delete_or_quit(app: "AxtuiApp", _: str) -> None:
    if app.composer.field.shown:
        delete_right(app.composer.field)
    else:
        app.quit_on_second_press("delete_or_quit")


ACTIONS = [
    Action("input_submit", "composer", "Send the draft, or queue it while the model works", submit),
    Action("input_complete", "composer", "With no draft, answer the open approval", complete),
    Action("delete_or_quit", "composer", "Delete to the right; twice with no draft, quit", delete_or_quit),
    Action("attach", "composer", "Attach a file or image to the next message", attach, "attach", "PATH"),
    Action("detach", "composer", "Remove the draft's attachments", detach, "detach"),
]
