"""Text picked with the mouse. It is copied from the source, so it has no margins and no breaks from wrapping."""

from bisect import bisect_left
from typing import NamedTuple

from rich.style import Style

from axtui.ui.render.blocks import Line
from axtui.ui.render.text import Row, clean, index_at, mark, row_text
from axtui.ui.transcript.layout import Layout, Place


class Point(NamedTuple):
    place: Place
    column: int


class Selection(NamedTuple):
    anchor: Point
    head: Point

    def _span(self, place: Place, line: Line) -> tuple[int, int]:
        """The selected characters of the line's clean source."""
        first, last = sorted(self)
        text = clean(line.source or "")[line.start : line.end]
        start = index_at(text, first.column - line.margin) if place == first.place else 0
        end = index_at(text, last.column + 1 - line.margin) if place == last.place else len(text)
        return line.start + start, line.start + end

    def highlight(self, place: Place, line: Line, row: Row, style: Style) -> Row:
        if not min(self).place <= place <= max(self).place or not line.source:
            return row
        start, end = self._span(place, line)
        shift = index_at(row_text(row), line.margin) - line.start
        return mark(row, start + shift, end + shift, style)

    def text(self, layout: Layout) -> str:
        parts: list[str] = []
        for place, line in layout.down(min(self).place):
            if place > max(self).place:
                break
            if line.source is not None:
                start, end = (_source_index(line.source, index) for index in self._span(place, line))
                if parts and not line.continues:
                    parts.append("\n")
                whole_item = start == 0 < end and (parts or min(self).column < line.margin)
                parts.append((line.bullet if whole_item else "") + line.source[start:end])
        return "".join(parts).strip("\n")


def _source_index(source: str, index: int) -> int:
    """Where in `source` its clean text has reached `index`. A tab or a stand-in is longer than its source."""
    if source.isprintable():
        return index
    return bisect_left(range(len(source)), index, key=lambda size: len(clean(source[:size])))
