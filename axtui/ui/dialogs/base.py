"""The three shapes of dialog: a list to pick from, text to read, and a field to fill in."""

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from msgspec import Struct
from rich.segment import Segment

from axtui.ui.action import Action, Context
from axtui.ui.editing.field import Field
from axtui.ui.pieces import boxed, button, hints, indented, one_line, paragraph, spread
from axtui.ui.render.text import Row, cells, tint

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

T = TypeVar("T")
Hints = Sequence[tuple[str, str]]

ACTIONS = [
    Action("dialog_accept", "dialog", "Accept"),
    Action("dialog_close", "dialog", "Close"),
    Action("list_up", "list", "Move up a list"),
    Action("list_down", "list", "Move down a list"),
    Action("list_first", "list", "Go to the top of a list"),
    Action("list_last", "list", "Go to the end of a list"),
    Action("list_click", "list", ""),
]


class Dialog:
    """An action without a function of its own runs the method of its name, with its argument."""

    contexts: tuple[Context, ...] = ("dialog", "global")
    field: Field | None = None
    field_row = 0
    """Where the field starts in `body`, if there is one."""

    def __init__(self, app: "AxtuiApp", title: str) -> None:
        self.app = app
        self.title = title

    def body(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def hints(self) -> Hints:
        return [("dialog_close", "close")]

    def note(self) -> str:
        """Shown in the bottom edge, after `body` was drawn."""
        return ""

    def rows(self, width: int, height: int) -> list[Row]:
        palette = self.app.palette
        footer = hints(self.app, self.hints(), width - 4)
        body = self.body(width - 4, max(1, height - 3 - len(footer)))
        title, note = [Segment(one_line(self.title), palette.text + palette.bold)], self.note()
        return boxed([*body, [], *footer], width, palette.accent, title, [Segment(note, palette.muted)] if note else [])

    def waiting_rows(self, width: int, height: int) -> list[Row]:
        """How an approval or a question looks while the keys still go to the composer."""
        raise NotImplementedError

    def typed(self) -> None:
        """The field's text has changed."""

    def turn_page(self, direction: int) -> bool:
        """False leaves the key to the transcript."""
        return False

    def closed(self) -> None: ...

    def dialog_close(self, _: str) -> None:
        self.app.close_dialog()


class Scrolling(Dialog):
    """A dialog with a position that the list keys move."""

    contexts: tuple[Context, ...] = ("list", "dialog", "global")
    position = 0
    page = 1

    def move_to(self, position: int) -> None:
        self.position = max(0, position)

    def list_up(self, _: str) -> None:
        self.move_to(self.position - 1)

    def list_down(self, _: str) -> None:
        self.move_to(self.position + 1)

    def list_first(self, _: str) -> None:
        self.move_to(0)

    def list_last(self, _: str) -> None:
        self.move_to(10**9)

    def turn_page(self, direction: int) -> bool:
        self.move_to(self.position + direction * self.page)
        return True


class TextDialog(Scrolling):
    """Rows to read, which scroll."""

    def __init__(self, app: "AxtuiApp", title: str, content: Callable[[int], Sequence[Row]]) -> None:
        super().__init__(app, title)
        self._content = content
        self._drawn: tuple[int, Sequence[Row]] = (0, ())

    def body(self, width: int, height: int) -> list[Row]:
        if self._drawn[0] != width:
            self._drawn = width, self._content(width)
        rows, self.page = self._drawn[1], height
        self.position = max(0, min(self.position, len(rows) - height))
        return [rows[index] for index in range(self.position, min(len(rows), self.position + height))]

    @property
    def rows_below(self) -> int:
        return max(0, len(self._drawn[1]) - self.position - self.page)

    def note(self) -> str:
        parts = [
            f"↑ {self.position:,} more" * bool(self.position),
            f"↓ {self.rows_below:,} more" * bool(self.rows_below),
        ]
        return " · ".join(filter(None, parts))


class ListDialog(Scrolling, Generic[T]):
    empty = "Nothing here."

    def __init__(self, app: "AxtuiApp", title: str) -> None:
        super().__init__(app, title)
        self.items: Sequence[T] = ()
        self._top = 0

    @property
    def selected(self) -> T | None:
        return self.items[self.position] if self.position < len(self.items) else None

    def item_row(self, item: T, width: int) -> Row:
        raise NotImplementedError

    def move_to(self, position: int) -> None:
        super().move_to(min(position, len(self.items) - 1))

    def list_click(self, index: str) -> None:
        self.move_to(int(index))

    def body(self, width: int, height: int) -> list[Row]:
        palette, self.page = self.app.palette, max(1, height)
        if not self.items:
            return paragraph(self.empty, palette.muted, width)
        self._top = max(0, min(self._top, self.position, len(self.items) - self.page), self.position - self.page + 1)
        rows = []
        for index in range(self._top, min(len(self.items), self._top + self.page)):
            chosen = index == self.position
            marker = Segment("› " if chosen else "  ", palette.accent)
            row = spread([marker, *self.item_row(self.items[index], width - 2)], [], width)
            row = tint(row, palette.selection) if chosen else row
            rows.append([button(text, style or palette.text, "list_click", str(index)) for text, style, _ in row])
        return rows

    def note(self) -> str:
        return f"{self.position + 1:,} of {len(self.items):,}" if len(self.items) > self.page else ""


class Choice(Struct, frozen=True):
    value: str
    label: str
    detail: str = ""
    aside: str = ""


class Picker(ListDialog[Choice]):
    """A list that narrows as the user types."""

    contexts: tuple[Context, ...] = ("list", "dialog", "editor", "global")
    empty = "Nothing matches."
    most_rows = 12

    def __init__(
        self, app: "AxtuiApp", title: str, choices: Sequence[Choice], on_pick: Callable[[str], object], intro: str = ""
    ) -> None:
        super().__init__(app, title)
        self.field: Field = Field(placeholder="Type to filter")
        self.intro = intro
        self._on_pick = on_pick
        self.offer(choices)

    def offer(self, choices: Sequence[Choice]) -> None:
        self._choices = choices
        self._label_width = max((cells(one_line(choice.label)) for choice in choices if choice.detail), default=0)
        self.typed()

    def typed(self) -> None:
        words = self.field.text.casefold().split()
        found = [
            c for c in self._choices if all(word in f"{c.label} {c.detail} {c.aside}".casefold() for word in words)
        ]
        self.items = sorted(found, key=lambda choice: not all(word in choice.label.casefold() for word in words))
        self.move_to(0)

    def item_row(self, item: Choice, width: int) -> Row:
        palette, label = self.app.palette, one_line(item.label)
        gap = " " * (2 + max(0, min(self._label_width, width // 2) - cells(label)))
        left = [Segment(label, palette.text), Segment(gap + one_line(item.detail), palette.muted)]
        return spread(left, [Segment(one_line(item.aside), palette.accent)] if item.aside else [], width)

    def body(self, width: int, height: int) -> list[Row]:
        palette = self.app.palette
        head = [*paragraph(self.intro, palette.text, width, 4), []] if self.intro else []
        self.field_row = len(head)
        head += indented(self.field.rows(width - 2, 1, palette), 2)
        return head + super().body(width, min(self.most_rows, height - len(head)))

    def hints(self) -> Hints:
        return [("dialog_accept", "choose"), ("dialog_close", "close")]

    def dialog_accept(self, _: str) -> object:
        if (choice := self.selected) is None:
            return None
        self.app.close_dialog()
        return self._on_pick(choice.value)


class Prompt(Dialog):
    """A field. If `on_accept` raises, the dialog stays open with its text."""

    contexts: tuple[Context, ...] = ("dialog", "editor", "global")

    def __init__(
        self, app: "AxtuiApp", title: str, field: Field, on_accept: Callable[[str], object], intro: str = ""
    ) -> None:
        super().__init__(app, title)
        self.field: Field = field
        self._on_accept = on_accept
        self._intro = intro

    def body(self, width: int, height: int) -> list[Row]:
        palette = self.app.palette
        head = [*paragraph(self._intro, palette.text, width, 5), []] if self._intro else []
        self.field_row = len(head)
        first, *rest = self.field.rows(width - 2, max(1, height - len(head)), palette)
        return [*head, [Segment("› ", palette.accent), *first], *indented(rest, 2)]

    def hints(self) -> Hints:
        return [("dialog_accept", "accept"), ("dialog_close", "back")]

    async def dialog_accept(self, _: str) -> None:
        if inspect.isawaitable(result := self._on_accept(self.field.text)):
            await result
        self.app.close_dialog(self)
