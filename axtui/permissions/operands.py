"""The files that a command line names, with links resolved."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from axtui.paths import MAX_PATH_CHARACTERS
from axtui.permissions.programs import Effect, effect, is_destination, names_in
from axtui.permissions.shell import Folders, Script
from axtui.permissions.words import Word

MAX_OPERANDS = 1000

_STREAMS = re.compile(r"/dev/(null|zero|u?random|std(in|out|err)|fd/\d)")
_OWN_PROCESS = re.compile(r"/(proc/+(thread-)?self|dev/+fd)/")
"""These lead elsewhere for the command than for axtui."""


@dataclass(frozen=True)
class Operand:
    path: Path
    effect: Effect
    named: bool
    """An argument, as opposed to the target of a redirection."""


def operands(script: Script) -> list[Operand | None]:
    """Each one once. None stands for those that cannot be told."""
    found = list(islice(_all(script), MAX_OPERANDS))
    return list(dict.fromkeys([*found, None] if len(found) == MAX_OPERANDS else found))


def _all(script: Script) -> Iterator[Operand | None]:
    if script.lost:
        yield None
    for redirection in script.redirections:
        yield from _of(redirection.target, redirection.folders, "writes" if redirection.writes else "reads", False)
    for command in script.commands:
        for word in command.variables:
            yield from _of(word, command.folders, "reads", True)
        if (does := "reads" if command.transparent else effect(command)) != "none":
            for word in command.own:
                yield from _of(word, command.folders, "writes" if is_destination(command, word) else does, True)


def _of(word: Word, folders: Folders, does: Effect, named: bool) -> Iterator[Operand | None]:
    for folder in sorted(folders):
        if not word.known or (expanded := word.expand(folder)) is None:
            yield None
            return
        for name in [name for text in expanded for name in names_in(text)] if named else expanded:
            if not name or len(name) > MAX_PATH_CHARACTERS or "\0" in name or _STREAMS.fullmatch(name):
                continue
            # A pattern such as /api/users is not a path, unless the command could make it one.
            absent = named and name.startswith("/") and not os.path.lexists(_top(name))
            if absent and (does == "reads" or not os.access("/", os.W_OK)):
                continue
            yield None if _OWN_PROCESS.search(name) else Operand(Path(os.path.realpath(folder / name)), does, named)


def _top(name: str) -> str:
    return "/" + name.lstrip("/").partition("/")[0]
