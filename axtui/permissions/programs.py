"""What common programs do with their arguments, and how wide a remembered rule for each may be."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from axtui.permissions.shell import Command
from axtui.permissions.words import Word

Effect = Literal["none", "reads", "writes", "unknown"]
"""On the files that the arguments name."""

_NO_FILES = {
    "echo",
    "printf",
    "pwd",
    "true",
    "false",
    ":",
    "sleep",
    "exit",
    "which",
    "basename",
    "dirname",
    "tr",
    "seq",
}
_READERS = {
    **dict.fromkeys(("cat", "cd", "cmp", "comm", "cut", "df", "diff", "du", "egrep", "fgrep", "grep", "head"), ""),
    **dict.fromkeys(("jq", "ls", "md5sum", "nl", "od", "readlink", "realpath", "sha256sum", "stat", "tac"), ""),
    **dict.fromkeys(("tail", "test", "[", "wc"), ""),
    "find": r"-(delete|exec|ok|fls|fprint)",
    "rg": r"--(pre|hostname-bin)",
    "sort": r"-\w*o|--(o|co)",
    "git": r"--(ou|ext|textconv|op)|-\w*O",
}
"""Each with a pattern for the options that make it write or run something."""
_GIT_READERS = {"status", "diff", "log", "show", "blame", "ls-files", "ls-tree", "rev-parse", "grep", "shortlog"}
_WRITERS = {"rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "mkdir", "truncate", "chmod", "chown"}

_WITH_SUBCOMMANDS = {
    *("git", "npm", "pnpm", "yarn", "bun", "cargo", "go", "uv", "poetry", "pip", "pip3", "dotnet", "mvn", "gradle"),
    *("gradlew", "make", "just", "ruff", "bundle", "mix", "swift"),
}
_RUNS_ANYTHING = {
    *("exec", "x", "dlx", "tool", "install", "i", "add", "config", "rebase", "bisect", "submodule", "clean", "reset"),
    *("push", "rm", "checkout", "restore", "filter-branch", "difftool", "clone", "pip", "publish"),
}
"""Subcommands whose arguments can run any code or destroy work."""
_CHECKERS = {"pytest", "mypy", "pyright", "tsc", "eslint", "prettier", "black", "jest", "vitest", "mkdir", "touch"}


def effect(command: Command) -> Effect:
    if not command.words:
        return "none"
    name, *arguments = (word.text for word in command.words)
    if name in _NO_FILES:
        return "none"
    if os.path.basename(name) in _WRITERS or (name == "sed" and any(re.match(r"-\w*i|--in", a) for a in arguments)):
        return "writes"
    if name == "sed":
        printing = len(arguments) > 1 and arguments[0] == "-n" and re.fullmatch(r"\d+(,(\d+|\$))?p", arguments[1])
        return "reads" if printing and not any(text.startswith("-") for text in arguments[2:]) else "unknown"
    if name not in _READERS or (name == "git" and not _GIT_READERS.intersection(arguments[:1])):
        return "unknown"
    return "unknown" if _READERS[name] and any(re.match(_READERS[name], text) for text in arguments) else "reads"


def is_destination(command: Command, word: Word) -> bool:
    return word is command.words[-1] and os.path.basename(command.words[0].text) in ("cp", "ln", "install", "rsync")


def names_in(argument: str) -> Iterator[str]:
    """What may be a path in an argument: itself, or the value in `--file=x`, `-fx`, `@x` or `HEAD:x`."""
    yield argument
    values = [argument.partition("=")[2], argument.partition("@")[2], argument.partition(":")[2]]
    if option := re.match(r"-[A-Za-z]+", argument):
        values += (argument[2:], argument[option.end() :])
    if "://" in argument:
        values = [argument.partition("file://")[2]]
    yield from (os.path.expanduser(value) for value in dict.fromkeys(values) if value)


def in_foreign_repository(command: Command, root: Path) -> bool:
    """A clone can bring a bare repository along as plain files, and git obeys the configuration in it."""
    if not command.words or os.path.basename(command.words[0].text) != "git":
        return False
    folders = {each for folder in command.folders for each in (folder, *folder.parents) if each.is_relative_to(root)}
    return any(os.path.lexists(folder / "HEAD") for folder in folders)


def suggest(command: Command) -> str:
    """A program that is not known to be tame gets a rule for the exact command."""
    words = [word.text for word in command.words]
    kept = _stem(words, effect(command))
    quoted = shlex.join([*(word.text for word in command.variables), *words[:kept]])
    return f"bash({quoted} *)" if kept else f"bash({quoted})"


def _stem(words: Sequence[str], effect: Effect) -> int | None:
    """How many words a wider rule must keep."""
    name, subcommand, script = os.path.basename(words[0]) if words else "", "".join(words[1:2]), "".join(words[2:3])
    if name in _WITH_SUBCOMMANDS:
        if not re.fullmatch(r"\w[\w:-]*", subcommand) or subcommand in _RUNS_ANYTHING:
            return None
        if subcommand != "run":
            return 2
        return 3 if script in _CHECKERS or (name in ("npm", "pnpm", "yarn") and script[:1].isalpha()) else None
    if re.fullmatch(r"python[\d.]*", name) and subcommand == "-m" and script in (*_CHECKERS, "unittest"):
        return 3
    tame = effect in ("none", "reads") and name != "sed" and not _READERS.get(name)
    return 1 if tame or name in _CHECKERS else None
