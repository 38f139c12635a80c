"""Completion of a slash command or an @path at the composer's cursor."""

import asyncio
import re
import time
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.runtime.mentions import as_mention
from axtui.runtime.tasks import spawn
from axtui.ui.dialogs.base import Choice
from axtui.ui.pieces import hint, one_line, spread
from axtui.ui.render.text import Row, tint

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp
    from axtui.ui.fuzzy import PathIndex

SHOWN = 7
INDEX_SECONDS = 20
_TOKEN = re.compile(r"(?:\A/[\w:.-]*|(?<!\S)@\S{0,200})\Z")


class Completer:
    def __init__(self, app: "AxtuiApp") -> None:
        self._app = app
        self.token = ""
        self.choices: list[Choice] = []
        self.position = 0
        self._search: asyncio.Task[None] | None = None
        self._index: asyncio.Task[PathIndex] | None = None
        self._indexed_at = 0.0

    def update(self) -> None:
        field = self._app.composer.field
        found = _TOKEN.search(field.shown, max(0, field.cursor - 202), field.cursor)
        token = found[0] if found and not self._app.composer.recalled else ""
        if token == self.token:
            return
        began, self.token, self.position = not self.token, token, 0
        if self._search:
            self._search.cancel()
        if token.startswith("@"):
            if self._index is None or (began and time.monotonic() - self._indexed_at > INDEX_SECONDS):
                self._index, self._indexed_at = spawn(self._list_files()), time.monotonic()
            self._search = spawn(self._find_paths(self._index, token[1:]))
        else:
            self.choices = self._commands(token[1:]) if token else []

    def close(self) -> None:
        """Until the token changes."""
        if self._search:
            self._search.cancel()
        self.choices = []

    def move(self, step: int) -> None:
        self.position = (self.position + step) % len(self.choices)

    async def accept(self) -> bool:
        if self._search and not self._search.done():
            await asyncio.wait([self._search])
        if not self.choices:
            return False
        field = self._app.composer.field
        field.replace(field.cursor - len(self.token), field.cursor, f"{self.choices[self.position].value} ")
        return True

    def rows(self, width: int) -> list[Row]:
        palette, top = self._app.palette, max(0, self.position - SHOWN + 1)
        column = min(width // 2, max((len(choice.label) for choice in self.choices), default=0)) + 2
        rows = []
        for index, choice in enumerate(self.choices[top : top + SHOWN], top):
            chosen = index == self.position
            label = Segment(one_line(choice.label).ljust(column) + " ", palette.text)
            left = [
                Segment(" › " if chosen else "   ", palette.accent),
                label,
                Segment(one_line(choice.detail), palette.muted),
            ]
            row = spread(left, [*hint(self._app, "input_complete", "completes"), Segment(" ")] if chosen else [], width)
            rows.append(tint(row, palette.selection) if chosen else row)
        return rows

    def _commands(self, typed: str) -> list[Choice]:
        matching = [command for name, command in self._app.session.commands().items() if typed in name]
        matching.sort(key=lambda command: (command.name != typed, not command.name.startswith(typed), command.name))
        return [Choice(f"/{each.name}", f"/{each.name} {each.usage}".strip(), each.summary) for each in matching]

    async def _list_files(self) -> "PathIndex":
        from axtui.tools.search import project_files
        from axtui.ui.fuzzy import PathIndex

        return await asyncio.to_thread(PathIndex, await project_files(self._app.session.directory))

    async def _find_paths(self, index: "asyncio.Task[PathIndex]", query: str) -> None:
        try:
            paths = await (await asyncio.shield(index)).find(query, 4 * SHOWN)
        except Exception as error:
            self._app.report(error)
        else:
            self.choices, self.position = [Choice(as_mention(path), path) for path in paths], 0
            self._app.frame.draw_field()
