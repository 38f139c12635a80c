"""A widget that shows ready-made rows, and sends the terminal only those that changed."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from axtui.ui import textual_private
from axtui.ui.render.text import Row, fit, row_cells

_BLANK: Row = []
_STYLE_LIMIT = 2000


class _Painter:
    """Turns rows into Textual strips or escape sequences, for one width and base style."""

    def __init__(self, view: Widget, width: int, base: Style) -> None:
        self.key = (width, base)
        self._app = view.app
        # Keyed by identity, since hashing a Style runs Python code. Each value keeps its key's object alive.
        self._styles: dict[int, tuple[Style | None, Style | None, str]] = {}
        self._strips: dict[int, tuple[Row, Strip]] = {}
        self._sequences: dict[int, tuple[Row, str, int]] = {}

    def keep_only(self, rows: Sequence[Row]) -> None:
        wanted = set(map(id, rows))
        for cache in self._strips, self._sequences:
            for key in cache.keys() - wanted:
                del cache[key]

    def strip(self, row: Row) -> Strip:
        if id(row) not in self._strips:
            shown, used = self._fitted(row)
            padded = [*shown, Segment(" " * (self.key[0] - used))]
            segments = [Segment(text, self._style(style)[1]) for text, style, _ in padded]
            self._strips[id(row)] = row, Strip(segments, self.key[0])
        return self._strips[id(row)][1]

    def sequence(self, row: Row, over: Row | None) -> str:
        """Writes `row`, and blanks what is left of the row that was there, or of the whole width."""
        _, sequence, used = self._encoded(row)
        spare = (self.key[0] if over is None else self._encoded(over)[2]) - used
        return sequence + self._style(None)[2] + " " * spare if spare > 0 else sequence

    def _encoded(self, row: Row) -> tuple[Row, str, int]:
        known = self._sequences.get(id(row))
        if known is None:
            shown, used = self._fitted(row)
            sequence = "".join([self._style(style)[2] + text for text, style, _ in shown])
            known = self._sequences[id(row)] = row, sequence, used
        return known

    def _fitted(self, row: Row) -> tuple[Row, int]:
        used = row_cells(row)
        if used > self.key[0]:
            row = fit(row, self.key[0])
            used = row_cells(row)
        return row, used

    def _style(self, style: Style | None) -> tuple[Style | None, Style | None, str]:
        known = self._styles.get(id(style))
        if known is None:
            if len(self._styles) > _STYLE_LIMIT:
                self._styles.clear()
            shown = self.key[1] + style
            codes = textual_private.style_codes(self._app, shown) if shown else ""
            known = self._styles[id(style)] = style, shown, f"\x1b[0;{codes}m" if codes else "\x1b[0m"
        return known


class LineView(Widget, can_focus=False):
    """It draws every cell of its region itself. CSS sizes and places it, and Textual's themes play no part."""

    ALLOW_SELECT = False
    auto_links = False

    _rows: Sequence[Row] = ()
    _base = Style()
    _painter: _Painter | None = None

    @property
    def rows(self) -> Sequence[Row]:
        return self._rows

    def show(self, rows: Sequence[Row], base: Style) -> None:
        """Puts `rows` on screen, from the top, over `base`. A row must not be changed afterwards."""
        before, restyled = self._rows, base != self._base
        self.set_rows(rows, base)
        if not self.is_mounted or not self.is_attached:
            return
        width, height = self.outer_size
        changed = [y for y in range(height) if restyled or _row_at(before, y) != _row_at(rows, y)]
        if not changed:
            return
        region = textual_private.uncovered_region(self)
        if region is None:
            self.refresh(*(Region(0, y, width, 1) for y in changed))
            return
        # Nothing needs compositing, so skip the messages, the frame timer and the cutting of strips.
        sequence = self._painter_for(region.width).sequence
        x, top = region.x + 1, region.y + 1
        frame = [
            f"\x1b[{top + y};{x}H{sequence(_row_at(rows, y), None if restyled else _row_at(before, y))}"
            for y in changed
            if y < region.height
        ]
        textual_private.write_frame(self, "".join(frame) + "\x1b[0m")

    def set_rows(self, rows: Sequence[Row], base: Style) -> None:
        """`show` without the repaint, for when Textual is about to paint the whole widget."""
        if self._painter:
            self._painter.keep_only([*self._rows, *rows, _BLANK])
        self._rows, self._base = list(rows), base

    def render_lines(self, crop: Region) -> list[Strip]:
        width = self.outer_size.width
        strip = self._painter_for(width).strip
        strips = [strip(_row_at(self._rows, y)) for y in crop.line_range]
        return strips if crop.width == width else [each.crop(crop.x, crop.right) for each in strips]

    def render_line(self, y: int) -> Strip:
        return self.render_lines(Region(0, y, self.outer_size.width, 1))[0]

    def _painter_for(self, width: int) -> _Painter:
        key = (width, self._base)
        if self._painter is None or self._painter.key != key:
            self._painter = _Painter(self, *key)
        return self._painter


def _row_at(rows: Sequence[Row], y: int) -> Row:
    return rows[y] if y < len(rows) else _BLANK
