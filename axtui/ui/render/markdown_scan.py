"""Finds Markdown's block structure one line at a time.

markdown-it can only parse a block whole, which makes a growing list, table or fence cost more with each line.
Here a line costs the same however much came before it. The rules are CommonMark's and GitHub's tables, except
that HTML and link definitions stay text, and a fence takes lines that are indented less than its list item.
"""

import re
from typing import NamedTuple

from axtui.ui.render import syntax
from axtui.ui.render.blocks import GUTTER, PIECE, Block, Gap, Role
from axtui.ui.render.markdown_blocks import Code, CodeStart, Prose, Rule, TableRow, cell_width

CODE_RUN = 24
"""Lines that are lexed together."""
_DEEPEST = 12

_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r"( {0,3})([-+*]|\d{1,9}[.)])( {1,4}(?! )|[ \t]|$)(\[[ xX]\] )?")
_FENCE = re.compile(r"( {0,3})(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_ALIGNMENT = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")
_MARKERS = frozenset(" \t>-+*_#`~=|:0123456789")


class _Container(NamedTuple):
    indent: int
    """Of a list item's content. Zero for a quote."""
    first: str
    rest: str


class _Fence(NamedTuple):
    mark: str
    """Empty for indented code."""
    indent: int
    language: str


def _dedent(line: str, columns: int) -> tuple[str, bool]:
    """`line` without that much indentation, and whether it had that much."""
    column = index = 0
    while column < columns and line[index : index + 1] in (" ", "\t"):
        column += 1 if line[index] == " " else 4 - column % 4
        index += 1
    return " " * (column - columns) + line[index:], column >= columns


def _cells(line: str) -> tuple[str, ...]:
    parts = _PIPE.split(line.strip().removeprefix("|"))
    return tuple(part.strip().replace("\\|", "|") for part in (parts[:-1] if parts[1:] and not parts[-1] else parts))


