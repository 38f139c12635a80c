"""A widget whose rows come from a function, and whose buttons work."""

from collections.abc import Callable

from rich.style import Style
from textual import events
from textual.message import Message

from axtui.ui.line_view import LineView
from axtui.ui.pieces import button_at
from axtui.ui.render.text import Row


class PanelView(LineView):
    class Clicked(Message):
        def __init__(self, view: "PanelView", column: int, row: int, action: str, argument: str) -> None:
            super().__init__()
            self.view, self.column, self.row, self.action, self.argument = view, column, row, action, argument

    def __init__(self, id: str, resized: Callable[[], None]) -> None:
        super().__init__(id=id)
        self._resized = resized
        self._height = 0

    def show_at_height(self, rows: list[Row], base: Style) -> None:
        """Takes exactly the height of `rows`. Only a change of that costs a layout."""
        if len(rows) == self._height:
            self.show(rows, base)
        else:
            self._height = self.styles.height = len(rows)
            self.set_rows(rows, base)
            self.refresh()

    def on_resize(self) -> None:
        self._resized()

    def on_click(self, event: events.Click) -> None:
        target = button_at(self.rows[event.y], event.x) if event.y < len(self.rows) else None
        action, argument = (target.action, target.argument) if target else ("", "")
        self.post_message(self.Clicked(self, event.x, event.y, action, argument))
