"""Finds text in the conversation, ignoring case. Only the blocks whose source holds it are laid out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from axtui.ui.render.blocks import Block, Line
from axtui.ui.render.text import Row, clean, index_at, mark, row_text
from axtui.ui.theme import Palette
from axtui.ui.transcript.entries import Entry
from axtui.ui.transcript.layout import END, Layout, Place


class Match(NamedTuple):
    place: Place
    start: int
    """In the clean source of that row's line."""


class Search:
    def __init__(self, text: str, layout: Layout) -> None:
        self._layout = layout
        self._text = text.lower()
        self._pattern = re.compile(re.escape(text), re.IGNORECASE)
        self._marks = [each for each in "*`" if each not in text]
        self.current: Match | None = None
        self.total = sum(map(self._count_in, layout.conversation.newest_first()))
        self.number = 0
        """Of the current match, counted from the oldest."""

    def _count(self, source: str, is_markdown: bool) -> int:
        for each in self._marks if is_markdown else ():
            source = source.replace(each, "")
        return source.lower().count(self._text)

    def _count_in(self, entry: Entry) -> int:
        return sum([self._count(text, entry.is_markdown) for text in entry.texts()])

    def step(self, direction: int) -> Match | None:
        """Goes to the next match in that direction, round the ends, and unfolds its entry."""
        step = 1 if direction > 0 else -1
        found = next(self._matches(self.current, step), None) if self.current else None
        if found:
            self.number = min(self.total, max(1, self.number + step))
        else:
            found = next(self._matches(None, step), None)
            self.number = 0 if not found else 1 if step > 0 else self.total
        self.current = found
        return found

    def _matches(self, after: Match | None, step: int) -> Iterator[Match]:
        conversation = self._layout.conversation
        number = after.place.entry if after else conversation.first if step > 0 else conversation.last
        while conversation.reaches(number):
            entry = conversation[number]
            if self._count_in(entry):
                folding = entry.unfolded
                entry.unfolded = True
                yield from self._matches_in(number, after if after and after.place.entry == number else None, step)
                if not after or after.place.entry != number:  # nothing on screen came of it
                    entry.unfolded = folding
            number += step

    def _matches_in(self, number: int, after: Match | None, step: int) -> Iterator[Match]:
        outline = self._layout.outline(number)
        is_markdown = self._layout.conversation[number].is_markdown
        first = min(after.place.block if after else 0 if step > 0 else END, len(outline) - 1)
        for index in range(first, len(outline) if step > 0 else -1, step):
            if self._count(outline[index].text, is_markdown):
                for match in self._in_block(number, index, outline[index])[::step]:
                    if not after or (match > after if step > 0 else match < after):
                        yield match

    def _in_block(self, number: int, index: int, block: Block) -> list[Match]:
        return [
            Match(Place(number, index, y), start)
            for y, line in enumerate(self._layout.lines(block))
            for start, _ in self._spans(line)
            if start >= line.start
        ]

    def _spans(self, line: Line) -> list[tuple[int, int]]:
        """Of the matches that touch this row. One may begin on the row above."""
        reach = len(self._text) - 1
        found = self._pattern.finditer(clean(line.source or ""), 0, line.end + reach)
        return [each.span() for each in found if each.end() > line.start and each.start() < line.end]

    def highlight(self, place: Place, line: Line, palette: Palette) -> Row:
        row, current = line.row, self.current
        for start, end in self._spans(line):
            shift = index_at(row_text(row), line.margin) - line.start
            is_current = (
                current is not None
                and (current.place[:2], current.start) == (place[:2], start)
                and (current.place == place if start >= line.start else 0 < place.row - current.place.row <= 2)
            )
            style = palette.current_match if is_current else palette.match
            row = mark(row, max(start, line.start) + shift, min(end, line.end) + shift, style)
        return row
