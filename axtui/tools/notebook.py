"""A Jupyter notebook, and how the model sees one."""

import json
from collections.abc import Iterator
from typing import Any

from axtui.tools.base import ToolError, counted
from axtui.tools.capture import plain

OUTPUT_CHARACTERS = 2_000

Cell = dict[str, Any]


def load(text: str, label: str) -> dict[str, Any]:
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"{label} is not a notebook, because it is not JSON: {error}.") from error
    cells = notebook.get("cells") if isinstance(notebook, dict) and notebook.get("nbformat") == 4 else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise ToolError(f"{label} is not a notebook of format 4 with a list of cells.")
    return dict(notebook)


def joined(text: object) -> str:
    """The format stores text whole or as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else str(text or "")


def render(text: str, label: str) -> str:
    """Each cell under its number and id, with the text of its outputs."""
    cells = load(text, label)["cells"]
    try:
        lines = [line for number, cell in enumerate(cells, 1) for line in _cell(number, cell)]
    except (AttributeError, TypeError) as error:
        raise ToolError(f"{label} has a cell whose outputs are not in the notebook format.") from error
    return "\n".join([f"[A notebook of {counted(len(cells), 'cell')}. Change it with notebook_edit.]", *lines])


def _cell(number: int, cell: Cell) -> Iterator[str]:
    identity = f", id {cell['id']}" if "id" in cell else ""
    yield f"\n[Cell {number}: {cell.get('cell_type')}{identity}]"
    yield joined(cell.get("source")).removesuffix("\n")
    if output := plain("\n".join(joined(_output(each)).rstrip("\n") for each in cell.get("outputs") or ())):
        half = OUTPUT_CHARACTERS // 2
        if len(output) > OUTPUT_CHARACTERS:
            output = f"{output[:half]}\n[{len(output) - 2 * half:,} characters left out]\n{output[-half:]}"
        yield f"[Output]\n{output}"


def _output(output: dict[str, Any]) -> object:
    if output.get("output_type") == "error":
        return "\n".join(output.get("traceback") or ()) or f"{output.get('ename')}: {output.get('evalue')}"
    if "data" not in output:
        return output.get("text")
    data = output["data"]
    unseen = [kind for kind in data if kind.startswith("image/") or "text/plain" not in data]
    return "\n".join(filter(None, [joined(data.get("text/plain")), *(f"[{kind} not shown]" for kind in unseen)]))
