"""The tools that change files."""

import re

from axtui.tools.base import ToolError
from axtui.tools.changes import Existing, FileArguments, FileChanger
from axtui.tools.textfile import TextFile, shown, split_lines

HINT_CHARACTERS = 2_000


class EditArguments(FileArguments):
    old_string: str
    new_string: str
    replace_all: bool | None = None


class Edit(FileChanger[EditArguments]):
    name = "edit"
    description = (
        "Replace exact text in a file. oldString must occur once, unless replaceAll is true. "
        "Copy it with its indentation and without the line numbers that read adds."
    )
    arguments = EditArguments

    def rewrite(self, arguments: EditArguments, existing: Existing | None) -> str:
        name, old, new = arguments.file_path, arguments.old_string, arguments.new_string
        if not old:
            if existing and existing.file.text:
                raise ToolError(f"oldString is empty. Give the text to replace in {name}, or use write.")
            return new
        if not existing:
            raise ToolError(f"{name} does not exist. Use write to create it.")
        if old == new:
            raise ToolError("oldString and newString are the same.")
        file = existing.file
        spans = file.find(old)
        if not spans:
            raise ToolError(f"oldString is not in {name}. {_near_miss(file, old)}")
        if not arguments.replace_all and len(spans) == 1:
            spans += file.find(old, spans[0][0] + 1)  # A second one may overlap the first.
        if not arguments.replace_all and len(spans) > 1:
            lines = ", ".join(str(file.text.count("\n", 0, start) + 1) for start, _ in spans[:10])
            raise ToolError(
                f"oldString occurs more than once in {name} (lines {lines}{', …' if len(spans) > 10 else ''}). "
                "Add the lines around it, or set replaceAll."
            )
        return file.replace(spans, new)


class WriteArguments(FileArguments):
    content: str


class Write(FileChanger[WriteArguments]):
    name = "write"
    description = "Create a file, with its folders, or replace the whole of one that you have read."
    arguments = WriteArguments

    def rewrite(self, arguments: WriteArguments, existing: Existing | None) -> str:
        if not existing:
            return arguments.content
        if not existing.known:
            raise ToolError(
                f"{arguments.file_path} exists, and you have not read it or it has changed since. Read it first."
            )
        file, content = existing.file, arguments.content.removeprefix("\ufeff")
        return file.replace([(0, len(file.text))], content) if file.text else content


def _near_miss(file: TextFile, old: str) -> str:
    """Shows the place that differs only in white space, which saves the model a read."""
    lines = split_lines(shown(file.text))
    bare, wanted = (re.sub(r"[^\S\n]+", "", text) for text in ("".join(lines), old.strip()))
    if not wanted or (found := bare.find(wanted)) < 0:
        return "Read the file and copy the text exactly."
    start = bare.count("\n", 0, found)
    there = "".join(lines[start : start + wanted.count("\n") + 1])[:HINT_CHARACTERS]
    return f"The text at line {start + 1} differs only in white space:\n{there}"
