"""The model's checklist: a section of the sidebar, or one line above the composer on a narrow screen."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.toolkit.todo import Item, Todo, progress
from axtui.ui.pieces import button, indented, one_line, paragraph, spread
from axtui.ui.render.text import Row
from axtui.ui.transcript.call import TODO_MARKS

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _heading(app: "AxtuiApp", items: list[Item]) -> Row:
    palette = app.palette
    return [
        button("Checklist", palette.text + palette.bold, "todo_open"),
        Segment(f" {progress(items)}", palette.muted),
    ]


def item_rows(app: "AxtuiApp", item: Item, width: int, most: int | None = None) -> list[Row]:
    palette, (glyph, role) = app.palette, TODO_MARKS[item.status]
    text = one_line(item.content, 500) or " "
    first, *rest = paragraph(text, palette.text if item.open else palette.muted, width - 2, most)
    return [[Segment(f"{glyph} ", getattr(palette, role)), *first], *indented(rest, 2)]


def section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    if not (items := app.session.feature(Todo).items):
        return []
    room = max(2, height - 1)
    rows = [row for item in items[: room + 1] for row in item_rows(app, item, width, 2)]
    if len(rows) > room:
        # One row each, starting near where the work is.
        count = len(items) if len(items) <= room else room - 1
        first_open = next((place for place, item in enumerate(items) if item.open), len(items))
        start = max(0, min(first_open - (count > 2), len(items) - count))
        rows = [item_rows(app, item, width, 1)[0] for item in items[start : start + count]]
        if count < len(items):
            rows.append([button(f"  and {len(items) - count} more · /todo", app.palette.muted, "todo_open")])
    return [_heading(app, items), *rows]


def strip(app: "AxtuiApp", width: int) -> list[Row]:
    items = app.session.feature(Todo).items
    waiting = sorted((item for item in items if item.open), key=lambda item: item.status != "in_progress")
    if not waiting:
        return []
    return [spread([*_heading(app, items), Segment("  "), *item_rows(app, waiting[0], 600, 1)[0]], [], width)]
