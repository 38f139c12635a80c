"""A text file as the model sees it (LF, no byte-order mark) and as it is on disk.

Bytes that are not UTF-8 are held as surrogates, so that they are written back unchanged, and shown as U+FFFD.
"""

import codecs
import os
import re
import stat
from collections import defaultdict, deque
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from axtui.tools.base import ToolError

MAX_FILE_BYTES = 32 * 1024 * 1024
"""Larger files can be read in parts but not changed."""

SNIFF_BYTES = 8192
_UNKNOWN = "\ufffd"
_RAW = re.compile("[\ud800-\udfff]")
_RAW_OR_UNKNOWN = "[\ud800-\udfff\ufffd]"
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def open_regular(path: Path) -> BinaryIO:
    """Refuses a pipe or a device before opening it, since either may block."""
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        raise ToolError(f"{path} is {'a folder' if stat.S_ISDIR(mode) else 'a pipe, socket or device'}, not a file.")
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


def digest(data: bytes) -> bytes:
    import hashlib

    return hashlib.sha256(data).digest()


def shown(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return text if text.isascii() else _RAW.sub(_UNKNOWN, text)


def split_lines(text: str) -> list[str]:
    """With their endings. Unlike `splitlines`, it leaves form feeds and Unicode separators inside their line."""
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


class Encoding(Struct, frozen=True):
    mark: bytes = b""
    codec: str = "utf-8"

    @classmethod
    def of(cls, start: bytes, path: Path) -> "Encoding":
        encoding = next((cls(mark, codec) for mark, codec in _MARKS.items() if start.startswith(mark)), cls())
        if "\0" in start[:SNIFF_BYTES].decode(encoding.codec, errors="replace"):
            raise ToolError(f"{path} is a binary file, not text.")
        return encoding

    @property
    def errors(self) -> str:
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"


class TextFile(Struct, frozen=True):
    text: str = ""
    encoding: Encoding = Encoding()

    @classmethod
    def decode(cls, data: bytes, path: Path) -> "TextFile":
        encoding = Encoding.of(data, path)
        try:
            return cls(data[len(encoding.mark) :].decode(encoding.codec, encoding.errors), encoding)
        except UnicodeDecodeError as error:
            raise ToolError(f"{path} is not valid {encoding.codec}: {error.reason}.") from error

    def encode(self, text: str) -> bytes:
        return self.encoding.mark + text.encode(self.encoding.codec, self.encoding.errors)

    @property
    def newline(self) -> str:
        return "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"

    def find(self, wanted: str, after: int = 0) -> list[tuple[int, int]]:
        """The spans that are shown as `wanted`."""
        pattern = re.escape(shown(wanted)).replace(_UNKNOWN, _RAW_OR_UNKNOWN)
        if "\r\n" in self.text:
            pattern = pattern.replace("\\\n", "(?:\r\n|(?<!\r)\n)")
        return [match.span() for match in re.compile(pattern).finditer(self.text, after)]

    def replace(self, spans: list[tuple[int, int]], new: str) -> str:
        """The text with `new` in each span, written in the file's own way."""
        newline, new = self.newline, shown(new)
        pieces: list[str] = []
        position, restyled = 0, {}
        for start, end in spans:
            old = self.text[start:end]
            if old not in restyled:
                restyled[old] = _restyle(old, new, newline)
            pieces += (self.text[position:start], restyled[old])
            position = end
        text = "".join(pieces) + self.text[position:]
        if self.encoding.codec == "utf-8" and _RAW.search(text) and _foreign(text) > _foreign(self.text):
            raise ToolError("The file is not UTF-8, so only ASCII can be added to it without mixing encodings.")
        return text


def _foreign(text: str) -> int:
    """How many characters need more than one byte of UTF-8."""
    return len(re.findall("[^\0-\x7f\ud800-\udfff]", text))


def _restyle(old: str, new: str, newline: str) -> str:
    """`new`, in which the lines taken over from `old` keep their endings and undecodable bytes."""
    originals: defaultdict[str, deque[int]] = defaultdict(deque)
    unused = dict(enumerate(split_lines(old)))
    for number, line in unused.items():
        originals[shown(line)].append(number)
    lines, changed = [], []
    for number, line in enumerate(split_lines(new)):
        if originals.get(line):
            lines.append(unused.pop(originals[line].popleft()))
        else:
            lines.append(line.replace("\n", newline))
            changed.append(number)
    unknown = sum(lines[number].count(_UNKNOWN) for number in changed)
    if unknown and _RAW.search(old):
        hidden = deque(re.findall(_RAW_OR_UNKNOWN, "".join(unused.values())))
        if len(hidden) != unknown:
            raise ToolError(f"Each {_UNKNOWN} stands for a byte that is not UTF-8. Edit around them, or they are lost.")
        for number in changed:
            lines[number] = re.sub(_UNKNOWN, lambda _: hidden.popleft(), lines[number])
    return "".join(lines)
