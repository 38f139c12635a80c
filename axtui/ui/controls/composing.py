"""Sending the draft, and what goes with it."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from axtui.errors import Invalid
from axtui.runtime.commands import kind_of
from axtui.runtime.mentions import IMAGE_SUFFIXES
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
    # A half-typed command is completed. A path is only if the user has picked one, since @ also occurs in prose.
    completer, token = app.completer, app.completer.token
    if token == composer.field.shown and token.startswith("/") and (token != "/" or completer.position):
        if await completer.accept() and session.command(composer.field.shown[1:-1]).needs_argument:
            return
        composer.field.set_text(composer.field.shown.rstrip())
    elif completer.position and await completer.accept():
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
    composer.remember(draft.text)


def attach(app: "AxtuiApp", argument: str) -> None:
    if not argument:
        raise Invalid("Name the file: /attach PATH")
    path = _named_file(app, argument)
    load_attachment(path)
    if str(path) not in app.composer.attachments:
        app.composer.attachments.append(str(path))


def attach_dropped_image(app: "AxtuiApp", pasted: str) -> bool:
    """A terminal turns a dropped file into a paste of its path."""
    name = pasted.strip()
    if not name.rstrip("'\"").lower().endswith(IMAGE_SUFFIXES) or kind_of(app.composer.field.shown) != "followup":
        return False
    try:
        attach(app, name)
    except Invalid:
        return False
    return True


def _named_file(app: "AxtuiApp", name: str) -> Path:
    name = unquote(name.removeprefix("file://")) if name.startswith("file://") else name
    path = app.session.directory / os.path.expanduser(name)
    if not os.path.exists(path) and len(words := _shell_words(name)) == 1:
        return app.session.directory / os.path.expanduser(words[0])
    return path


def _shell_words(text: str) -> list[str]:
    """A terminal quotes the path of a dropped file."""
    try:
        return shlex.split(text)
    except ValueError:
        return []


def detach(app: "AxtuiApp", _: str) -> None:
    app.composer.attachments.clear()


async def complete(app: "AxtuiApp", _: str) -> None:
    if not await app.completer.accept() and not app.composer.field.shown and app.waiting:
        focus_approval(app, "")


def delete_or_quit(app: "AxtuiApp", _: str) -> None:
    if app.composer.field.shown:
        delete_right(app.composer.field)
    else:
        app.quit_on_second_press("delete_or_quit")


ACTIONS = [
    Action("input_submit", "composer", "Send the draft, or queue it while the model works", submit),
    Action("input_complete", "composer", "Complete a /command or @path; with no draft, answer an approval", complete),
    Action("delete_or_quit", "composer", "Delete to the right; twice with no draft, quit", delete_or_quit),
    Action("attach", "composer", "Attach a file or image to the next message", attach, "attach", "PATH"),
    Action("detach", "composer", "Remove the draft's attachments", detach, "detach"),
]
