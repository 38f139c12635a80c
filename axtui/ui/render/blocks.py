"""A block is a small piece of the conversation that can be laid out by itself, in a bounded time.

Blocks are values: equal blocks give equal lines, so a cache of lines never needs to be told what changed.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct
from rich.segment import Segment
from rich.style import Style

from axtui.ui.render.text import Row, breaks, cells, clean, cut, fit, row_cells, row_text, tint
from axtui.ui.theme import Palette

PIECE = 3000
"""The most characters in a block. A longer line takes several."""

GUTTER = "   "
_READABLE_TITLE = 32

Role = str
"""The name of one of a `Palette`'s styles."""
Words = tuple[tuple[Role, str], ...]
Loader = tuple[Callable[[str], object], str]


class Line(NamedTuple):
    """A row, and where its text came from."""

    row: Row
    margin: int = 0
    """Cells before the text."""
    source: str | None = ""
    """The whole unwrapped line, as it is copied. None for decoration."""
    start: int = 0
    end: int = 0
    """The characters of `clean(source)` that this row stands for."""
    continues: bool = False
    """No newline comes between the row above and this one."""
    bullet: str = ""
    """Copied before the text."""


class Block(Struct, frozen=True, cache_hash=True):
    text: str

    def lines(self, width: int, palette: Palette) -> list[Line]:
        raise NotImplementedError

    def loader(self) -> Loader | None:
        """A function and its argument that `lines` will call, and that are slow the first time."""
        return None


def styled(words: Words, palette: Palette) -> Row:
    return [Segment(clean(text), getattr(palette, role)) for role, text in words if text]


def pieces(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > PIECE:
        end = piece_end(line, start)
        yield line[start:end]
        start = end
    yield line[start:]


def piece_end(text: str, start: int) -> int:
    return text.rfind(" ", start + PIECE // 2, start + PIECE) + 1 or start + PIECE


def each_line(text: str) -> Iterator[str]:
    """Without splitting all of a long text to get its first lines."""
    start = 0
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        yield text[start:end].removesuffix("\r")
        start = end + 1


def room(margin: Row, width: int) -> tuple[Row, int]:
    """The margin, cut short where it would crowd out the text, and its cells."""
    margin = fit(margin, width // 2)
    return margin, row_cells(margin)


def lay_out(
    body: Row,
    source: str,
    first: Row,
    rest: Row,
    width: int,
    *,
    fill: Style | None = None,
    continues: bool = False,
    bullet: str = "",
) -> list[Line]:
    """One line, wrapped. `first` and `rest` are the margins of its rows, and `fill` pads them to the right edge."""
    first, margin = room(first, width)
    rest, _ = room(rest, width)
    text = row_text(body)
    spans = breaks(text, width - margin - (1 if fill else 0))
    rows = cut(body, spans)
    ends = [start for start, _ in spans[1:]] + [len(text)]
    lines = []
    for row, (start, shown), end in zip(rows, spans, ends, strict=True):
        if fill:
            row.append(Segment(" " * (width - margin - cells(text[start:shown])), fill))
        lines.append(Line([*first, *row], margin, source, start, end, continues, bullet))
        first, continues, bullet = rest, True, ""
    return lines


def as_shown(margin: Row, body: Row, width: int) -> Line:
    """One row that is copied and searched as it appears."""
    margin, used = room(margin, width)
    body = fit(body, width - used)
    text = row_text(body)
    return Line([*margin, *body], used, text, 0, len(text))


class Gap(Block, frozen=True):
    margin: str = ""

    def lines(self, width: int, palette: Palette) -> list[Line]:
        return [Line(fit([Segment(self.margin, palette.muted)], width))]


GAP = Gap("")


class Plain(Block, frozen=True):
    """A line in one style."""

    role: Role = "text"
    first: Words = (("text", GUTTER),)
    rest: Words = (("text", GUTTER),)
    continues: bool = False
    fill: Role | None = None
    one_row: bool = False

    def lines(self, width: int, palette: Palette) -> list[Line]:
        body = styled(((self.role, self.text),), palette)
        first, rest = styled(self.first, palette), styled(self.rest, palette)
        if self.one_row:
            return [as_shown(first, body, width)]
        fill = getattr(palette, self.fill) if self.fill else None
        if fill:
            body, first, rest = tint(body, fill), tint(first, fill), tint(rest, fill)
        return lay_out(body, self.text, first, rest, width, fill=fill, continues=self.continues)


def plain(text: str, role: Role, first: Words, rest: Words, fill: Role | None = None) -> Iterator[Block]:
    for line in each_line(text):
        for number, piece in enumerate(pieces(line)):
            yield Plain(piece, role, first, rest, number > 0, fill)
            first = rest


class Headline(Block, frozen=True):
    """`name`, `text` and `status` on a row. The text gives way to the status, which moves below if it must."""

    margin: Words
    name: Words = ()
    status: Words = ()
    role: Role = "text"

    def lines(self, width: int, palette: Palette) -> list[Line]:
        margin, used = room(styled(self.margin, palette), width)
        title = styled((*self.name, ("text", " " if self.name and self.text else ""), (self.role, self.text)), palette)
        status = styled(self.status, palette)
        if not status:
            return [as_shown(margin, title, width)]
        spare = width - used - row_cells(status) - 2
        if spare >= min(row_cells(title), _READABLE_TITLE):
            return [as_shown(margin, [*fit(title, spare), Segment("  "), *status], width)]
        indent = [Segment(" " * used)]
        return [as_shown(margin, title, width), *lay_out(status, row_text(status), indent, indent, width)]
