"""Makes outside text safe to show, and measures, wraps and cuts it by terminal cells."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from rich.cells import cell_len, get_character_cell_size, split_graphemes
from rich.segment import Segment
from rich.style import Style

Row = list[Segment]
Span = tuple[int, int]

TAB_SIZE = 4

# Controls, line and paragraph separators, bidi overrides, lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>M])")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_NOT_SPACE = re.compile("[^ ]")
_character_cells = functools.cache(get_character_cell_size)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "␡" if code == 0x7F else f"<U+{code:04X}>"


def clean(text: str) -> str:
    """`text` with a visible stand-in for whatever a terminal would obey. Tabs expand and newlines stay."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(_stand_in, text.replace("\r\n", "\n")).expandtabs(TAB_SIZE)


def spelled_out(text: str) -> str:
    """For text that the user approves: also what is invisible or only looks like a space or a line end."""
    return re.sub(r"[^ -~\n\t]", lambda found: _stand_in(found) if _is_unseen(found[0]) else found[0], text)


def _is_unseen(character: str) -> bool:
    return not character.isprintable() or character in _BLANK_LETTERS


def settle_output(text: str) -> str:
    """A command's output without its escape sequences, each line as it was last redrawn. Not yet clean."""
    text = _ESCAPE.sub("", text)
    if "\r" in text:
        text = "\n".join([line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")])
    return text


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def row_text(row: Iterable[Segment]) -> str:
    return "".join([segment[0] for segment in row])


def row_cells(row: Iterable[Segment]) -> int:
    return cells(row_text(row))


def columns(text: str) -> Sequence[int]:
    """The column at which each character starts, then the total. A grapheme's first character has all its width."""
    if text.isascii():
        return range(len(text) + 1)
    if "\u200d" in text or "\ufe0f" in text:
        widths = [0] * len(text)
        for start, _, width in split_graphemes(text)[0]:
            widths[start] = width
    else:
        widths = list(map(_character_cells, text))
    for flag in _FLAG.finditer(text):
        widths[flag.start() : flag.end()] = widths[flag.start()] + widths[flag.start() + 1], 0
    return list(accumulate(widths, initial=0))


def index_at(text: str, column: int) -> int:
    """How many characters of `text` fit, as whole graphemes, before `column`."""
    return max(0, bisect_right(columns(text), column) - 1)


def breaks(line: str, width: int) -> list[Span]:
    """The part of `line` on each of its rows. Only the spaces at a break are on none."""
    width = max(1, width)
    starts, size = columns(line), len(line)
    if starts[-1] <= width:
        return [(0, size)]
    narrow = isinstance(starts, range)
    spans = []
    start = 0
    while start < size:
        end = min(size, start + width) if narrow else bisect_right(starts, starts[start] + width, start) - 1
        if starts[end] == starts[start] and end < size:  # a grapheme wider than the row
            end = bisect_right(starts, starts[end + 1], end) - 1
        # Scripts of wide characters have no spaces, and break anywhere.
        if end < size and starts[end + 1] - starts[end] < 2:
            space = line.rfind(" ", start, end + 1)
            if space > start and not line[start:space].isspace():
                end = space
        spans.append((start, end))
        word = _NOT_SPACE.search(line, end)
        start = word.start() if word else size
    return spans


def cut(segments: Sequence[Segment], spans: Iterable[Span]) -> list[Row]:
    """The styled text of each span. Spans count characters, and are in order."""
    rows = []
    index = offset = 0
    for start, end in spans:
        row = []
        while index < len(segments) and offset < end:
            text, style, _ = segments[index]
            after = offset + len(text)
            if start <= offset and after <= end:
                row.append(segments[index])
            elif after > start and end > start:
                row.append(Segment(text[max(0, start - offset) : end - offset], style))
            if after > end:
                break
            index, offset = index + 1, after
        rows.append(row)
    return rows


def split_lines(segments: Iterable[Segment]) -> list[Row]:
    lines: list[Row] = [[]]
    for segment in segments:
        if "\n" in segment.text:
            first, *others = segment.text.split("\n")
            lines[-1].append(Segment(first, segment.style))
            lines += ([Segment(text, segment.style)] for text in others)
        else:
            lines[-1].append(segment)
    return lines


def wrap(segments: Iterable[Segment], width: int) -> list[Row]:
    """Clean text as rows of at most `width` cells, broken at newlines and between words."""
    return [row for line in split_lines(segments) for row in cut(line, breaks(row_text(line), width))]


def fit(row: Row, width: int) -> Row:
    """`row` if it has at most `width` cells, or else its beginning and an ellipsis."""
    text = row_text(row)
    if cells(text) <= width:
        return row
    if width < 1:
        return []
    (kept,) = cut(row, [(0, index_at(text, width - 1))])
    return [*kept, Segment("…", (kept or row)[-1].style)]


def tint(row: Iterable[Segment], style: Style) -> Row:
    """`row` with `style` laid over it."""
    return [Segment(text, own + style if own else style) for text, own, _ in row]


def mark(row: Row, start: int, end: int, style: Style) -> Row:
    """`row` with `style` laid over the characters from `start` to `end`."""
    before, inside, after = cut(row, [(0, start), (start, end), (end, len(row_text(row)))])
    return [*before, *tint(inside, style), *after]
