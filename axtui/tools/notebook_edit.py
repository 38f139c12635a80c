"""The tool that changes one cell of a notebook, and leaves the rest of the file as it was saved."""

import json
import os
import re
from functools import cached_property
from typing import Any, Literal

from axtui.tools.base import ToolError
from axtui.tools.changes import Existing, FileArguments, FileChanger
from axtui.tools.notebook import Cell, joined, load
from axtui.tools.textfile import TextFile, shown, split_lines

_EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'


class NotebookArguments(FileArguments):
    mode: Literal["replace", "insert", "delete"]
    cell: str | int | None = None
    source: str | None = None
    cell_type: Literal["code", "markdown", "raw"] | None = None


class NotebookEdit(FileChanger[NotebookArguments]):
    name = "notebook_edit"
    description = "Replace, insert or delete one cell of a Jupyter notebook that you have read."
    arguments = NotebookArguments

    @cached_property
    def parameters(self) -> dict[str, Any]:
        # An integer is accepted but not offered, because some servers refuse `anyOf`.
        cell = {"type": "string", "description": "Its id or number. insert goes after it: 0 is the top, none the end."}
        schema = super().parameters
        return schema | {"properties": schema["properties"] | {"cell": cell}}

    def rewrite(self, arguments: NotebookArguments, existing: Existing | None) -> str:
        name, mode = arguments.file_path, arguments.mode
        if not name.lower().endswith(".ipynb"):
            raise ToolError(f"{name} is not an .ipynb file. Use edit.")
        if not existing and mode != "insert":
            raise ToolError(f"{name} does not exist. Insert a cell to create it.")
        if existing and not existing.known:
            raise ToolError(f"You have not read {name}, or it has changed since. Read it first.")
        if arguments.source is None and mode != "delete":
            raise ToolError(f"{mode} needs the cell's source.")
        file = existing.file if existing and existing.file.text.strip() else TextFile(_EMPTY)
        notebook = load(file.text, name)
        _change(notebook, arguments)
        return _saved_like(file, notebook)


def _change(notebook: dict[str, Any], arguments: NotebookArguments) -> None:
    cells: list[Cell] = notebook["cells"]
    wanted = "" if arguments.cell is None else str(arguments.cell)
    if arguments.mode == "insert":
        cell: Cell = {"cell_type": None, "metadata": {}}
        if notebook.get("nbformat_minor", 0) >= 5:  # earlier versions forbid ids
            cell["id"] = f"c{os.urandom(4).hex()[1:]}"
        _fill(cell, arguments.cell_type or "code", arguments.source or "")
        place = len(cells) if not wanted else 0 if wanted == "0" else _find(cells, wanted) + 1
        cells.insert(place, dict(sorted(cell.items())))
    elif arguments.mode == "delete":
        del cells[_find(cells, wanted)]
    else:
        cell = cells[_find(cells, wanted)]
        _fill(cell, arguments.cell_type or cell.get("cell_type", "code"), arguments.source or "")


def _find(cells: list[Cell], wanted: str) -> int:
    for names in [cell.get("id") for cell in cells], [str(number) for number in range(1, len(cells) + 1)]:
        if wanted in names:
            return names.index(wanted)
    raise ToolError(f'There is no cell "{wanted}". Give an id, or a number from 1 to {len(cells)}.')


def _fill(cell: Cell, kind: str, source: str) -> None:
    """Changed code loses its outputs, which would be those of other code."""
    if (cell.get("cell_type"), joined(cell.get("source"))) == (kind, source):
        return
    cell["cell_type"] = kind
    cell["source"] = source if isinstance(cell.get("source"), str) else split_lines(shown(source))
    for key in ["attachments"] if kind == "code" else ["execution_count", "outputs"]:
        cell.pop(key, None)
    if kind == "code":
        cell.update(execution_count=None, outputs=[])


def _saved_like(file: TextFile, notebook: dict[str, Any]) -> str:
    text = file.text
    indent = re.match(r"\s*\{\r?\n([ \t]*)", text)
    escaped = text.isascii() and re.search(r"(?<!\\)\\u(?!00[0-7])[0-9a-fA-F]{4}", text) is not None
    separators = None if indent or '": ' in text[:200] else (",", ":")
    body = json.dumps(notebook, indent=indent[1] if indent else None, separators=separators, ensure_ascii=escaped)
    return body.replace("\n", file.newline) + text[len(text.rstrip()) :]
