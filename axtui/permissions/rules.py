"""Rules as users write them, `tool` or `tool(pattern)`, and what each one matches."""

import os
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from axtui.errors import Invalid

READERS = ("read", "glob", "grep")
WRITERS = ("edit", "write")

_SHAPE = re.compile(r"([\w*.:-]+)(?:\((.+)\))?", re.DOTALL)
_QUOTED = re.compile(r"""(\\.|'[^']*'|"(?:\\.|[^"\\])*")""", re.DOTALL)
_ANY = "\1"
"""An unquoted `*` in a command pattern, once the quotes are gone."""


class Rule:
    def __init__(self, text: str) -> None:
        self.text = text
        if not (shape := _SHAPE.fullmatch(text.strip())) or "\0" in text or (shape[2] and not shape[2].strip()):
            raise self._invalid("write it as tool or tool(pattern), such as bash(git status *) or edit(src/**)")
        self.tool = shape[1].lower()
        self.pattern = (shape[2] or "").strip()
        self.words = self._split() if self.tool == "bash" else []

    def _invalid(self, fix: str) -> Invalid:
        return Invalid(f'The permission rule "{self.text}" is malformed: {fix}.')

    def _split(self) -> list[str]:
        pieces = _QUOTED.split(self.pattern)
        if any(re.search(r"[|&;<>]", piece) for piece in pieces[::2]):
            raise self._invalid("it must describe one command, without |, &, ; or a redirection")
        pieces[::2] = [piece.replace("*", _ANY).replace("\xa0", " ") for piece in pieces[::2]]
        try:
            return shlex.split("".join(pieces))
        except ValueError as error:
            raise self._invalid(str(error).lower()) from error

    def names(self, tool: str) -> bool:
        return self.tool == tool.lower() or ("*" in self.tool and fnmatchcase(tool.lower(), self.tool))

    def matches_subject(self, subject: str) -> bool:
        return not self.pattern or _fits(self.pattern.split("*"), subject)

    def matches_command(self, words: Sequence[str]) -> bool:
        return not self.words or _fits_words(self.words, words)

    def may_match_command(self, words: Sequence[str], known: int) -> bool:
        """With options in between (`git -C x push`), or once all but the first `known` words are expanded."""
        starts = (self.words[:end] for end in range(len(self.words) + 1))
        if known < len(words) and any(_fits_words(start, words[:known]) for start in starts):
            return True
        pattern = self.words
        if pattern and pattern[-1].endswith(f":{_ANY}"):  # `git push:*` is how other clients write `git push *`
            pattern = [*pattern[:-1], pattern[-1][:-2], _ANY]
        if pattern[-1:] != [_ANY] or not _fits_words(pattern[:1], words[:1]):
            return False
        rest = iter(words[1:])
        return all(any(_fits_words([word], [given]) for given in rest) for word in pattern[1:] if word != _ANY)

    def base(self, root: Path) -> Path:
        """The place that a path pattern names before its first wildcard, with links resolved."""
        return Path(os.path.realpath(root / os.path.expanduser(self._path_parts[0])))

    def matches_path(self, path: Path, root: Path) -> bool:
        """As in .gitignore: a folder covers what is in it, and a pattern without a slash matches at any depth."""
        if not self.pattern:
            return True
        wild = self._path_parts[1]
        if self._any_depth:
            inside = path.relative_to(root) if path.is_relative_to(root) else path
            if any(self._wildcard.fullmatch(part) for part in inside.parts):
                return True
            if wild:
                return False
        if not path.is_relative_to(base := self.base(root)):
            return False
        parts = path.relative_to(base).parts
        return wild in ("", "**") or any(self._wildcard.fullmatch("/".join(parts[: n + 1])) for n in range(len(parts)))

    @cached_property
    def _any_depth(self) -> bool:
        return "/" not in self.pattern.rstrip("/") and self.pattern.rstrip("/") not in ("", "~", ".", "..")

    @cached_property
    def _path_parts(self) -> tuple[str, str]:
        parts = self.pattern.split("/")
        end = next((n for n, part in enumerate(parts) if re.search(r"[*?\[{]", re.sub(r"\\.", "", part))), len(parts))
        fixed = "/".join(parts[:end]) or ("/" if self.pattern.startswith("/") else ".")
        return re.sub(r"\\(.)", r"\1", fixed), "/".join(parts[end:]).rstrip("/")

    @cached_property
    def _wildcard(self) -> re.Pattern[str]:
        from wcmatch import glob

        pattern = self.pattern.rstrip("/") if self._any_depth else self._path_parts[1]
        patterns = [pattern, pattern.removesuffix("/**")]
        return re.compile("|".join(glob.translate(patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE)[0]))


def _fits_words(pattern: Sequence[str], words: Sequence[str]) -> bool:
    """A last `*` also matches no word at all."""
    if pattern and pattern[-1] == _ANY and _fits_words(pattern[:-1], words):
        return True
    return _fits("\0".join(pattern).split(_ANY), "\0".join(words))


def _fits(pieces: list[str], text: str) -> bool:
    """Whether `text` is the pieces in order with anything between them. Linear, unlike a regular expression."""
    if len(pieces) == 1:
        return text == pieces[0]
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text.startswith(pieces[0]) and text.endswith(pieces[-1], position)


def path_rule(tool: str, path: Path, root: Path, contents: bool = False) -> str:
    """The rule for exactly this path, or for what is in it."""
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.as_posix()
    name = re.sub(r"([*?\[\]{}\\])", r"\\\1", name) + ("/**" if contents else "")
    return f"{tool}({name if '/' in name and not name.startswith(('~', ' ')) else './' + name})"
