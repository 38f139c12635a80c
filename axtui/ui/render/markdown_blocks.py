"""How each kind of Markdown block looks."""

import functools
import re

from rich.segment import Segment
from rich.style import Style

from axtui.ui.render import syntax
from axtui.ui.render.blocks import GUTTER, Block, Line, Loader, Role, as_shown, lay_out, room
from axtui.ui.render.inline import inline, inline_loader
from axtui.ui.render.text import TAB_SIZE, Row, cells, clean, fit, row_cells, row_text, split_lines, tint, wrap
from axtui.ui.theme import DEFAULT, Palette

MEASURE = 120
"""Prose is hard to read in longer rows."""

_COLUMN_GAP = 3
_NARROWEST_COLUMN = 6
_ITALIC = Style(italic=True)
_LINE_BREAK = re.compile(r"<br ?/?>")
_BULLETS = str.maketrans("•◦", "--", "│┊")


def _margin(text: str, palette: Palette) -> Row:
    return [Segment(text, palette.muted)]


class Prose(Block, frozen=True):
    """A paragraph, or with a `level` a heading. Its line breaks are kept, as a chat's reader expects."""

    first: str
    rest: str
    role: Role
    level: int = 0
    continues: bool = False

    def loader(self) -> Loader | None:
        return inline_loader(self.text)

    def lines(self, width: int, palette: Palette) -> list[Line]:
        style: Style = getattr(palette, self.role)
        if self.role == "muted":
            style += _ITALIC
        elif 0 < self.level <= 2:
            style = palette.accent
        if self.level:
            style += palette.bold
        first, rest = _margin(self.first, palette), _margin(self.rest, palette)
        bullet = self.first[len(GUTTER) :].translate(_BULLETS) if self.first != self.rest else ""
        lines: list[Line] = []
        for body in split_lines(inline(self.text, style, palette)):
            continues = self.continues and not lines
            lines += lay_out(body, row_text(body), first, rest, min(width, MEASURE), continues=continues, bullet=bullet)
            first, bullet = rest, ""
        return lines


class Rule(Block, frozen=True):
    margin: str

    def lines(self, width: int, palette: Palette) -> list[Line]:
        margin, used = room(_margin(self.margin, palette), width)
        return [Line([*margin, Segment("─" * (min(width, MEASURE) - used), palette.border)])]


def _code_margin(margin: str, palette: Palette, wrapped: bool = False) -> Row:
    edge = "↪ " if wrapped else "│ " if palette.theme.surface == DEFAULT else "  "
    return [*_margin(margin, palette), Segment(edge, palette.muted + palette.surface)]


class CodeStart(Block, frozen=True):
    """The row above a block of code, which names its language."""

    margin: str
    language: str

    def lines(self, width: int, palette: Palette) -> list[Line]:
        margin, used = room(_code_margin(self.margin, palette), width)
        label = fit([Segment(f"{clean(self.language)} ", palette.muted + palette.surface)], width - used)
        return [Line([*margin, Segment(" " * (width - used - row_cells(label)), palette.surface), *label], source=None)]


class Code(Block, frozen=True):
    """One line of code, which is line number `index` of the `context` in which it is lexed."""

    margin: str
    language: str
    context: str
    index: int
    continues: bool = False

    def loader(self) -> Loader | None:
        return (syntax.lexer, self.language) if self.language else None

    def lines(self, width: int, palette: Palette) -> list[Line]:
        body = tint(code_row(self.language, self.text, self.context, self.index, palette), palette.surface)
        first, rest = _code_margin(self.margin, palette, self.continues), _code_margin(self.margin, palette, True)
        return lay_out(body, self.text, first, rest, width, fill=palette.surface, continues=self.continues)


def code_row(language: str, line: str, context: str, index: int, palette: Palette) -> Row:
    words = syntax.highlight(language, line, context, index)
    if line.isprintable():
        return [Segment(text, getattr(palette, role)) for role, text in words]
    row, column = [], 0
    for role, text in words:
        lead = column % TAB_SIZE  # tab stops count from the start of the line
        text = clean(" " * lead + text)[lead:]
        row.append(Segment(text, getattr(palette, role)))
        column += len(text)
    return row


def cell_width(cell: str) -> int:
    """About the cells that `cell` takes once styled, found without parsing it."""
    return max(cells(clean(line)) for line in _LINE_BREAK.split(cell.replace("**", "")))


@functools.lru_cache(maxsize=16)
def _share(wanted: tuple[int, ...], available: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    widths = list(wanted)
    for placed, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], available // (len(wanted) - placed))
        available -= widths[column]
    return widths


class TableRow(Block, frozen=True):
    margin: str
    role: Role
    cells: tuple[str, ...]
    header: tuple[str, ...]
    aligns: str
    """One of `<`, `^` and `>` for each column."""
    table: int
    is_header: bool = False
    widths: tuple[int, ...] = ()

    def loader(self) -> Loader | None:
        return inline_loader(self.text)

    def lines(self, width: int, palette: Palette) -> list[Line]:
        margin, used = room(_margin(self.margin, palette), width)
        style: Style = getattr(palette, self.role) + (palette.bold if self.is_header else None)
        contents = [inline(_LINE_BREAK.sub("\n", cell), style, palette) for cell in self.cells]
        widths = _share(self.widths, width - used - _COLUMN_GAP * (len(self.widths) - 1))
        if any(got < min(wanted, _NARROWEST_COLUMN) for got, wanted in zip(widths, self.widths, strict=True)):
            return self._as_record(contents, margin, width, palette)
        wrapped = [wrap(content, size) for content, size in zip(contents, widths, strict=True)]
        lines = []
        for y in range(max(map(len, wrapped))):
            row: Row = []
            for rows, size, align in zip(wrapped, widths, self.aligns, strict=True):
                part = rows[y] if y < len(rows) else []
                spare = size - row_cells(part)
                left = 0 if align == "<" else spare if align == ">" else spare // 2
                row += [Segment(" " * left), *part, Segment(" " * (spare - left)), Segment(" │ ", palette.border)]
            lines.append(as_shown(margin, row[:-2], width))
        if self.is_header:
            rule = Segment("─┼─".join("─" * size for size in widths), palette.border)
            lines.append(Line([*margin, rule], source=None))
        return lines

    def _as_record(self, contents: list[Row], margin: Row, width: int, palette: Palette) -> list[Line]:
        """Where the columns do not fit side by side, each cell has a line."""
        lines = []
        for name, content in zip(self.header, contents, strict=True):
            label = [] if self.is_header else [*inline(name, palette.muted, palette), Segment(": ", palette.muted)]
            for body in split_lines([*label, *content]):
                lines += lay_out(body, row_text(body), margin, margin, width)
        return [*lines, Line([*margin, Segment("─" * min(8, width // 2), palette.border)], source=None)]
