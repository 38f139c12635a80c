"""The keys of any text field."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from axtui.ui.action import Action
from axtui.ui.editing.field import Field

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _edit(id: str, summary: str, change: Callable[[Field], object]) -> Action:
    return Action(id, "editor", summary, lambda app, _: app.field and change(app.field))


def _move(id: str, summary: str, place: Callable[[Field], int]) -> Action:
    return _edit(id, summary, lambda field: setattr(field, "cursor", place(field)))


def _cut(id: str, summary: str, place: Callable[[Field], int]) -> Action:
    return _edit(id, summary, lambda field: field.delete_to(place(field), keep=True))


def _vertically(app: "AxtuiApp", step: int) -> None:
    if not app.dialog and app.completer.choices:
        app.completer.move(step)
    elif app.field and not app.field.move_vertically(step) and not app.dialog:
        app.composer.recall(step)


def delete_right(field: Field) -> None:
    field.delete_to(field.right())


ACTIONS = [
    _edit("input_newline", "Start a new line", lambda field: field.insert("\n")),
    _move("cursor_left", "Move left", Field.left),
    _move("cursor_right", "Move right", Field.right),
    Action("cursor_up", "editor", "Move up, or recall an earlier message", lambda app, _: _vertically(app, -1)),
    Action("cursor_down", "editor", "Move down, or recall a later message", lambda app, _: _vertically(app, 1)),
    _move("cursor_word_left", "Move a word left", Field.word_left),
    _move("cursor_word_right", "Move a word right", Field.word_right),
    _move("cursor_line_start", "Move to the start of the line", Field.line_start),
    _move("cursor_line_end", "Move to the end of the line", Field.line_end),
    _edit("delete_left", "Delete to the left", lambda field: field.delete_to(field.left())),
    _edit("delete_right", "Delete to the right", delete_right),
    _cut("delete_word_left", "Cut the word on the left", Field.word_left),
    _cut("delete_word_right", "Cut the word on the right", Field.word_right),
    _cut("delete_to_line_start", "Cut to the start of the line", lambda field: min(field.line_start(), field.left())),
    _cut("delete_to_line_end", "Cut to the end of the line", lambda field: max(field.line_end(), field.right())),
    _edit("yank", "Put back what was cut", lambda field: field.insert(field.killed)),
    _edit("undo", "Undo an edit", Field.undo),
    _edit("redo", "Redo an edit", Field.redo),
    _edit("paste_unfold", "Open a folded paste for editing", Field.unfold),
]
