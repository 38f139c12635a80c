"""The model's question. Like an approval, it appears above the composer and takes no key until the user turns to it."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from rich.segment import Segment

from axtui.errors import Invalid
from axtui.events import Question
from axtui.features.toolkit.questions import Questions
from axtui.ui.action import Context
from axtui.ui.dialogs.base import Hints, Scrolling
from axtui.ui.editing.field import Field
from axtui.ui.pieces import boxed, button, indented, one_line, paragraph
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_showing: "WeakKeyDictionary[AxtuiApp, QuestionDialog]" = WeakKeyDictionary()


class QuestionDialog(Scrolling):
    """Typed text is the answer. Without any, the chosen option is."""

    contexts: tuple[Context, ...] = ("list", "dialog", "editor", "global")

    def __init__(self, app: "AxtuiApp", question: Question) -> None:
        super().__init__(app, f'The subagent "{question.asker}" asks' if question.asker else "The model asks")
        self.question = question
        self.field: Field = Field(placeholder="Or type your own answer" if question.options else "Type your answer")
        self._questions = app.session.feature(Questions)
        self._top = self._rows_below = 0

    def move_to(self, position: int) -> None:
        super().move_to(min(position, len(self.question.options) - 1))

    def turn_page(self, direction: int) -> bool:
        self._top = max(0, self._top + direction * self.page)
        return True

    def _asked(self, width: int, height: int, chosen: int | None) -> list[Row]:
        """The question scrolls if it must, and only the chosen option is spelled out in full."""
        palette, options = self.app.palette, list[list[Row]]()
        for index, option in enumerate(self.question.options):
            style = palette.accent if index == chosen else palette.text
            lines = paragraph(f"{index + 1}. {one_line(option, 2000)}", style, width - 2, 4 if index == chosen else 1)
            first, *rest = ([button(text, style, "list_click", str(index)) for text, _, _ in line] for line in lines)
            options.append([[Segment("› " if index == chosen else "  ", style), *first], *indented(rest, 2)])
        text = paragraph(self.question.text, palette.text + palette.bold, width)
        room = max(1, height - min(len(text), 2))
        start = max(0, sum(map(len, options[: (chosen or 0) + 1])) - room)
        below = [row for option in options for row in option][start : start + room]
        self.page = max(1, height - len(below))
        self._top = max(0, min(self._top, len(text) - self.page))
        hidden_options = sum(map(len, options)) - start - len(below)
        self._rows_below = max(0, len(text) - self._top - self.page) + hidden_options
        return [*text[self._top : self._top + self.page], *below]

    def body(self, width: int, height: int) -> list[Row]:
        palette = self.app.palette
        first, *rest = self.field.rows(width - 2, max(1, height // 3), palette)
        head = [*self._asked(width, height - 2 - len(rest), self._chosen), []]
        self.field_row = len(head)
        return [*head, [Segment("› " if self._chosen is None else "  ", palette.accent), *first], *indented(rest, 2)]

    @property
    def _chosen(self) -> int | None:
        """An option's number stands for the option."""
        typed, numbers = self.field.shown.strip(), [str(index + 1) for index in range(len(self.question.options))]
        if typed:
            return numbers.index(typed) if typed in numbers else None
        return self.position if numbers else None

    def note(self) -> str:
        return f"↓ {self._rows_below:,} more" if self._rows_below else ""

    def hints(self) -> Hints:
        choose = [("list_down", "choose")] if self.question.options else []
        scroll = [("scroll_page_down", "scroll")] if self._rows_below or self._top else []
        return [("dialog_accept", "answer"), *choose, *scroll, ("dialog_close", "later")]

    def waiting_rows(self, width: int, height: int) -> list[Row]:
        app, palette = self.app, self.app.palette
        body = self._asked(width - 4, max(1, height - 3), None)
        key = app.keymap.label("approval_focus" if app.composer.field.shown else "input_complete")
        turn_to_it = [button(key or "/approve", palette.accent, "approval_focus"), Segment(" answers", palette.muted)]
        title = [Segment(one_line(self.title), palette.warning + palette.bold)]
        note = [Segment(self.note(), palette.warning)] if self.note() else []
        return boxed([*body, turn_to_it], width, palette.warning, title, note)

    def list_click(self, index: str) -> None:
        self._answer(self.question.options[int(index)])

    def dialog_accept(self, _: str) -> None:
        if self._chosen is None and not self.field.shown.strip():
            raise Invalid("Type your answer first.")
        self._answer(self.field.text if self._chosen is None else self.question.options[self._chosen])

    def _answer(self, text: str) -> None:
        self._questions.answer(self.question.id, text)
        if text == self.field.text or self._chosen is not None:
            self.field.reset()
        self.app.close_dialog(self)

    def hand_over(self) -> None:
        """An answer that was typed and never given goes on in the composer."""
        if self.field.shown.strip():
            composer = self.app.composer
            composer.field.paste("\n" * bool(composer.field.shown) + self.field.text)
            composer.save_soon()


def waiting_question(app: "AxtuiApp") -> QuestionDialog | None:
    pending = app.session.feature(Questions).pending
    if (dialog := _showing.get(app)) and dialog.question not in pending:
        _showing.pop(app).hand_over()
    if pending and app not in _showing:
        _showing[app] = QuestionDialog(app, pending[0])
    return _showing.get(app)
