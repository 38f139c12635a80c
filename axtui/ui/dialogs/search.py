"""Search in the transcript, which stays in view above the field."""

from typing import TYPE_CHECKING

from axtui.ui.action import Context
from axtui.ui.dialogs.base import Hints, Prompt
from axtui.ui.editing.field import Field

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

# A search reads the whole session, so it waits for a pause in the typing.
PAUSE = 0.15


class SearchDialog(Prompt):
    contexts: tuple[Context, ...] = ("list", "dialog", "editor", "global")

    def __init__(self, app: "AxtuiApp", text: str) -> None:
        super().__init__(app, "Search", Field(text, "Text in this session"), lambda text: None)
        self._searched, self._total, self._number = "", 0, 0
        self._search()

    def _search(self) -> bool:
        """Whether the text was new."""
        if self.field.text == self._searched:
            return False
        if self.app.transcript.load_more():
            # A page at a time, so that keys are answered meanwhile.
            self.app.timers.start("search", 0, self._search)
            return True
        self._searched = self.field.text
        self._total = self._number = self.app.transcript.search(self._searched)
        self.app.redraw_soon()
        return True

    def typed(self) -> None:
        self.app.timers.start("search", PAUSE, self._search)

    def note(self) -> str:
        if self.field.text != self._searched:
            return "searching"
        return f"{self._number:,} of {self._total:,}" if self._total else "no match" if self._searched else ""

    def hints(self) -> Hints:
        return [("list_up", "older"), ("list_down", "newer"), ("dialog_close", "close")]

    def _step(self, direction: int) -> None:
        if not self._search():
            self._number = self.app.transcript.search_next(direction)

    def list_up(self, _: str) -> None:
        self._step(-1)

    def list_down(self, _: str) -> None:
        self._step(1)

    async def dialog_accept(self, _: str) -> None:
        self._step(-1)

    def closed(self) -> None:
        self.app.timers.cancel("search")
        self.app.transcript.end_search()
