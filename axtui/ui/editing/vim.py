"""Modal editing: vi's normal mode with counts, motions, and the operators d, c and y."""

import re

from axtui.ui.editing.field import Field

_COMMAND = re.compile(
    r"(?P<count>[1-9]\d{0,3})?(?P<operator>[dcy])?(?P<again>[1-9]\d{0,3})?(?P<key>[fFtTr].|gg|(?<=[dcy])iw|.)",
    re.DOTALL,
)
_UNFINISHED = re.compile(r"([1-9]\d{0,3})?([dcy]([1-9]\d{0,3})?i?)?[fFtTg]?|([1-9]\d{0,3})?r")
_SHORTHAND = {"x": "dl", "X": "dh", "D": "d$", "C": "c$", "s": "cl", "S": "cc", "Y": "yy"}
_WORD = {"w": r"\w+|[^\w\s]+", "W": r"\S+"}
_REACH = 4096


class Vim:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._keys = ""

    def wants(self, character: str) -> bool:
        """No character stands for Esc, which keeps its usual meaning once there is nothing here to leave."""
        return self._field.normal_mode if character else not self._field.normal_mode or bool(self._keys)

    def press(self, character: str) -> None:
        field = self._field
        if not character:
            if not self._field.normal_mode:
                field.cursor = max(field.line_start(), field.left())
            self._field.normal_mode, self._keys = True, ""
            return
        self._keys += character
        if _UNFINISHED.fullmatch(self._keys):
            return
        keys, self._keys = self._keys, ""
        count, rest = keys[: len(keys) - len(keys.lstrip("0123456789"))], keys.lstrip("0123456789")
        if command := _COMMAND.fullmatch(count + _SHORTHAND.get(rest, rest)):
            times = int(command["count"] or 1) * int(command["again"] or 1)
            if command["operator"]:
                self._operate(command["operator"], command["key"], times)
            else:
                self._do(command["key"], times)
        if self._field.normal_mode and field.cursor == field.line_end():
            field.cursor = max(field.line_start(), field.left())

    def _do(self, key: str, times: int) -> None:
        field = self._field
        if key in ("i", "a", "I", "A", "o", "O"):
            self._move({"a": "l", "I": "^", "A": "$", "o": "$", "O": "0"}.get(key, ""), 1)
            if key in ("o", "O"):
                field.insert("\n")
                field.cursor -= key == "O"
            self._field.normal_mode = False
        elif key in ("p", "P"):
            self._put(after=key == "p", times=times)
        elif key == "u":
            for _ in range(times):
                field.undo()
        elif key[0] == "r" and field.cursor < field.line_end():
            field.replace(field.cursor, field.right(), key[1])
            field.cursor -= 1
        else:
            self._move(key, times)

    def _put(self, after: bool, times: int) -> None:
        field, text = self._field, self._field.killed * times
        if not text.endswith("\n"):
            self._move("l" if after else "", 1)
            field.insert(text)
            field.cursor = field.left()
            return
        start = field.cursor = field.line_end() if after else field.line_start()
        field.insert("\n" + text[:-1] if after else text)
        field.cursor = start + after

    def _operate(self, operator: str, key: str, times: int) -> None:
        field, origin = self._field, self._field.cursor
        if key == "iw":
            origin, field.cursor = next(
                (span for span in self._words("w") if span[0] <= origin < span[1]), (origin,) * 2
            )
        elif key == operator:
            self._move("j", times - 1)
        elif operator == "c" and key in _WORD:
            ends = [end for _, end in self._words(key) if end > origin][:times]
            field.cursor = ends[-1] if ends else origin
        elif not self._move(key, times):
            return
        elif key[0] in "eEft":
            field.cursor = field.right()
        start, end = sorted((origin, field.cursor))
        by_line = key in (operator, "j", "k", "G", "gg")
        if by_line:
            field.cursor = end
            end, field.cursor = field.line_end(), start
            start = field.line_start()
        field.killed, field.cursor = field.shown[start:end] + "\n" * by_line, start
        if operator == "d" and by_line:
            start, end = (start, end + 1) if end < len(field.shown) else (max(0, start - 1), end)
        if operator != "y":
            field.replace(start, end, "")
        if by_line:
            field.cursor = field.line_start()
        self._field.normal_mode = operator != "c"

    def _move(self, key: str, times: int) -> bool:
        """Whether `key` is a motion that leads somewhere."""
        for _ in range(times):
            if (target := self._target(key)) is None:
                return False
            self._field.cursor = target
        return True

    def _target(self, key: str) -> int | None:
        field = self._field
        text, cursor, start, end = field.shown, field.cursor, field.line_start(), field.line_end()
        if key.lower() in ("w", "b", "e"):
            words = self._words("w" if key.islower() else "W")
            if key in "wW":
                return next((first for first, _ in words if first > cursor), len(text))
            if key in "eE":
                return next((last - 1 for _, last in words if last - 1 > cursor), cursor)
            return next((first for first, _ in reversed(words) if first < cursor), 0)
        if len(key) == 2 and key[0] in "fFtT":
            found = text.find(key[1], cursor + 1, end) if key[0] in "ft" else text.rfind(key[1], start, cursor)
            return None if found < 0 else found + {"t": -1, "T": 1}.get(key[0], 0)
        if key in ("j", "k"):
            if (end == len(text)) if key == "j" else (start == 0):
                return None
            other = end + 1 if key == "j" else text.rfind("\n", 0, start - 1) + 1
            return other + len(text[other : other + cursor - start].partition("\n")[0])
        targets = {
            "h": max(start, field.left()),
            "l": min(end, field.right()),
            "0": start,
            "^": end - len(text[start:end].lstrip()),
            "$": end,
            "gg": 0,
            "G": text.rfind("\n") + 1,
        }
        return targets.get(key)

    def _words(self, kind: str) -> list[tuple[int, int]]:
        field = self._field
        found = re.compile(_WORD[kind]).finditer(field.shown, max(0, field.cursor - _REACH), field.cursor + _REACH)
        return [word.span() for word in found]
