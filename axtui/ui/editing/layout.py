"""A buffer as rows on screen. Only the lines near the cursor are laid out, however long the text."""

from msgspec import Struct
from rich.cells import cell_len, split_graphemes
from rich.segment import Segment
from rich.style import Style

from axtui.ui.editing.buffer import CHIP, Buffer
from axtui.ui.render.text import Row, clean
from axtui.ui.theme import Palette

# A longer line is laid out in pieces of this many characters.
_PIECE = 2000
_CURSOR = Style(reverse=True)

Cell = tuple[int, str, int]
"""Where a grapheme starts in the buffer, how it looks, and its width."""


class Layout(Struct):
    lines: list[list[Cell]]
    """Each line of the text ends in a blank cell for its newline."""
    cursor_line: int
    cursor_column: int

    def offset_at(self, line: int, column: int) -> int:
        for offset, _, width in self.lines[line]:
            column -= width
            if column < 0:
                return offset
        return self.lines[line][-1][0]


def lay_out(buffer: Buffer, width: int, reach: int, masked: bool = False) -> Layout:
    """Covers at least `reach` lines before and after the cursor's, where there are so many."""
    text, cursor = buffer.shown, buffer.cursor
    start = _piece_start(text, cursor)
    for _ in range(reach):
        if start == 0 or cursor - start > reach * width:
            break
        start = _piece_start(text, start - 1)
    layout, cursor_found = Layout([], 0, 0), False
    while start <= len(text) and not (cursor_found and len(layout.lines) > layout.cursor_line + reach):
        newline = text.find("\n", start, start + _PIECE)
        end = newline if newline >= 0 else min(len(text), start + _PIECE)
        cells = _cells(buffer, start, end, masked)
        ends_line = end - start < _PIECE
        for line in _wrapped([*cells, (end, " ", 1)] if ends_line else cells, width):
            if line[0][0] <= cursor:
                layout.cursor_line = len(layout.lines)
                layout.cursor_column = sum(cell[2] for cell in line if cell[0] < cursor)
            layout.lines.append(line)
        start = end + ends_line
        cursor_found = start > cursor
    return layout


def styled(buffer: Buffer, line: list[Cell], palette: Palette, cursor_shown: bool) -> Row:
    row: Row = []
    for offset, look, _ in line:
        style = palette.accent if CHIP.match(buffer.shown, offset) else palette.text
        if cursor_shown and offset == buffer.cursor:
            style += _CURSOR
        if row and row[-1].style is style:
            row[-1] = Segment(row[-1].text + look, style)
        else:
            row.append(Segment(look, style))
    return row


def _piece_start(text: str, offset: int) -> int:
    return offset - (offset - text.rfind("\n", 0, offset) - 1) % _PIECE


def _cells(buffer: Buffer, start: int, end: int, masked: bool) -> list[Cell]:
    text = "•" * (end - start) if masked else buffer.shown[start:end]
    if text.isascii() and text.isprintable():
        return [(offset, character, 1) for offset, character in enumerate(text, start)]
    cells: list[Cell] = []
    # Control characters and chips stand in as letters, so that each is a grapheme of its own.
    plain = CHIP.sub("x", text).translate(dict.fromkeys([*range(32), *range(127, 160)], "x"))
    for first, last, _ in split_graphemes(plain)[0]:
        look = _chip_label(buffer.pasted(text[first])) if CHIP.match(text, first) else clean(text[first:last])
        cells.append((start + first, look, cell_len(look)))
    return cells


def _chip_label(pasted: str) -> str:
    lines = pasted.count("\n") + (not pasted.endswith("\n"))
    return f"[pasted {lines:,} lines]" if lines > 1 else f"[pasted {len(pasted):,} characters]"


def _wrapped(cells: list[Cell], width: int) -> list[list[Cell]]:
    lines: list[list[Cell]] = []
    start = after_space = used = 0
    for index, (_, look, cell_width) in enumerate(cells):
        if used + cell_width > width and index > start:
            end = after_space if after_space > start else index
            lines.append(cells[start:end])
            start, used = end, sum(cell[2] for cell in cells[end:index])
        used += cell_width
        if look == " ":
            after_space = index + 1
    return [*lines, cells[start:]]
