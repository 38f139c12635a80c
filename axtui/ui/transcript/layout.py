"""Lays out the parts of the conversation that are asked for, and remembers a bounded number of them."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from axtui.ui.render.blocks import Block, Line, Loader
from axtui.ui.render.outline import Outline
from axtui.ui.theme import Palette
from axtui.ui.transcript.conversation import Conversation
from axtui.ui.transcript.entries import Entry, KeyLabel

_MOST_BLOCKS = 400
_MOST_OUTLINES = 150

_loads: dict[Loader, threading.Thread] = {}


class OutOfTime(Exception):
    """The work done so far is kept, so the same request gets further next time."""


class Place(NamedTuple):
    entry: int
    block: int = 0
    row: int = 0


Placed = tuple[Place, Line]
END = 1 << 60


def _loaded(loader: Loader) -> bool:
    """Importing a parser or compiling a lexer can take longer than a key may wait, so a thread does it."""
    if loader not in _loads:
        _loads[loader] = threading.Thread(target=loader[0], args=loader[1:], name="load-syntax", daemon=True)
        _loads[loader].start()
    return not _loads[loader].is_alive()


class Layout:
    def __init__(self, palette: Palette, keys: KeyLabel) -> None:
        self.conversation = Conversation()
        self.palette = palette
        self.width = 0
        self.all_unfolded = False
        self._deadline: float | None = None
        self._keys = keys
        self._lines: OrderedDict[Block, list[Line]] = OrderedDict()
        self._outlines: OrderedDict[Entry, tuple[tuple[int, bool], Outline]] = OrderedDict()

    def start_over(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._outlines.clear()

    def restyle(self, width: int, palette: Palette) -> None:
        if (width, palette) != (self.width, self.palette):
            self.width, self.palette = width, palette
            self._lines.clear()

    def is_unfolded(self, entry: Entry) -> bool:
        return entry.foldable and (self.all_unfolded if entry.unfolded is None else entry.unfolded)

    @contextmanager
    def until(self, deadline: float | None) -> Iterator[None]:
        """Within this, new work after that `time.monotonic()` raises `OutOfTime`."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = None

    def check_time(self) -> None:
        if self._deadline is not None and time.monotonic() > self._deadline:
            raise OutOfTime

    def outline(self, number: int) -> Outline:
        entry = self.conversation[number]
        state = entry.version, self.is_unfolded(entry)
        known = self._outlines.get(entry)
        if known is None or known[0] != state:
            known = self._outlines[entry] = state, entry.outline(state[1], self._keys)
            if len(self._outlines) > _MOST_OUTLINES:
                self._outlines.popitem(last=False)
        self._outlines.move_to_end(entry)
        while not known[1].advance():
            self.check_time()
        return known[1]

    def lines(self, block: Block) -> list[Line]:
        lines = self._lines.get(block)
        if lines is not None:
            self._lines.move_to_end(block)
            return lines
        if self._deadline is not None and (loader := block.loader()) and not _loaded(loader):
            raise OutOfTime
        lines = self._lines[block] = block.lines(self.width, self.palette)
        if len(self._lines) > _MOST_BLOCKS:
            self._lines.popitem(last=False)
        self.check_time()
        return lines

    def down(self, start: Place) -> Iterator[Placed]:
        """The rows from `start` on. If folding has taken that place away, from the start of its entry."""
        number, block, row = max(start, Place(self.conversation.first))
        while number <= self.conversation.last:
            outline = self.outline(number)
            for index in range(block if block < len(outline) else 0, len(outline)):
                lines = self.lines(outline[index])
                for y in range(min(row, len(lines) - 1), len(lines)):
                    yield Place(number, index, y), lines[y]
                row = 0
            number, block = number + 1, 0

    def up(self, start: Place | None = None) -> Iterator[Placed]:
        """The rows before `start`, or before the end, nearest first."""
        number, block, row = min(start or Place(END), Place(self.conversation.last, END))
        while self.conversation.reaches(number):
            outline = self.outline(number)
            for index in range(min(block if row else block - 1, len(outline) - 1), -1, -1):
                lines = self.lines(outline[index])
                for y in range(min(row if index == block else END, len(lines)) - 1, -1, -1):
                    yield Place(number, index, y), lines[y]
            number, block = number - 1, END
