"""Programs that run another command, and how to find that command among their arguments."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from axtui.permissions.words import UNKNOWN, Word

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh")


@dataclass(frozen=True)
class Inside:
    own: Sequence[Word] = ()
    """The wrapper's own arguments."""
    commands: Sequence[Sequence[Word]] = ()
    lines: Sequence[str] = ()
    """Text that a shell will parse."""
    variables: Sequence[Word] = ()
    transparent: bool = False
    dynamic: bool = False
    opaque: bool = False


@dataclass(frozen=True)
class _Syntax:
    flags: str = ""
    """A pattern for the options that take no value."""
    valued: str = ""
    operands: int = 0
    """How many arguments come before the command."""
    transparent: bool = True


_PREFIXES = {
    "builtin": _Syntax(),
    "busybox": _Syntax(transparent=False),
    "command": _Syntax("-p"),
    "coproc": _Syntax(transparent=False),
    "doas": _Syntax("-n", "-u", transparent=False),
    "env": _Syntax("-i|-|--ignore-environment", "-u|--unset"),
    "exec": _Syntax("-[cl]+", "-a"),
    "flock": _Syntax("-[sxn]+", "-w|-E", operands=1, transparent=False),
    "ionice": _Syntax("-t", "-c|-n"),
    "nice": _Syntax(r"-\d+", "-n|--adjustment"),
    "nohup": _Syntax(),
    "setsid": _Syntax("-[fw]+|--fork|--wait", transparent=False),
    "stdbuf": _Syntax(valued="-[ioe]|--input|--output|--error"),
    "sudo": _Syntax("-[EHnSkb]+", "-[ug]|--user|--group", transparent=False),
    "taskset": _Syntax("-c", operands=1),
    "time": _Syntax("-[pv]", "-f|--format"),
    "timeout": _Syntax("-v|--foreground|--preserve-status", "-[ks]|--kill-after|--signal", operands=1),
    "xargs": _Syntax("-[0rtx]+|--null|--no-run-if-empty", "-[InPLdsEa]|--max-args|--max-procs", transparent=False),
}
_UNREADABLE = {
    *("alias", "chroot", "chrt", "enable", "hash", "ltrace", "nsenter", "parallel", "runuser", "script", "strace"),
    *("su", "unshare", "watch", "{", "}", "!", "do", "then", "else", "if", "while", "until"),
}
"""They run or rename commands in ways that are not followed. A keyword gets here only after `time` or `coproc`."""
_SETTERS = {"read", "readarray", "mapfile", "getopts", "let", "declare", "typeset", "local", "shopt"}
"""They can set PATH, or change how later words expand."""


def unwrap(words: Sequence[Word]) -> Inside:
    if not words:
        return Inside()
    name, arguments = os.path.basename(words[0].text), words[1:]
    texts = [word.text for word in arguments]
    # `./env` may be anything, so it needs a rule of its own.
    standard = name == words[0].text
    if words[0].kind != "plain" or name in _UNREADABLE or (name == "git" and any("alias." in text for text in texts)):
        return Inside(arguments, opaque=True)
    if name == "command" and texts[:1] in (["-v"], ["-V"]):
        return Inside()
    if name in _PREFIXES:
        return _after_options(name, arguments, standard)
    if name in SHELLS:
        return _shell(arguments, standard and name in ("sh", "bash"))
    if name in ("eval", "trap"):
        return Inside(lines=[" ".join(texts)], dynamic=True, opaque=any(word.kind != "plain" for word in arguments))
    if name == "find":
        return _find(arguments)
    if name in ("source", "."):
        return Inside(arguments, opaque=_from_input(arguments[:1]))
    return Inside(arguments, dynamic=name in _SETTERS or (name in ("printf", "test", "[") and _sets_variable(texts)))


def _sets_variable(texts: list[str]) -> bool:
    return any(text.startswith("-v") for text in texts)


def _after_options(name: str, arguments: Sequence[Word], standard: bool) -> Inside:
    syntax, at = _PREFIXES[name], 0
    while at < len(arguments) and (option := arguments[at].text).startswith("-"):
        at += 1
        if option == "--":
            break
        if re.fullmatch(syntax.valued, option):
            at += 1
        elif not re.fullmatch(syntax.flags, option) and not (syntax.valued and re.match(syntax.valued, option)):
            return Inside(arguments, opaque=True)
    start = end = at + syntax.operands
    while name in ("env", "sudo", "time") and end < len(arguments) and "=" in arguments[end].text:
        end += 1
    own, command = arguments[:start], arguments[end:]
    if not command:
        return Inside(arguments)
    if name == "xargs":
        marks = [text for word in own for text in (word.text.removeprefix("-I"),) if not text.startswith("-")]
        replaces = any(word.text.startswith("-I") for word in own)
        command = [*_filled(command, [mark for mark in marks if mark and replaces]), UNKNOWN]
    opaque = any(word.kind != "plain" for word in own) or command[0].text.startswith("-")
    return Inside(own, [command], (), arguments[start:end], syntax.transparent and standard, name == "xargs", opaque)


def _filled(words: Sequence[Word], marks: Sequence[str]) -> list[Word]:
    return [UNKNOWN if any(mark in word.text for mark in marks) else word for word in words]


def _shell(arguments: Sequence[Word], transparent: bool) -> Inside:
    at, letters = 0, ""
    while at < len(arguments) and arguments[at].text.startswith(("-", "+")):
        letters += arguments[at].text[1:]
        at += 2 if arguments[at].text[-1] in "oO" else 1
    rest = arguments[at:]
    if not re.fullmatch("[ceuxlonv]*", letters):
        return Inside(arguments, opaque=True)
    if "c" not in letters or not rest:
        return Inside(arguments, opaque=_from_input(rest[:1]))
    if rest[0].kind != "plain":
        return Inside(arguments, opaque=True)
    return Inside(rest[1:], lines=[rest[0].text], transparent=transparent)


def _from_input(script: Sequence[Word]) -> bool:
    return not script or not script[0].known or script[0].text.startswith(("/dev/", "/proc/"))


def _find(arguments: Sequence[Word]) -> Inside:
    own: list[Word] = []
    commands: list[list[Word]] = []
    current = own
    for word in arguments:
        if current is own and word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append(current := [])
        elif current is not own and (word.text == ";" or (word.text == "+" and current[-1:] == [UNKNOWN])):
            current = own
        else:
            current += _filled([word], [] if current is own else ["{}"])
    elsewhere = any(word.text in ("-execdir", "-okdir") for word in arguments)
    return Inside(own, commands, dynamic=elsewhere or any(UNKNOWN in command for command in commands))
