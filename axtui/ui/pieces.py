"""Small things that panels and dialogs are drawn from."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.segment import Segment
from rich.style import Style

from axtui.ui.render.text import Row, clean, fit, row_cells, wrap

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


class Button(Segment):
    """Text that runs an action when it is clicked."""

    action = ""
    argument = ""


class Chained(Sequence[Row]):
    """Several runs of rows as one, without touching a row until it is asked for: a long diff is styled lazily."""

    def __init__(self, runs: Iterable[Sequence[Row]]) -> None:
        self._runs = list(runs)
        self._starts = list(accumulate(map(len, self._runs), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        run = bisect_right(self._starts, index) - 1
        return self._runs[run][index - self._starts[run]]


def button(text: str, style: Style, action: str, argument: str = "") -> Segment:
    segment = Button(text, style)
    segment.action, segment.argument = action, argument
    return segment


def button_at(row: Row, column: int) -> Button | None:
    for segment in row:
        column -= segment.cell_length
        if column < 0:
            return segment if isinstance(segment, Button) else None
    return None


def hint(app: "AxtuiApp", action: str, meaning: str) -> Row:
    """The user's key for an action, and what it does. Empty if it has no key."""
    key = app.keymap.label(action)
    return [button(key, app.palette.accent, action), button(f" {meaning}", app.palette.muted, action)] if key else []


def hints(app: "AxtuiApp", meanings: Iterable[tuple[str, str]], width: int) -> list[Row]:
    """As many rows as the hints need."""
    rows: list[Row] = []
    for piece in filter(None, (hint(app, action, meaning) for action, meaning in meanings)):
        if rows and row_cells(rows[-1]) + 2 + row_cells(piece) <= width:
            rows[-1] += [Segment("  "), *piece]
        else:
            rows.append(piece)
    return rows


def joined(pieces: Iterable[Row], separator: Segment) -> Row:
    return [segment for piece in pieces if piece for segment in (separator, *piece)][1:]


def spread(left: Row, right: Row, width: int) -> Row:
    """`right` at the right edge, and as much of `left` as then fits."""
    left = fit(left, max(0, width - row_cells(right) - bool(right)))
    return [*left, Segment(" " * max(0, width - row_cells(left) - row_cells(right))), *right]


def indented(rows: Iterable[Row], by: int = 1) -> list[Row]:
    return [[Segment(" " * by), *row] for row in rows]


def paragraph(text: str, style: Style, width: int, limit: int | None = None) -> list[Row]:
    """Outside text, wrapped. With `limit`, no more rows than that, the last ending in an ellipsis."""
    if limit is None:
        return wrap([Segment(clean(text), style)], width)
    rows = wrap([Segment(clean(text[: (limit + 1) * width]), style)], width)
    if len(rows) > limit:
        rows[limit - 1] = fit([*rows[limit - 1], Segment("…", style)], width)
    return rows[:limit]


def one_line(text: str, limit: int = 400) -> str:
    return clean(" ".join(text[:limit].split()))


def boxed(
    rows: Sequence[Row], width: int, border: Style, title: Row | None = None, note: Row | None = None
) -> list[Row]:
    """`rows` in a frame, which leaves them `width - 4` cells."""

    def edge(left: str, label: Row | None, right: str) -> Row:
        label = [Segment(" "), *fit(label, width - 6), Segment(" ")] if label else []
        return [Segment(f"{left}─", border), *label, Segment("─" * (width - 3 - row_cells(label)) + right, border)]

    sides = [[Segment("│ ", border), *spread(row, [], width - 4), Segment(" │", border)] for row in rows]
    return [edge("╭", title, "╮"), *sides, edge("╰", note, "╯")]


def short_path(path: Path) -> str:
    return clean(f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
