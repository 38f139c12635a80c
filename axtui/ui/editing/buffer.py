"""Text with a cursor, undo and folded pastes.

Textual's TextArea would not do: it turns U+2028 and form feeds into newlines and cuts emoji in half.
"""

import re
from collections import deque

from rich.cells import split_graphemes

FOLD_LINES = 10
FOLD_CHARACTERS = 1500
UNDO_DEPTH = 200
_GRAPHEME_REACH = 64

# A folded paste is one high surrogate, which no keyboard or paste can produce.
_FIRST_CHIP, _CHIPS = 0xD800, 0x400
CHIP = re.compile("[\ud800-\udbff]")
_WORD_END = re.compile(r"\W*\w*")


class Buffer:
    def __init__(self, text: str = "") -> None:
        self.shown = ""
        """The text with each folded paste as one character."""
        self.cursor = 0
        self.killed = ""
        self._chips: dict[int, str] = {}
        self._undo: deque[tuple[str, int]] = deque(maxlen=UNDO_DEPTH)
        self._redo: list[tuple[str, int]] = []
        self._typing_at: int | None = None
        self.reset(text)

    @property
    def text(self) -> str:
        """In full, as the model gets it."""
        return self.shown.translate(self._chips) if self._chips else self.shown

    def pasted(self, chip: str) -> str:
        return self._chips[ord(chip)]

    def reset(self, text: str = "") -> None:
        """Starts afresh: what was there cannot be undone back."""
        self.shown, self.cursor, self._chips, self.killed = "", 0, {}, self.killed.translate(self._chips)
        self.set_text(text)
        self._undo.clear()

    def set_text(self, text: str) -> None:
        self.replace(0, len(self.shown), text)

    def replace(self, start: int, end: int, text: str) -> None:
        if self.shown[start:end] != text:
            continues_word = start == end == self._typing_at and len(text) == 1 and not text.isspace()
            if not continues_word:
                self._undo.append((self.shown, self.cursor))
            self._redo.clear()
            self.shown = self.shown[:start] + text + self.shown[end:]
        self.cursor = start + len(text)
        self._typing_at = self.cursor if len(text) == 1 else None

    def insert(self, text: str) -> None:
        self.replace(self.cursor, self.cursor, text)

    def paste(self, text: str) -> None:
        if (len(text) > FOLD_CHARACTERS or text.count("\n") >= FOLD_LINES) and len(self._chips) < _CHIPS:
            code = _FIRST_CHIP + len(self._chips)
            self._chips[code], text = text, chr(code)
        self.insert(text)

    def unfold(self) -> bool:
        """Opens the folded paste nearest to the cursor, if there is one."""
        chip = min(CHIP.finditer(self.shown), key=lambda found: abs(found.end() - self.cursor), default=None)
        if chip:
            self.replace(chip.start(), chip.end(), self.pasted(chip[0]))
        return chip is not None

    def delete_to(self, offset: int, keep: bool = False) -> None:
        """With `keep`, for `yank`."""
        start, end = sorted((self.cursor, offset))
        if keep and start < end:
            self.killed = self.shown[start:end]
        self.replace(start, end, "")

    def undo(self) -> None:
        if self._undo:
            self._redo.append((self.shown, self.cursor))
            (self.shown, self.cursor), self._typing_at = self._undo.pop(), None

    def redo(self) -> None:
        if self._redo:
            self._undo.append((self.shown, self.cursor))
            (self.shown, self.cursor), self._typing_at = self._redo.pop(), None

    # Places, seen from the cursor.

    def left(self) -> int:
        start = max(self.line_start(), self.cursor - _GRAPHEME_REACH)
        before = self.shown[start : self.cursor]
        return max(0, self.cursor - 1) if before.isascii() else start + split_graphemes(before)[0][-1][0]

    def right(self) -> int:
        after = self.shown[self.cursor : min(self.line_end(), self.cursor + _GRAPHEME_REACH)]
        return min(len(self.shown), self.cursor + (1 if after.isascii() else split_graphemes(after)[0][0][1]))

    def word_left(self) -> int:
        return self.cursor - self._word_length(self.shown[max(0, self.cursor - 4096) : self.cursor][::-1])

    def word_right(self) -> int:
        return self.cursor + self._word_length(self.shown[self.cursor : self.cursor + 4096])

    def line_start(self) -> int:
        return self.shown.rfind("\n", 0, self.cursor) + 1

    def line_end(self) -> int:
        end = self.shown.find("\n", self.cursor)
        return len(self.shown) if end < 0 else end

    @staticmethod
    def _word_length(text: str) -> int:
        # A chip is a word of its own, so that deleting a word never takes a paste with it.
        chip = CHIP.search(text)
        word = _WORD_END.match(text, 0, chip.start() if chip else len(text))
        return max(word.end() if word else 0, min(1, len(text)))
