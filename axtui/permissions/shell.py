"""Takes a command line apart into what it would run and the files that it would open.

The grammar differs from bash in places, so only syntax that is known to be read alike counts as understood.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from axtui.permissions.words import Word, read_word
from axtui.permissions.wrappers import unwrap

MAX_BYTES = 200_000
MAX_COMMANDS = 300
MAX_FOLDERS = 16

Folders = frozenset[Path]
"""Every working folder that the shell may be in at some point."""

_GROUPS = {
    *("program", "subshell", "compound_statement", "pipeline", "negated_command", "do_group", "case_item"),
    *("if_statement", "elif_clause", "else_clause", "command_substitution", "process_substitution"),
}
_SIMPLE = {
    *("command", "declaration_command", "unset_command", "variable_assignments", "test_command"),
    "redirected_statement",
}
_STATEMENTS = {*_GROUPS, *_SIMPLE, "variable_assignment", "list", "function_definition"}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_BLANK = re.compile(rb"(?:[ \t]|\\\n)*")
_BLANK_LINES = re.compile(rb"(?:[ \t\n]|\\\n)*")
_KEYWORD_END = re.compile(rb"[ \t\n]")
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")
_RUNS = re.compile(rb"`|\$\(|[<>]\(")


@dataclass(frozen=True)
class Command:
    variables: Sequence[Word]
    words: Sequence[Word]
    folders: Folders
    transparent: bool = False
    """A wrapper that adds nothing to the command in it, and so needs no rule to allow it."""
    own: Sequence[Word] = ()
    """The arguments that are not part of a wrapped command."""


@dataclass(frozen=True)
class Redirection:
    target: Word
    writes: bool
    folders: Folders


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    dynamic: bool = False
    """A word or a variable is known only when it runs."""
    lost: bool = False
    """The working folder is known only when it runs."""
    opaque: bool = False
    """It may run commands that are not listed."""


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def parse(line: str, folder: Path) -> Script:
    script = Script()
    try:
        _Reader(script, line).read(frozenset([folder]))
    except RecursionError:
        script.opaque = True
    return script


class _Reader:
    def __init__(self, script: Script, line: str, variables: Sequence[Word] = ()) -> None:
        self._script = script
        self._source = line.encode(errors="replace")
        self._variables = variables

    def read(self, folders: Folders) -> Folders:
        if len(self._source) > MAX_BYTES:
            self._script.opaque = True
            return folders
        root = Parser(_language()).parse(self._source).root_node
        outside = self._source[: root.start_byte] + self._source[root.end_byte :]
        if root.has_error or outside.strip(b" \t\n") or re.search(rb"[\0-\x08\x0b-\x1f]", self._source):
            self._script.opaque = True
        return self._statement(root, folders)[1]

    def _text(self, node: Node) -> bytes:
        return self._source[node.start_byte : node.end_byte]

    def _joined(self, before: Node, after: Node) -> bool:
        return not self._source[before.end_byte : after.start_byte].replace(b"\\\n", b"")

    def _statement(self, node: Node, folders: Folders, redirects: Sequence[Node] = ()) -> tuple[Folders, Folders]:
        """Returns where the shell may be if it succeeds, and where it may be in any case."""
        kind, children = node.type, node.children
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            # The grammar hangs redirections on a whole list, where bash gives them to its last command.
            self._check_gaps(children, _BLANK)
            return self._statement(body, folders, [*children[1:], *redirects])
        if kind == "variable_assignment" or (kind in _SIMPLE and children[0].type != "[["):
            return self._simple(node, folders, redirects)
        self._check_gaps(children, _BLANK_LINES)
        if children and children[0].type in ("!", "{") and not _KEYWORD_END.match(self._source, children[0].end_byte):
            self._script.opaque = True
        if kind == "list" and len(parts := [child for child in children if child.type != "comment"]) == 3:
            left, operator, right = parts
            succeeded, reached = self._statement(left, folders)
            after, also = self._statement(right, succeeded if operator.type == "&&" else reached, redirects)
            return after if operator.type == "&&" else after | succeeded, reached | also
        last = node.named_children[-1] if kind in ("pipeline", "negated_command") else None
        if not last and self._redirect_all(redirects, folders):
            self._script.opaque = True
        if kind not in _GROUPS or (children and children[0].type == "(("):
            self._script.dynamic = True
        for child in node.named_children:
            if child.type in _REDIRECTS:
                self._redirect_all([child], folders)
            elif child.type in _STATEMENTS or child.type.endswith("_statement"):
                folders |= self._statement(child, folders, redirects if child == last else ())[1]
            elif child.type != "comment":
                self._script.dynamic = True
                self._substitutions(child, folders)
        return folders, folders

    def _check_gaps(self, nodes: Sequence[Node], blank: re.Pattern[bytes]) -> None:
        for before, after in pairwise(nodes):
            gap = self._source[before.end_byte : after.start_byte]
            if not blank.fullmatch(gap) or (after.type == "comment" and self._joined(before, after)):
                self._script.opaque = True

    def _simple(self, node: Node, folders: Folders, redirects: Sequence[Node]) -> tuple[Folders, Folders]:
        pieces = _pieces(node)
        self._check_gaps(pieces, _BLANK)
        moved = self._redirect_all([*(piece for piece in pieces if piece.type in _REDIRECTS), *redirects], folders)
        nodes = sorted([*(piece for piece in pieces if piece.type not in _REDIRECTS), *moved], key=_start)
        words = self._words(nodes, folders)
        first = next((n for n, word in enumerate(words) if not _ASSIGNMENT.match(word.source)), len(words))
        return self._command([*self._variables, *words[:first]], words[first:], folders)

    def _words(self, nodes: Sequence[Node], folders: Folders) -> list[Word]:
        """Joins what the grammar splits and bash does not, such as the halves of a continued word."""
        sources: list[bytes] = []
        for number, node in enumerate(nodes):
            self._substitutions(node, folders)
            if number and self._joined(nodes[number - 1], node):
                sources[-1] += self._text(node)
            else:
                sources.append(self._text(node))
        words = [read_word(source.decode()) for source in sources]
        self._script.opaque |= any(word.kind == "broken" for word in words)
        self._script.dynamic |= any(word.kind == "dynamic" for word in words)
        return words

    def _substitutions(self, node: Node, folders: Folders) -> None:
        text = self._text(node)
        if node.type == "word" and text.startswith(b"\n"):
            self._script.opaque = True
        if node.type == "raw_string" and node.parent and node.parent.type != "expansion":
            return
        if node.type in _SUBSTITUTIONS:
            self._script.dynamic = True
            self._script.opaque |= text.startswith(b"`") and b"\\" in text
            self._statement(node, folders)
        elif node.named_children:
            for child in node.named_children:
                self._substitutions(child, folders)
        elif (found := _RUNS.search(re.sub(rb"(?s)\\.", b"", text))) and (
            node.type != "string_content" or found[0] in (b"`", b"$(")
        ):
            self._script.opaque = True

    def _redirect_all(self, redirects: Sequence[Node], folders: Folders) -> list[Node]:
        """Returns the command's arguments that stand after a redirection."""
        arguments: list[Node] = []
        for node in redirects:
            self._check_descriptor(node)
            if node.type == "heredoc_redirect":
                arguments += self._heredoc(node, folders)
                continue
            self._check_gaps(node.children, _BLANK)
            operator = next((child.type for child in node.children if not child.is_named), "")
            targets = [child for child in node.named_children if child.type != "file_descriptor"]
            end = 0 if operator.endswith("-") else 1
            while 0 < end < len(targets) and self._joined(targets[end - 1], targets[end]):
                end += 1
            arguments += targets[end:]
            for target in self._words(targets[:end], folders):
                if operator != "<<<" and not (operator.endswith("&") and re.fullmatch(r"\d+-?|-", target.text)):
                    self._script.redirections.append(Redirection(target, ">" in operator, folders))
        return arguments

    def _check_descriptor(self, redirect: Node) -> None:
        """To bash, digits before the operator are a descriptor exactly if they are a whole word."""
        first = redirect.children[0]
        given = self._text(first) if first.type == "file_descriptor" else b""
        before = self._source[max(0, first.start_byte - 40) : first.start_byte].replace(b"\\\n", b"") + given
        digits = re.search(rb"(?:^|[ \t\n;&|(`])([0-9]+)\Z", before)
        self._script.opaque |= given != (digits[1] if digits else b"")

    def _heredoc(self, node: Node, folders: Folders) -> list[Node]:
        parts = {child.type: child for child in node.children}
        start, body, end = (parts.get(f"heredoc_{name}") for name in ("start", "body", "end"))
        delimiter = re.fullmatch(rb"""(['"]?)([\w.-]+)\1""", self._text(start)) if start else None
        if not (start and body and end and delimiter):
            self._script.opaque = True
            return []
        # Bash ends it at the first line that is just the delimiter; the grammar is less exact.
        opening = self._source.find(b"\n", start.end_byte)
        indent = rb"\t*" if "<<-" in parts else b""
        closing = re.compile(rb"(?m)^" + indent + re.escape(delimiter[2]) + rb"$").search(self._source, opening)
        others = [child for child in node.named_children if not child.type.startswith(("heredoc_s", "heredoc_b"))][:-1]
        if not closing or closing.end() != end.end_byte or any(child.end_byte > opening for child in others):
            self._script.opaque = True
        if not delimiter[1] and re.search(rb"[$`\\]", text := self._source[opening : end.start_byte]):
            self._script.dynamic = True
            seen = [child for child in body.named_children if child.type in _SUBSTITUTIONS]
            self._script.opaque |= len(re.findall(rb"`|\$\(|\\\n", text)) > len(seen)
            for child in seen:
                self._statement(child, folders)
        arguments = node.children_by_field_name("argument")
        for child in others:
            if child.type in _REDIRECTS:
                arguments += self._redirect_all([child], folders)
            elif child not in arguments and child.type not in ("file_descriptor", "comment"):
                moves = self._statement(child, folders)[1] != folders
                self._script.lost |= moves
        return arguments

    def _command(self, variables: Sequence[Word], words: Sequence[Word], folders: Folders) -> tuple[Folders, Folders]:
        script = self._script
        if not variables and not words:
            return folders, folders
        if len(script.commands) == MAX_COMMANDS:
            script.opaque = True
            return folders, folders
        inside = unwrap(words)
        # A shell acts on variables itself: BASH_ENV names a script for it to run.
        transparent = inside.transparent and not (variables and inside.lines)
        script.commands.append(Command(variables, words, folders, transparent, inside.own))
        script.opaque |= inside.opaque
        script.dynamic |= inside.dynamic
        reached = folders
        for inner in inside.commands:
            reached |= self._command([*variables, *inside.variables], inner, folders)[1]
        for line in inside.lines:
            reached |= _Reader(script, line, variables).read(folders)
        if not words or words[0].text not in ("cd", "pushd", "popd"):
            return reached, reached
        if len(words) != 2 or words[1].kind != "plain" or words[1].text[:1] in "-+" or len(folders) > MAX_FOLDERS:
            script.lost = True
            return folders, folders
        # Bash drops `link/..` by name, and follows the link only if that leads nowhere.
        targets = [folder / words[1].path for folder in folders]
        moved = frozenset(Path(way(target)) for target in targets for way in (os.path.normpath, os.path.realpath))
        return moved, folders | moved


def _start(node: Node) -> int:
    return node.start_byte


def _pieces(node: Node) -> list[Node]:
    """A command's words and redirections. `[ … ]` is a command too, but parsed as an expression."""
    if node.type in ("unary_expression", "binary_expression") or node.type in _SIMPLE:
        return [piece for child in node.children for piece in _pieces(child)]
    return [node]
