"""Syntax colours from Pygments, which is imported on first use."""

import functools
import re
import threading
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from axtui.ui.render.blocks import Role, Words

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_LINE = 500
"""Longer lines are data or minified code, on which some lexers take quadratic time."""

# The first match decides.
_ROLES = {
    "Comment.Preproc": "keyword",
    "Comment": "comment",
    "Keyword.Type": "type",
    "Keyword.Constant": "number",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Name.Constant": "number",
    "Name.Function": "function",
    "Name.Decorator": "function",
    "Name.Tag": "function",
    "Name.Class": "type",
    "Name.Builtin": "type",
    "Name.Exception": "type",
    "Name.Attribute": "type",
    "Generic.Inserted": "success",
    "Generic.Deleted": "error",
    "Generic.Heading": "function",
    "Generic.Subheading": "function",
    "Generic.Prompt": "comment",
}

_CLOSERS = {'"""': '"""', "'''": "'''", "/*": "*/", "<!--": "-->", "`": "`"}
_OPENERS = {
    name: re.compile(pattern)
    for pattern, names in {
        "\"\"\"|'''": "python python3 py pyi toml elixir ex julia jl",
        r"(?<![\w*./\"'])/\*|`": "javascript js jsx mjs typescript ts tsx go",
        r'(?<![\w*./"\'])/\*|"""': "c h cpp c++ cc hpp cs csharp java kotlin kt rust rs swift scala css scss php sql",
        "<!--": "html xml svg vue",
    }.items()
    for name in names.split()
}

LEXED_BY_LINE = frozenset({"", "python", "python3", "py", "javascript", "js", "typescript", "ts", "go", "java"})
"""In these, `left_open` is all that a line needs to know of those before it."""

_loading = threading.Lock()


@functools.lru_cache(maxsize=256)
def lexer(language: str) -> "Lexer | None":
    """By a language's name, a file's extension or a file's whole name. May be called from any thread."""
    with _loading:
        # Pygments' own look-ups scan every installed package for plugins when a name is unknown.
        from pygments import lexers

        known = lexers.LEXERS.values()
        found = [name for _, name, aliases, _, _ in known if language.lower() in aliases] or [
            name
            for _, name, _, patterns, _ in known
            if f"*.{language}" in patterns or any("*." not in each and fnmatchcase(language, each) for each in patterns)
        ]
        kind = lexers.find_lexer_class(found[0]) if found else None
        return kind(handlecodeblocks=False, startinline=True) if kind else None


def language_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2]


@functools.cache
def _role(token: object) -> Role:
    name = str(token).removeprefix("Token.") + "."
    return next((role for prefix, role in _ROLES.items() if name.startswith(prefix + ".")), "text")


@functools.lru_cache(maxsize=32)
def _highlight(language: str, code: str) -> list[Words]:
    lines: list[list[tuple[Role, str]]] = [[]]
    for _, token, text in lexer(language).get_tokens_unprocessed(code + "\n"):  # type: ignore[union-attr]
        role = _role(token)
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
            line = lines[-1]
            if line and (line[-1][0] == role or part.isspace()):
                line[-1] = line[-1][0], line[-1][1] + part
            elif part:
                line.append((role, part))
    return [tuple(line) for line in lines]


def highlight(language: str, line: str, context: str, index: int) -> Words:
    """The colours of `line`, which is line number `index` of `context`."""
    if language and len(line) <= LONGEST_LINE and lexer(language):
        lines = _highlight(language, context)
        # A few lexers drop or rewrite text.
        if index < len(lines) and "".join([text for _, text in lines[index]]) == line:
            return lines[index]
    return (("text", line),)


def left_open(language: str, opener: str, line: str) -> str:
    """The opener of the string or comment that goes on after `line`, given the one that went on before it.

    Pygments cannot resume, so this is put before a part of the code to lex that part alone.
    """
    openers = _OPENERS.get(language)
    position = 0
    while openers:
        if opener:
            position = line.find(_CLOSERS[opener], position)
            if position < 0:
                break
            position += len(_CLOSERS[opener])
        found = openers.search(line, position)
        if not found:
            return ""
        opener, position = found[0], found.end()
    return opener


def in_context(lines: list[str], before: str, after: str) -> str:
    """`lines` as code that lexes alone, from its line number 1."""
    return "\n".join([before, *(line if len(line) <= LONGEST_LINE else "" for line in lines), _CLOSERS.get(after, "")])
