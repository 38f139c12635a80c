"""Whether a JavaScript, TypeScript, Go or Rust test file only gained tests.

The file is read as nested brackets of statements. Every old statement must still be there, in order, and what comes
between must be a test, an assertion, a row of a table, or the declaration of a new name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from axtui.verify.review.files import File

LANGUAGES = {"go": "go", "rs": "rust", "jsx": "jsx", "tsx": "tsx"}
LANGUAGES |= dict.fromkeys(("js", "mjs", "cjs"), "javascript") | dict.fromkeys(("ts", "mts", "cts"), "typescript")

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUES = frozenset("=+-*/&|?:<.")
_TEST = re.compile(r"(?:await )?(?:t \. )?(?:test|it|describe|suite|context|Run)(?: \. (?:each|concurrent))? \(")
_ASSERTION = re.compile(
    r"(?:await )?(?:expect|assert\w*|require(?= \.))(?: \. \w+| !)* \(|if .*\{ t \. (?:Error|Fatal)f? \(.*\) \}$"
)
_DECLARATION = re.compile(r"(?:export |pub |async )*(?:const|let|var|function|func|fn|type|class|struct|mod) |\w+ : =")
_IMPORT = re.compile(r"(?:import|use) |(?:const|let|var) [^=]*= require \(")
_EXAMPLE_OUTPUT = re.compile(r"// (?:Unordered o|O)utput:.*(?:\n\s*//.*)*")
_ACTS_ON_OTHERS = re.compile(r"(?m)^func (TestMain|init)\(")
_KEYWORD = re.compile(r"\b(?:export|pub|async|const|let|var|function|func|fn|type|class|struct|mod|import|as)\b")


@dataclass
class Group:
    opener: str
    statements: list["Statement"] = field(default_factory=list)


@dataclass
class Statement:
    items: list[str | Group] = field(default_factory=list)

    def tokens(self) -> Iterator[str]:
        for item in self.items:
            if isinstance(item, str):
                yield item
            else:
                yield item.opener
                for statement in item.statements:
                    yield from statement.tokens()
                yield _CLOSERS[item.opener]

    @cached_property
    def text(self) -> str:
        return " ".join(self.tokens())


def weakening(file: File) -> str:
    if hook := file.gained(_ACTS_ON_OTHERS):
        return f"changes what other tests see ({hook.rstrip('(')})"
    if not file.old:
        return ""
    if set(_EXAMPLE_OUTPUT.findall(file.old)) - set(_EXAMPLE_OUTPUT.findall(file.new)):
        return "an example's expected output changed"
    try:
        old, new = (_parse(text, LANGUAGES[file.suffix]) for text in (file.old, file.new))
        if _extends(old, new):
            return ""
    except RecursionError:
        return "test changed"
    lost = any(
        re.search(r"\b(?:expect|assert|require\.|t\.(?:Error|Fatal))|\bif ", line) for line in file.removed_lines
    )
    return "assertion removed or changed" if lost else "test changed"


def _tokens(text: str, language: str) -> Iterator[str]:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, String, is_token_subtype

    literal = ""
    for kind, value in get_lexer_by_name(language).get_tokens(text):
        if is_token_subtype(kind, String):
            literal += value
            continue
        if literal:
            yield f'"{literal[1:-1]}"' if literal[0] == "'" else literal
            literal = ""
        if is_token_subtype(kind, Comment) and kind is not Comment.Preproc:
            yield from "\n" * value.count("\n")
        else:
            yield from re.findall(r"\w+|\S|\n", value)


def _parse(text: str, language: str) -> Group:
    stack, at_break = [Group("{")], True
    for token in _tokens(text, language):
        group = stack[-1]
        if token in (";", ","):
            at_break = True
        elif token == "\n":
            last = group.statements[-1].items[-1] if group.statements else ""
            at_break = at_break or not (isinstance(last, str) and last in _CONTINUES)
        elif token == _CLOSERS[group.opener] and len(stack) > 1:
            stack.pop()
            at_break = False
        else:
            if not group.statements or (at_break and token not in _CONTINUES):
                group.statements.append(Statement())
            item = Group(token) if token in _CLOSERS else token
            group.statements[-1].items.append(item)
            stack += [item] if isinstance(item, Group) else []
            at_break = False
    return stack[0]


def _extends(old: Group, new: Group, open_to: str = "code") -> bool:
    """`open_to` is what may be added: `code`, `names` of an import, or `nothing`."""
    wanted = old.statements[::-1]
    known = {token for statement in old.statements for token in statement.tokens()}
    for statement in new.statements:
        if wanted and (wanted[-1].text == statement.text or _is_extension(wanted[-1], statement)):
            wanted.pop()
        elif open_to == "nothing" or not (open_to == "names" or _is_addition(statement, known)):
            return False
    return not wanted


def _is_extension(old: Statement, new: Statement) -> bool:
    """What an assertion expects must stay exactly as it is, so that is never an extension."""
    if old.text.startswith('import "') and new.text.startswith("import ("):  # Go's one import became several
        return f" {old.items[1]} " in new.text
    if len(old.items) != len(new.items) or _ASSERTION.match(old.text):
        return False
    for before, after in zip(old.items, new.items, strict=True):
        if isinstance(before, Group) and isinstance(after, Group) and before.opener == after.opener:
            is_argument_list = before.opener == "(" or old.text.startswith(("{", "["))
            open_to = "names" if _IMPORT.match(old.text) else "nothing" if is_argument_list else "code"
            if not _extends(before, after, open_to):
                return False
        elif before != after:
            return False
    return True


def _is_addition(statement: Statement, known: set[str]) -> bool:
    text = statement.text
    if _TEST.match(text) or _ASSERTION.match(text) or re.fullmatch(r"# \[ (?:\w+ : : )?test \]", text):
        return True
    if re.match(r'(?:"[^"]*" : )?[{\[]', text) and len(statement.items) <= 3:  # a row of a table
        return not re.search(r"\breturn\b|=", re.sub(r'"[^"]*"', "", text))
    if _IMPORT.match(text) or _DECLARATION.match(text):
        head = re.sub(r'"[^"]*"', "", re.split(r"=|\(| from |: ", text, maxsplit=1)[0])
        return text.startswith("use ") or not known.intersection(re.findall(r"\w+", _KEYWORD.sub("", head)))
    return False
