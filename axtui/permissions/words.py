"""One word of a command, as the program would receive it."""

import glob
import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

MAX_EXPANSIONS = 500
MAX_WILD_LEVELS = 3

_PIECE = re.compile(r"""\\(?P<escaped>.)|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*)"|(?P<bare>[^\\'"]+)""", re.S)
# `$?` is always a number, and a `$` before none of these is itself.
_EXPANSION = re.compile(r"`|\$[\w{(\[@*#!$-]")
# The folder stack, classes that Python's glob lacks, and `{name}>file`, which sets a variable.
_UNFOLLOWED = re.compile(r"^~[+\-\d]|\[[\^:]|^\{\w+\}$")


@dataclass(frozen=True)
class Word:
    text: str
    """Without its quotes."""
    kind: Literal["plain", "glob", "dynamic", "broken"] = "plain"
    """`broken` is more than one word to bash."""
    source: str = ""
    pattern: str = ""

    @property
    def known(self) -> bool:
        return self.kind in ("plain", "glob")

    @property
    def path(self) -> str:
        return os.path.expanduser(self.text) if self.source.startswith("~") else self.text

    def expand(self, folder: Path) -> list[str] | None:
        """The names that it stands for, or None if they are too many to judge or could pass for options."""
        if self.kind != "glob":
            return [self.path]
        pattern = os.path.expanduser(self.pattern) if self.source.startswith("~") else self.pattern
        if sum(map(glob.has_magic, pattern.split("/"))) > MAX_WILD_LEVELS:
            return None
        names = list(islice(glob.iglob(pattern, root_dir=folder), MAX_EXPANSIONS + 1))
        # Before version 5.2, bash lets `.*` match the parent folder.
        parent = [re.sub(r"(^|/)\.[*?\[][^/]*", r"\1..", self.path)]
        return None if len(names) > MAX_EXPANSIONS or any(name.startswith("-") for name in names) else [*names, *parent]


UNKNOWN = Word("…", "dynamic")


def read_word(source: str) -> Word:
    text = pattern = bare = ""
    position, dynamic = 0, False
    while piece := _PIECE.match(source, position):
        position, value = piece.end(), piece[piece.lastgroup or 0]
        if piece.lastgroup == "double":
            dynamic |= bool(_EXPANSION.search(re.sub(r"(?s)\\(.)", lambda pair: " " * (pair[1] != "\n"), value)))
            value = re.sub(r'\\(?:\n|([$`"\\]))', r"\1", value)
        elif piece[0] == "\\\n":
            continue
        text += value
        pattern += value if piece.lastgroup == "bare" else glob.escape(value)
        bare += value if piece.lastgroup == "bare" else "'"
    if _EXPANSION.search(bare) or dynamic or re.search(r"\$'|^[<>]\(", bare):
        return Word(source, "broken" if source[0].isspace() else "dynamic", source)
    if position < len(source) or re.search(r"[ \t\n;&|<>()]", bare):
        return Word(source, "broken", source)
    braces = bare.partition("{")[2].rpartition("}")[0]
    if "," in braces or ".." in braces or _UNFOLLOWED.search(bare):
        return Word(source, "dynamic", source)
    wild = re.search(r"[*?]", bare.replace("$?", "")) or "]" in bare.partition("[")[2]
    return Word(text, "glob" if wild else "plain", source, pattern)
