"""Everything around the transcript: the sidebar, and the dock at the bottom with the composer in it."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual.geometry import Offset

from axtui.messages import Level
from axtui.ui.panel_view import PanelView
from axtui.ui.panels import jobs, subagents, todo, verdict
from axtui.ui.panels.followups import followups_section, followups_strip
from axtui.ui.panels.status import activity_line, status_line
from axtui.ui.pieces import boxed, indented, one_line, paragraph
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

SIDEBAR_FROM_COLUMNS = 110
_BLANK: Row = []
_PANELS = (subagents, verdict, todo, jobs)
_TEXT_COLUMN = 4  # the frame, a space, the prompt mark and a space


class Frame:
    def __init__(self, app: "AxtuiApp") -> None:
        self._app = app
        self.sidebar = PanelView("sidebar", self.draw)
        self.dock = PanelView("dock", self.draw)
        self.branch: str | None = None
        self.sidebar_wanted = True
        self.message: tuple[str, Level] | None = None
        self._above: list[Row] = []
        self._below: list[Row] = []
        self._field_top = 0

    def draw(self) -> None:
        app, (width, height) = self._app, self._app.size
        wide = self.sidebar_wanted and width >= SIDEBAR_FROM_COLUMNS
        self._draw_sidebar(wide, max(36, min(50, width // 4)))
        strip = [] if wide or app.dialog else indented(followups_strip(app, width - 2))
        others = [] if wide or app.dialog else [row for panel in _PANELS for row in panel.strip(app, width - 2)]
        top = [activity_line(app, width - 2, not strip), *self._message_rows(width - 2), *others]
        self._above = [_BLANK] * (app.session.busy and not app.dialog) + indented(top) + strip
        if not app.dialog and app.waiting:
            self._above += app.waiting.waiting_rows(width, max(5, min(height // 2, height - len(self._above) - 7)))
        self._below = indented([status_line(app, width - 2)])
        self.draw_field()

    def draw_field(self) -> None:
        """Enough after a key that changed nothing but text."""
        app, (width, height) = self._app, self._app.size
        room = height - len(self._above) - len(self._below)
        if app.dialog:
            middle = app.dialog.rows(width, min(room, max(14, height * 2 // 3)))
        else:
            middle = self._composer_rows(width, max(1, min(height // 3, room - 2)))
        offers = [] if app.dialog else app.completer.rows(width)[: max(0, room - len(middle))]
        rows = [*self._above, *offers, *middle, *self._below]
        self._field_top = len(self._above) + len(offers) + 1 + (app.dialog.field_row if app.dialog else 0)
        if app.field:
            # Input methods put their candidates at the terminal's own cursor.
            column, row = app.field.cursor_cell
            app.cursor_position = Offset(_TEXT_COLUMN + column, height - len(rows) + self._field_top + row)
        self.dock.show_at_height(rows, app.palette.base)

    def click_field(self, column: int, row: int) -> None:
        if self._app.field:
            self._app.field.click(column - _TEXT_COLUMN, row - self._field_top)

    def _composer_rows(self, width: int, height: int) -> list[Row]:
        app, palette = self._app, self._app.palette
        field = app.composer.field
        field.placeholder = (
            "Type a correction or a follow-up"
            if app.session.busy
            else "Ask for a change. / for commands, @ for files, ! for the shell"
        )
        first, *rest = field.rows(width - 6, height, palette)
        mode = [Segment("normal", palette.accent)] if field.normal_mode else []
        names = ", ".join(Path(path).name for path in app.composer.attachments)
        attached = [Segment(f"attached: {one_line(names)}", palette.accent)] if names else []
        return boxed(
            [[Segment("› ", palette.accent), *first], *indented(rest, 2)], width, palette.border, attached, mode
        )

    def _message_rows(self, width: int) -> list[Row]:
        if self.message is None:
            return []
        (text, level), palette = self.message, self._app.palette
        mark, style = {"info": ("", palette.text), "warning": ("! ", palette.warning), "error": ("✗ ", palette.error)}[
            level
        ]
        return paragraph(mark + text, style, width, 4)

    def _draw_sidebar(self, shown: bool, width: int) -> None:
        app, sidebar = self._app, self.sidebar
        if sidebar.display != shown:
            sidebar.display = shown
        if shown:
            if sidebar.outer_size.width != width:
                sidebar.styles.width = width
            height = sidebar.outer_size.height - 1
            sections = (panel.section(app, width - 4, height // 3) for panel in _PANELS)
            others = [row for section in sections if section for row in (_BLANK, *section)]
            rows = followups_section(app, width - 4, height - len(others)) + others
            sidebar.show([[], *indented(rows, 2)], app.palette.surface + app.palette.text)
