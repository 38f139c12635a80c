"""The fields at the top of a Markdown file. People write them as YAML, or as something close to it."""

import re
from textwrap import dedent

import yaml

from axtui.errors import Invalid

MAX_CHARACTERS = 16_000

_OPENING = re.compile(r"(?>\s*<!--.*?-->)*\s*---[ \t]*\n", re.S)
"""Generators and licence tools put a comment first."""
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.M)
_BLOCK_MARK = re.compile(r"\A[ \t]*[>|][+-]?(?=\s)")
_KEY = re.compile(r"^([A-Za-z][\w-]*)[ \t]*:", re.M)


def split(text: str) -> tuple[dict[str, str], str]:
    """The fields, each on one line under a key such as `argument-hint`, and the body."""
    if not (opening := _OPENING.match(text)):
        return {}, text.strip()
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Invalid("its front matter has no closing --- line")
    head = text[opening.end() : closing.start()]
    if len(head) > MAX_CHARACTERS:
        raise Invalid(f"its front matter is longer than {MAX_CHARACTERS:,} characters")
    fields = {key.lower().replace("_", "-"): " ".join(value.split()) for key, value in _fields(dedent(head)).items()}
    return fields, text[closing.end() :].strip()


def _fields(head: str) -> dict[str, str]:
    """A value that YAML rejects or reads as a list, such as `Use when: asked` or `[file]`, counts as it is written."""
    pieces = _KEY.split(head)
    sources = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    written = {key: _BLOCK_MARK.sub("", source) for key, source in sources.items()}
    if (read := _mapping(head)) is None:
        if not written and re.search(r"^\s*[^#\s]", head, re.M):
            raise Invalid("its front matter holds no `key: value` line")
        read = {key: (_mapping(f"value: {value}") or {}).get("value") for key, value in sources.items()}
    fields = {key: value if isinstance(value, str) else written.get(key, "") for key, value in read.items()}
    # To YAML, the end of "Closes issue #12" is a comment.
    if re.match(r"[ \t]*\w.* #\S", written.get("description", "")):
        fields["description"] = written["description"]
    return fields


def _mapping(text: str) -> dict[str, object] | None:
    try:
        value = yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and mappings, whatever the tags say
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
    return value if isinstance(value, dict) else None
