"""Unified diffs with line numbers, syntax colours and the changed words marked."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from rich.segment import Segment

from axtui.ui.render import syntax
from axtui.ui.render.blocks import PIECE, Block, Line, Loader, Plain, Words, lay_out, pieces, styled
from axtui.ui.render.chained import Chained
from axtui.ui.render.markdown_blocks import code_row
from axtui.ui.render.text import Row, Span, breaks, clean, mark, row_text, tint
from axtui.ui.theme import Palette

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@")
_FILE_START = re.compile(r"\n\+\+\+ .*\n@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@")
_WORD = re.compile(r"\w+|\s+|.")
_MOST_WORDS = 120
_LEAST_LIKENESS = 0.5


class DiffLine(Block, frozen=True):
    sign: str
    number: int
    digits: int
    margin: Words
    language: str
    opener: str
    counterpart: str | None
    """The line that this one replaces, or that replaces it."""
    continues: bool

    def loader(self) -> Loader | None:
        return (syntax.lexer, self.language) if self.language else None

    def lines(self, width: int, palette: Palette) -> list[Line]:
        context = syntax.in_context([self.text], self.opener, syntax.left_open(self.language, self.opener, self.text))
        fill, word, sign = {
            "+": (palette.added, palette.added_word, palette.success),
            "-": (palette.removed, palette.removed_word, palette.error),
        }.get(self.sign, (palette.background, palette.bold, palette.muted))
        body = tint(code_row(self.language, self.text, context, 1, palette), fill)
        if self.counterpart is not None:
            for start, end in _changed_words(row_text(body), clean(self.counterpart), self.sign == "-"):
                body = mark(body, start, end, word)
        outer = styled(self.margin, palette)
        rest = [*outer, Segment(" " * (self.digits + 4), fill)]
        number = Segment(f" {self.number:>{self.digits}} ", palette.muted + fill)
        first = rest if self.continues else [*outer, number, Segment(self.sign + " ", sign + fill)]
        return lay_out(body, self.text, first, rest, width, fill=fill, continues=self.continues)

    def height(self, width: int) -> int:
        """`len(self.lines(...))`, without the cost of styling them."""
        text, room = clean(self.text), width - min(self.digits + 4, width // 2) - 1
        return 1 if len(text) <= room and text.isascii() else len(breaks(text, room))


def _changed_words(line: str, counterpart: str, is_old: bool) -> list[Span]:
    from difflib import SequenceMatcher

    words, others = _WORD.findall(line), _WORD.findall(counterpart)
    if max(len(words), len(others)) > _MOST_WORDS:
        return []
    # Always from old to new, so that both lines agree on what changed.
    matcher = SequenceMatcher(None, *((words, others) if is_old else (others, words)), autojunk=False)
    starts = list(accumulate(map(len, words), initial=0))
    spans: list[Span] = []
    for change, *ranges in matcher.get_opcodes():
        start, end = (starts[index] for index in (ranges[:2] if is_old else ranges[2:]))
        if change != "equal" and start < end:
            if spans and line[spans[-1][1] : start].isspace():
                start = spans.pop()[0]
            spans.append((start, end))
    kept = len(line.strip()) - sum(end - start for start, end in spans)
    return spans if kept >= _LEAST_LIKENESS * min(len(line.strip()), len(counterpart.strip())) else []


def diff_blocks(diff: str, margin: Words = ()) -> Iterator[Block]:
    """File names are shown only where there are several. A line that is no part of a hunk is shown as it is."""
    lines = diff.removesuffix("\n").split("\n") if diff else []
    several = len(_FILE_START.findall(diff)) > 1
    digits = len(str(max((_last_number(hunk) for hunk in _HUNK.finditer(diff)), default=0)))
    language, index, after_hunk = "", 0, False
    while index < len(lines):
        line = lines[index]
        index += 1
        if hunk := _HUNK.match(line):
            if after_hunk:
                yield Plain("⋮".rjust(digits + 1), "muted", margin, margin)
            start, index = index, _hunk_end(lines, index, int(hunk[2] or 1), int(hunk[4] or 1))
            yield from _hunk(lines[start:index], int(hunk[1]), int(hunk[3]), digits, margin, language)
            after_hunk = True
        elif line.startswith("--- ") and lines[index : index + 1] and lines[index].startswith("+++ "):
            old, new = (each[4:].partition("\t")[0].rstrip("\r") for each in (line, lines[index]))
            path = old.removeprefix("a/") if new == "/dev/null" else new.removeprefix("b/")
            language, index, after_hunk = syntax.language_of(path), index + 1, False
            if several:
                yield Plain(path[:PIECE], "bold", margin, margin)
        else:
            yield from _remark(line, margin)


def _remark(line: str, margin: Words) -> Iterator[Block]:
    return (Plain(piece, "muted", margin, margin, number > 0) for number, piece in enumerate(pieces(line)))


def _last_number(hunk: re.Match[str]) -> int:
    return max(int(hunk[1]) + int(hunk[2] or 1), int(hunk[3]) + int(hunk[4] or 1)) - 1


def _hunk_end(lines: list[str], index: int, old: int, new: int) -> int:
    while index < len(lines) and (old > 0 or new > 0) and (sign := lines[index][:1]) in " +-\\":
        old -= sign in " -"
        new -= sign in " +"
        index += 1
    return index


def _counterparts(lines: list[str]) -> dict[int, str]:
    """Pairs the lines of each removal with those of the addition that follows it."""
    pairs = {}
    for change in re.finditer(r"(-++)\\?(\+*)", "".join([line[:1] or " " for line in lines])):
        for old, new in zip(range(*change.span(1)), range(*change.span(2)), strict=False):
            if len(lines[old]) + len(lines[new]) < PIECE:
                pairs[old], pairs[new] = lines[new][1:], lines[old][1:]
    return pairs


def _hunk(lines: list[str], old: int, new: int, digits: int, margin: Words, language: str) -> Iterator[Block]:
    counterparts = _counterparts(lines)
    old_opener = new_opener = ""
    for index, line in enumerate(lines):
        sign, text, counterpart = line[:1] or " ", line[1:], counterparts.get(index)
        if sign == "\\":
            yield from _remark(line, margin)
            continue
        # A carriage return is shown only where it is what changed.
        if text.endswith("\r") and (counterpart is None or counterpart.endswith("\r")):
            text, counterpart = text[:-1], counterpart and counterpart[:-1]
        number, opener = (old, old_opener) if sign == "-" else (new, new_opener)
        if len(text) <= PIECE:
            yield DiffLine(text, sign, number, digits, margin, language, opener, counterpart, False)
        else:
            for count, piece in enumerate(pieces(text)):
                yield DiffLine(piece, sign, number, digits, margin, "", "", None, count > 0)
        if sign != "+":
            old, old_opener = old + 1, syntax.left_open(language, old_opener, text)
        if sign != "-":
            new, new_opener = new + 1, syntax.left_open(language, new_opener, text)


def diff_rows(unified_diff: str, width: int, palette: Palette) -> Sequence[Row]:
    """Every line of the diff, wrapped. Take a slice of a long one, since each row is styled when it is read."""
    blocks = list(diff_blocks(unified_diff))

    @lru_cache(500)
    def rows(number: int) -> list[Row]:
        return [line.row for line in blocks[number].lines(width, palette)]

    heights = (block.height(width) if type(block) is DiffLine else len(rows(n)) for n, block in enumerate(blocks))
    return Chained(heights, rows)
