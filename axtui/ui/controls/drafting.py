"""Other ways to a draft: earlier ones, and the user's own editor."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.files import read_text
from axtui.ui.action import Action
from axtui.ui.dialogs.base import Choice, Picker

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def search_history(app: "AxtuiApp", _: str) -> None:
    choices = [Choice(text, text[:2000]) for text in app.composer.history.entries()]
    picker = Picker(app, "What you sent in this folder", choices, app.composer.field.paste)
    picker.empty = "Nothing matches." if choices else "Nothing yet."
    app.open(picker)


async def open_editor(app: "AxtuiApp", _: str) -> None:
    editor, field = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi", app.composer.field
    app.composer.save()
    with tempfile.TemporaryDirectory(prefix="axtui-") as folder:
        path = Path(folder, "draft.md")
        path.write_text(field.text, encoding="utf-8")
        with app.suspend():  # The session goes on meanwhile, and the driver drops what it would draw.
            code = await asyncio.to_thread(subprocess.call, f"{editor} {shlex.quote(str(path))}", shell=True)
        if code:
            raise Invalid(f"{editor} ended with exit code {code}, so the draft is as it was.")
        field.set_text(read_text(path).removesuffix("\n"))


ACTIONS = [
    Action("history_search", "composer", "Search what you sent before", search_history, "history"),
    Action("editor_open", "composer", "Edit the draft in $EDITOR", open_editor, "editor"),
]
