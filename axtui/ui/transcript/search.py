"""Finds text in the conversation, ignoring case. Only the blocks whose source holds it are laid out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from axtui.ui.render.blocks import Line
from axtui.ui.render.text import Row, Span, clean, index_at, mark, row_text
from axtui.ui.transcript.entries import Entry
from axtui.ui.transcript.layout import END, Layout, Place, Placed


class _Match(NamedTuple):
    """It names no row, so it outlasts a resize."""

    entry: int
    block: int
    nth: int


class Search:
    def __init__(self, text: str, layout: Layout) -> None:
        self._layout = layout
        self._text = text.lower()
        self._pattern = re.compile(re.escape(text), re.IGNORECASE)
        self._hidden_marks = [each for each in "*`" if each not in text]
        self._current: _Match | None = None
        self._opened: tuple[Entry, bool | None] | None = None
        self.total = sum(map(self._count_in, layout.conversation.newest_first()))
        self.number = 0
        """Of the current match, counted from the oldest."""

    def step(self, direction: int) -> Place | None:
        """Goes to the next match in that direction, round the ends."""
        step = 1 if direction > 0 else -1
        found = next(self._matches(self._current, step), None) if self._current else None
        if found:
            self.number = min(self.total, max(1, self.number + step))
        else:
            found = next(self._matches(None, step), None)
            self.number = 0 if not found else 1 if step > 0 else self.total
        self._current = found
        return self._in_block(found.entry, found.block)[found.nth][0] if found else None

    def refold(self) -> None:
        """Undoes the unfolding that showed the current match."""
        if self._opened:
            entry, before = self._opened
            entry.unfolded, self._opened = before, None

    def highlight(self, shown: list[Placed]) -> list[Row]:
        palette, current = self._layout.palette, self._current
        here: list[tuple[Place, int]] = []
        if current and any(place[:2] == current[:2] for place, _ in shown):
            here = self._in_block(current.entry, current.block)[current.nth :][:1]
        rows = []
        for place, line in shown:
            row = line.row
            for start, end in self._spans(line):
                began_on = place if start >= line.start else place._replace(row=place.row - 1)
                style = palette.current_match if (began_on, start) in here else palette.match
                shift = index_at(row_text(row), line.margin) - line.start
                row = mark(row, max(start, line.start) + shift, min(end, line.end) + shift, style)
            rows.append(row)
        return rows

    def _count(self, source: str, is_markdown: bool) -> int:
        for each in self._hidden_marks if is_markdown else ():
            source = source.replace(each, "")
        return source.lower().count(self._text)

    def _count_in(self, entry: Entry) -> int:
        return sum([self._count(text, entry.is_markdown) for text in entry.texts()])

    def _matches(self, after: _Match | None, step: int) -> Iterator[_Match]:
        conversation = self._layout.conversation
        number = after.entry if after else conversation.first if step > 0 else conversation.last
        while conversation.reaches(number):
            entry = conversation[number]
            if self._count_in(entry):
                self.refold()
                self._opened, entry.unfolded = (entry, entry.unfolded), True
                yield from self._matches_in(number, after if after and after.entry == number else None, step)
            number += step
        self.refold()

    def _matches_in(self, number: int, after: _Match | None, step: int) -> Iterator[_Match]:
        outline = self._layout.outline(number)
        is_markdown = self._layout.conversation[number].is_markdown
        first = min(after.block if after else 0 if step > 0 else END, len(outline) - 1)
        for index in range(first, len(outline) if step > 0 else -1, step):
            if self._count(outline[index].text, is_markdown):
                for nth in range(len(self._in_block(number, index)))[::step]:
                    match = _Match(number, index, nth)
                    if not after or (match > after if step > 0 else match < after):
                        yield match

    def _in_block(self, number: int, index: int) -> list[tuple[Place, int]]:
        """The row on which each match begins, and where in that row's clean source."""
        return [
            (Place(number, index, y), start)
            for y, line in enumerate(self._layout.lines(self._layout.outline(number)[index]))
            for start, _ in self._spans(line)
            if start >= line.start
        ]

    def _spans(self, line: Line) -> list[Span]:
        """Of the matches that touch this row. One may begin on the row above."""
        reach = len(self._text)
        found = self._pattern.finditer(clean(line.source or ""), max(0, line.start - reach), line.end + reach)
        return [each.span() for each in found if each.end() > line.start and each.start() < line.end]