class Scanner:
    """Apart from `done` and `widths` its state is immutable, so a shallow copy can try a line out."""

    def __init__(self, role: Role = "text", margin: str = GUTTER) -> None:
        self.done: list[Block] = []
        self.widths: list[tuple[int, ...]] = []
        """What the columns of each table want, so far."""
        self.table: TableRow | None = None
        self._role = role
        self._root = margin
        self._containers: tuple[_Container, ...] = ()
        self._marked = 0  # containers whose marker has been shown
        self._started = False
        self._gap = False
        self._paragraph: Prose | None = None
        self._fence: _Fence | None = None
        self._code: tuple[Code, ...] = ()
        self._run_opener = self._opener = ""
        self._blank_code = 0

    @property
    def in_code(self) -> bool:
        return self._fence is not None

    def open_blocks(self) -> tuple[Block, ...]:
        """They follow `done`, and the next line may change them."""
        return (self._paragraph,) if self._paragraph else self._code

    def close(self) -> None:
        if self._paragraph:
            self.done.append(self._paragraph)
        self._end_code_run()
        self._gap |= bool(self._fence or self.table)
        self._paragraph = self._fence = self.table = None
        self._run_opener = self._opener = ""
        self._blank_code = 0

    def go_on(self, piece: str) -> None:
        """Takes more of a line that was too long for one block."""
        margin = self._margin()
        if self._fence:
            self._end_code_run()
            self.done.append(Code(piece, margin, "", "", 0, continues=True))
        else:
            self.close()
            self._paragraph = Prose(piece, margin, margin, self._role, continues=True)

    def feed(self, line: str) -> None:
        line, kept = self._strip_containers(line)
        if self._fence and self._feed_code(self._fence, line, kept):
            return
        while line[:1] in _MARKERS and kept < _DEEPEST and (opened := self._open_container(line, kept)):
            line, container = opened
            self._leave(kept)
            self._show_gap()
            self._containers += (container,)
            kept += 1
        if not line.strip():
            self._leave(kept)
            if self._marked < kept and self._containers[-1].indent:
                self._paragraph = Prose("", *self._begin(), self._role)
            else:
                self._gap = True
        elif line[0] not in _MARKERS or not self._feed_marked(line, kept):
            self._feed_text(line, kept)

    def _strip_containers(self, line: str) -> tuple[str, int]:
        for kept, container in enumerate(self._containers):
            if container.indent:
                inside, indented = _dedent(line, container.indent)
                if not indented and inside and not (self._fence and self._fence.mark):
                    return line, kept
                line = inside
            elif quote := _QUOTE.match(line):
                line = line[quote.end() :]
            else:
                return line, kept
        return line, len(self._containers)

    def _open_container(self, line: str, kept: int) -> tuple[str, _Container] | None:
        if quote := _QUOTE.match(line):
            return line[quote.end() :], _Container(0, "│ ", "│ ")
        item = _ITEM.match(line)
        if not item or _RULE.match(line):
            return None
        lead, mark, space, task = item.groups()
        interrupts = self._paragraph and kept == len(self._containers)
        if interrupts and (item.end() == len(line) or mark[:-1] not in ("", "1")):
            return None
        depth = sum(1 for container in self._containers[:kept] if container.indent)
        shown = (mark if mark[0].isdigit() else "•◦"[depth % 2]) + " " + (task or "")
        return line[item.end() :], _Container(len(lead + mark + (space or " ")), shown, " " * len(shown))

    def _feed_marked(self, line: str, kept: int) -> bool:
        """Takes a line that is more than text, if it is one."""
        above = self._paragraph if kept == len(self._containers) else None
        if above and above.text and (underline := _UNDERLINE.match(line)):
            self._paragraph = Prose(above.text, above.first, above.rest, self._role, 1 if "=" in underline[1] else 2)
            self.close()
        elif above and "|" in line and self._start_table(above, line):
            pass
        elif fence := _FENCE.match(line):
            self._start_code(_Fence(fence[2], len(fence[1]), fence[3].lower()), kept)
        elif heading := _HEADING.match(line):
            text = line[heading.end() :].rstrip()
            if (bare := text.rstrip("#")).endswith(" ") or not bare:
                text = bare.rstrip()
            self._leave(kept, apart=True)
            margins = self._begin()
            self.done.append(Prose(text, *margins, self._role, len(heading[1])))
        elif _RULE.match(line):
            self._leave(kept)
            self.done.append(Rule("", self._begin()[0]))
        elif not self._paragraph and _dedent(line, 4)[1]:
            self._start_code(_Fence("", 4, ""), kept)
            self._add_code(_dedent(line, 4)[0], "")
        else:
            return False
        return True

    def _feed_text(self, line: str, kept: int) -> None:
        above, text = self._paragraph, line.lstrip()
        if self.table and kept == len(self._containers):
            self._add_table_row(self.table, line)
        elif above and above.text and len(above.text) + len(text) < PIECE:
            self._paragraph = Prose(f"{above.text}\n{text}", above.first, above.rest, self._role, 0, above.continues)
        elif above and not above.text:  # an item whose text starts on the next line
            self._paragraph = Prose(text, above.first, above.rest, self._role)
        else:
            self._leave(len(self._containers) if above else kept)
            self._paragraph = Prose(text, *self._begin(), self._role)

    def _leave(self, kept: int, apart: bool = False) -> None:
        """Ends the open block, and the containers after the first `kept`."""
        self.close()
        self._containers, self._marked = self._containers[:kept], min(self._marked, kept)
        self._gap |= apart and not kept

    def _margin(self) -> str:
        return self._root + "".join([container.rest for container in self._containers])

    def _show_gap(self) -> None:
        if self._gap and self._started:
            self.done.append(Gap("", self._margin().rstrip()))
        self._gap = False

    def _begin(self) -> tuple[str, str]:
        """The margins of a new block's first row and of its others."""
        self._show_gap()
        marked, self._marked, self._started = self._marked, len(self._containers), True
        marks = [each.rest if depth < marked else each.first for depth, each in enumerate(self._containers)]
        return self._root + "".join(marks), self._margin()

    def _start_code(self, fence: _Fence, kept: int) -> None:
        self._leave(kept, apart=True)
        margin = self._begin()[0]
        self.done.append(CodeStart("", margin, fence.language))
        self._fence = fence

    def _feed_code(self, fence: _Fence, line: str, kept: int) -> bool:
        code, indented = _dedent(line, fence.indent)
        if kept < len(self._containers) or (not fence.mark and not indented and code.strip()):
            self.close()
            return False
        if fence.mark and fence.mark in line and not _dedent(line, 4)[1] and not line.strip().strip(fence.mark[0]):
            self.close()
        elif not fence.mark and not code.strip():
            self._blank_code += 1  # it belongs to indented code only if more follows
        else:
            for _ in range(self._blank_code):
                self._add_code("", "")
            self._blank_code = 0
            self._add_code(code, fence.language)
        return True

    def _add_code(self, line: str, language: str) -> None:
        """A line is lexed alone when it arrives, and if need be again with its neighbours when its run is full."""
        before, self._opener = self._opener, syntax.left_open(language, self._opener, line)
        context = syntax.in_context([line], before, self._opener) if language else ""
        self._code += (Code(line, self._margin(), language, context, 1),)
        if len(self._code) == CODE_RUN:
            self._end_code_run()

    def _end_code_run(self) -> None:
        if self._code and self._code[0].language not in syntax.LEXED_BY_LINE:
            context = syntax.in_context([code.text for code in self._code], self._run_opener, self._opener)
            self.done += (Code(c.text, c.margin, c.language, context, n) for n, c in enumerate(self._code, 1))
        else:
            self.done += self._code
        self._code, self._run_opener = (), self._opener

    def _start_table(self, above: Prose, line: str) -> bool:
        before, _, heading = above.text.rpartition("\n")
        marks, header = _cells(line), _cells(heading)
        if len(marks) != len(header) or not all(map(_ALIGNMENT.fullmatch, marks)):
            return False
        self._paragraph = None
        if before:
            self.done += Prose(before, above.first, above.rest, self._role), Gap("", above.rest.rstrip())
        aligns = "".join("<" if mark[-1] != ":" else "^" if mark[0] == ":" else ">" for mark in marks)
        self.table = TableRow(heading, above.rest, self._role, header, header, aligns, len(self.widths), True)
        self.done.append(self.table)
        self.widths.append(tuple(max(1, cell_width(cell)) for cell in header))
        return True

    def _add_table_row(self, head: TableRow, line: str) -> None:
        count, cells = len(head.header), _cells(line)
        # Surplus cells come from a bare pipe in the text, which must not be lost.
        cells = (*cells[: count - 1], " | ".join(cells[count - 1 :]), *[""] * count)[:count]
        self.done.append(TableRow(line, head.margin, self._role, cells, head.header, head.aligns, head.table))
        self.widths[head.table] = tuple(
            width if len(cell) <= width and cell.isascii() else max(width, cell_width(cell))
            for width, cell in zip(self.widths[head.table], cells, strict=True)
        )
