"""A buffer in a window of rows, which scrolls to keep the cursor in view."""

from functools import cached_property
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from axtui.ui.editing.buffer import Buffer
from axtui.ui.editing.layout import Layout, lay_out, styled
from axtui.ui.render.text import Row
from axtui.ui.theme import Palette

if TYPE_CHECKING:
    from axtui.ui.editing.vim import Vim


class Field(Buffer):
    def __init__(self, text: str = "", placeholder: str = "", masked: bool = False) -> None:
        super().__init__(text)
        self.placeholder = placeholder
        self.cursor_cell = (0, 0)
        """Column and row in the latest `rows`."""
        self.normal_mode = False
        """Under a modal keymap."""
        self._masked = masked
        self._width = 80
        self._top_offset = 0
        self._window = Layout([], 0, 0)

    def rows(self, width: int, height: int, palette: Palette, focused: bool = True) -> list[Row]:
        """As many as the text needs, up to `height`."""
        self._width = width = max(width, 4)
        layout = lay_out(self, width, height, self._masked)
        top = next((index for index, line in enumerate(layout.lines) if line[-1][0] >= self._top_offset), 0)
        top = max(0, min(top, layout.cursor_line, len(layout.lines) - height), layout.cursor_line - height + 1)
        self._window = Layout(layout.lines[top : top + height], layout.cursor_line - top, layout.cursor_column)
        self._top_offset = layout.lines[top][0][0]
        self.cursor_cell = (layout.cursor_column, layout.cursor_line - top)
        if not self.shown and self.placeholder:
            first = palette.muted + Style(reverse=focused)
            return [[Segment(self.placeholder[0], first), Segment(self.placeholder[1:], palette.muted)]]
        return [styled(self, line, palette, focused) for line in self._window.lines]

    @cached_property
    def vim(self) -> "Vim":
        from axtui.ui.editing.vim import Vim

        return Vim(self)

    def move_vertically(self, step: int) -> bool:
        """Whether there was a row to move to."""
        layout = lay_out(self, self._width, 1, self._masked)
        line = layout.cursor_line + step
        if not 0 <= line < len(layout.lines):
            return False
        self.cursor = layout.offset_at(line, layout.cursor_column)
        return True

    def click(self, column: int, row: int) -> None:
        if 0 <= row < len(self._window.lines):
            self.cursor = min(self._window.offset_at(row, column), len(self.shown))
