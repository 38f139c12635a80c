"""A Markdown text that may still be growing. Its blocks depend on the text alone, never on how it arrived."""

import copy
import re
from collections.abc import Sequence

from msgspec.structs import replace

from axtui.ui.render.blocks import GUTTER, PIECE, Block, Role, piece_end
from axtui.ui.render.inline import close_open_marks
from axtui.ui.render.markdown_blocks import Code, CodeStart, Prose, TableRow
from axtui.ui.render.markdown_scan import Scanner
from axtui.ui.render.outline import STEP, Outline

# The start of a line whose meaning is not known yet. Showing it would flicker.
_UNDECIDED = re.compile(r"[\s>*+\-#=:`~_\d.)]*$|[\s>]*(\||```|~~~)")
_UNDECIDED_CODE = re.compile(r"[\s>`~]*$")


class Document(Outline):
    def __init__(self, head: Sequence[Block] = (), role: Role = "text", margin: str = GUTTER) -> None:
        self._scanner = Scanner(role, margin)
        self._scanner.done += head
        self._text = ""
        self._finished = False
        self._scanned = 0
        self._mid_line = False
        self._tail: Sequence[Block] | None = None

    def update(self, text: str, finished: bool) -> "Document":
        """`text` is the earlier text and perhaps more."""
        self._text, self._finished, self._tail = text, finished, None
        return self

    def advance(self) -> bool:
        if self._tail is not None:
            return True
        text = self._text
        for _ in range(STEP):
            start = self._scanned
            newline = text.find("\n", start, start + PIECE + 1)
            if newline >= 0:
                self._take(self._scanner, text[start:newline].removesuffix("\r"))
                self._scanned, self._mid_line = newline + 1, False
            elif len(text) - start > PIECE:
                self._scanned = piece_end(text, start)
                self._take(self._scanner, text[start : self._scanned])
                self._mid_line = True
            else:
                rest = text[start:].removesuffix("\r")
                self._tail = self._end(rest) if self._finished else self._preview(rest)
                return True
        return False

    def __len__(self) -> int:
        return len(self._scanner.done) + len(self._tail or ())

    def __getitem__(self, index: int) -> Block:
        done = self._scanner.done
        block = done[index] if index < len(done) else (self._tail or ())[index - len(done)]
        # A later row may have widened the table.
        return replace(block, widths=self._scanner.widths[block.table]) if type(block) is TableRow else block

    def _take(self, scanner: Scanner, line: str) -> None:
        if self._mid_line:
            scanner.go_on(line)
        else:
            scanner.feed(line)

    def _end(self, rest: str) -> Sequence[Block]:
        if rest:
            self._take(self._scanner, rest)
        self._scanned = len(self._text)
        self._scanner.close()
        return ()

    def _preview(self, rest: str) -> Sequence[Block]:
        """The open block as it would be if the line under way ended here."""
        trial = copy.copy(self._scanner)
        trial.done = []
        undecided = _UNDECIDED_CODE if trial.in_code else _UNDECIDED
        if rest and not trial.table and (self._mid_line or not undecided.match(rest)):
            self._take(trial, rest)
        tail = [*trial.done, *trial.open_blocks()]
        if rest and tail and isinstance(last := tail[-1], Prose):
            tail[-1] = replace(last, text=close_open_marks(last.text))
        return tail


def code_blocks(markdown: str) -> list[tuple[str, str]]:
    """The language and the source, without a last newline, of each block of code."""
    found: list[tuple[str, list[str]]] = []
    for block in Document().update(markdown, finished=True).whole():
        if isinstance(block, CodeStart):
            found.append((block.language, []))
        elif isinstance(block, Code):
            found[-1][1].extend(("" if block.continues else "\n", block.text))
    return [(language, "".join(parts[1:])) for language, parts in found]
