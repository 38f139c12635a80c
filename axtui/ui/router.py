"""From a key to what it does.

Keys are handled here, one after another, rather than by widgets with their own message queues.
That is what keeps a steer or an Enter from overtaking the letters typed just before it.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events

from axtui.ui.action import Action, Context
from axtui.ui.controls.composing import attach_dropped_image

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_COMPOSING: tuple[Context, ...] = ("composer", "editor", "global")


def _typed_character(event: events.Key) -> str:
    character = event.character or ""
    modified = "ctrl+" in event.key or "alt+" in event.key or "super+" in event.key
    return "" if modified or character < " " or character == "\x7f" else character


class Router:
    def __init__(self, app: "AxtuiApp") -> None:
        self._app = app

    async def key(self, event: events.Key) -> None:
        app, character = self._app, _typed_character(event)
        field, contexts = app.field, app.dialog.contexts if app.dialog else _COMPOSING
        action = app.keymap.action(character.strip() or event.key, contexts)
        if field and app.keymap.modal and (character or event.key == "escape"):
            if field.normal_mode and character and action:
                await self.run(lambda: self.perform(action))
                return
            if field.vim.wants(character):
                await self.run(lambda: field.vim.press(character))
                return
        if field and character:
            await self.run(lambda: field.insert(character), only_text=True)
        elif action:
            await self.run(lambda: self.perform(action), only_text=action.context == "editor")

    async def paste(self, text: str) -> None:
        app, text = self._app, text.replace("\r\n", "\n").replace("\r", "\n")
        if field := app.field:
            await self.run(lambda: None if not app.dialog and attach_dropped_image(app, text) else field.paste(text))

    async def perform(self, action: Action, argument: str = "") -> None:
        app = self._app
        result: object
        if action.run:
            result = action.run(app, argument)
        else:
            # A click can answer an approval that the keyboard has not turned to.
            handler = getattr(app.dialog or app.waiting, action.id, None)
            result = handler(argument) if handler else None
        if inspect.isawaitable(result):
            await result

    async def run(self, work: Callable[[], object], only_text: bool = False) -> None:
        """Does what the user asked for, says why if it fails, and shows the result at once."""
        app, field = self._app, self._app.field
        before = field.shown if field else ""
        if not only_text:
            app.frame.message = None
        try:
            if inspect.isawaitable(result := work()):
                await result
            if field and field is app.field and field.shown != before and app.dialog:
                app.dialog.typed()
            if not app.dialog:
                app.completer.update()
        except Exception as error:
            app.report(error)
        app.composer.save_soon()
        # The hints depend on the draft's first letters alone.
        if only_text and field and field.shown[:2] == before[:2]:
            app.frame.draw_field()
        else:
            app.redraw()
