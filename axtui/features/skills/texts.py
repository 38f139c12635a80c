"""What the model is told about skills and commands. Nothing in them is run, and no file that they name is read."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import islice

from axtui.features.skills.entry import Entry, shortened

LISTING_CHARACTERS = 16_000
"""For all descriptions together."""
LISTED_FILES = 50

_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,3})\]|\$ARGUMENTS\b|\$\{ARGUMENTS\}|\$([1-9])(?!\w|[.,]\d)")
_WHOLE = re.compile(r"\$ARGUMENTS\b(?!\[\d)|\$\{ARGUMENTS\}")
_INLINE_COMMAND = re.compile(r"(?<!\S)!`[^`\n]+`|^```!", re.M)
_NOT_RUN = "[The commands marked with ! above were not run. Run those whose output you need.]"


def listing(skills: Sequence[Entry]) -> str:
    """For the system prompt."""
    room = LISTING_CHARACTERS
    for done, length in enumerate(sorted(len(skill.description) for skill in skills)):
        share = room // (len(skills) - done)
        if length > share:
            break
        room -= length
    lines = (f"- {skill.name}: {shortened(skill.description, max(share, 2))}" for skill in skills)
    return "\n".join(["Skills. When one fits the task, load it with the skill tool before you start:", *lines])


def instructions(entry: Entry, argument: str | None = None) -> str:
    """The body. When the model loads it there is no `argument`, and the placeholders stay for it to interpret."""
    folder = os.fsencode(entry.folder).decode(errors="replace")
    body = entry.body.replace("${CLAUDE_SKILL_DIR}", folder)
    sections = [body if argument is None else _filled(body, argument, numbered=entry.place.kind == "command")]
    if _INLINE_COMMAND.search(body):
        sections.append(_NOT_RUN)
    if entry.place.kind == "skill" and (files := _supporting_files(entry)):
        how = "Read one with the skill tool's `file`." if entry.for_model else ""
        sections.append(f"[This skill's paths start at {folder}, which holds: {files}. {how}".rstrip() + "]")
    return "\n\n".join(sections)


def prompt(entry: Entry, argument: str) -> str:
    """What `/NAME argument` sends."""
    text = instructions(entry, argument)
    return f"Use the skill {entry.name}:\n\n{text}" if entry.place.kind == "skill" else text


def _filled(body: str, argument: str, numbered: bool) -> str:
    """In one pass, so that the user's words stay as typed. They are added at the end unless all have a place."""
    takes_whole = bool(_WHOLE.search(body))
    # Beside $ARGUMENTS, or beside a $0, a $1 is more likely a part of some shell code.
    numbered = numbered and not takes_whole and "$0" not in body
    words, used = _words(argument), set[int]()

    def fill(found: re.Match[str]) -> str:
        if not (found[1] or found[2]):
            return argument
        index = int(found[1]) if found[1] else int(found[2]) - 1
        if index >= len(words) or (found[2] and not numbered):
            return found[0] if found[2] else ""
        used.add(index)
        return words[index]

    text = _PLACEHOLDER.sub(fill, body)
    return text if takes_whole or len(used) == len(words) else f"{text}\n\nArguments: {argument}"


def _words(argument: str) -> list[str]:
    """Double quotes group words. An apostrophe or a backslash is just a character."""
    lexer = shlex.shlex(argument, posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.escape, lexer.commenters = True, '"', "", ""
    try:
        return list(lexer)
    except ValueError:
        return argument.split()


def _supporting_files(skill: Entry) -> str:
    names: list[str] = []
    for folder, inner, files in islice(os.walk(skill.folder), LISTED_FILES):
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in ("node_modules", "__pycache__"))
        paths = (os.path.join(folder, name) for name in sorted(files) if name[0] != ".")
        names += (os.path.relpath(path, skill.folder) for path in paths if path != str(skill.path))
    shown = ", ".join(names[:LISTED_FILES]) + " and more" * (len(names) > LISTED_FILES)
    return os.fsencode(shown).decode(errors="replace")
