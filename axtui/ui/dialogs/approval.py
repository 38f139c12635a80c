"""An approval. It appears above the composer and takes no key until the user turns to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.errors import Invalid
from axtui.events import Approval
from axtui.runtime.approvals import Choice
from axtui.ui.action import Action, Context
from axtui.ui.dialogs.base import Hints, Prompt, TextDialog
from axtui.ui.editing.field import Field
from axtui.ui.pieces import Chained, boxed, button, hint, joined, one_line, paragraph
from axtui.ui.render.text import Row, spelled_out

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


class ApprovalDialog(TextDialog):
    contexts: tuple[Context, ...] = ("approval", "list", "dialog", "global")

    def __init__(self, app: "AxtuiApp", approval: Approval) -> None:
        super().__init__(app, f"Allow {approval.tool}?", self._what_is_asked)
        self.approval = approval

    def _what_is_asked(self, width: int) -> Sequence[Row]:
        palette, approval = self.app.palette, self.approval
        subject = approval.subject.removeprefix(f"{self.app.session.directory}/") if approval.diff else approval.subject
        rows = paragraph(spelled_out(subject), palette.text + palette.bold, width)
        rows += paragraph(approval.reason, palette.muted, width) if approval.reason else []
        if approval.always:
            rows += paragraph(f"Always would allow: {', '.join(approval.always)}", palette.muted, width)
        if approval.diff:
            from axtui.ui.render.diff import diff_rows

            return Chained([rows, diff_rows(approval.diff, width, palette)])
        return rows

    def hints(self) -> Hints:
        always = [("approval_always", "always")] if self.approval.always else []
        scroll = [("list_down", "scroll")] if self.rows_below or self.position else []
        return [("approval_once", "once"), *always, ("approval_refuse", "refuse…"), *scroll, ("dialog_close", "later")]

    def waiting_rows(self, width: int, height: int) -> list[Row]:
        app, palette = self.app, self.app.palette
        body = self.body(width - 4, max(1, height - 3))
        key = app.keymap.label("approval_focus" if app.composer.field.shown else "input_complete")
        choices = [hint(app, "approval_once", "once"), hint(app, "approval_refuse", "refuse…")]
        if self.approval.always:
            choices.insert(1, hint(app, "approval_always", "always"))
        turn_to_it = [button(key or "/approve", palette.accent, "approval_focus"), Segment(", then  ", palette.muted)]
        title = [Segment(one_line(self.title), palette.warning + palette.bold)]
        note = [Segment(self.note(), palette.warning)] if self.note() else []
        return boxed([*body, turn_to_it + joined(choices, Segment("  "))], width, palette.warning, title, note)

    def _answer(self, choice: Choice, reason: str = "") -> None:
        self.app.session.approvals.answer(self.approval.id, choice, reason.strip())
        self.app.close_dialog(self)

    def approval_once(self, _: str) -> None:
        self._answer("once")

    def approval_always(self, _: str) -> None:
        self._answer("always")

    def approval_refuse(self, _: str) -> None:
        field = Field(placeholder="Why, or what to do instead (optional)")
        self.app.open(Prompt(self.app, "Refuse", field, lambda reason: self._answer("refuse", reason)))


def waiting_approval(app: "AxtuiApp") -> ApprovalDialog | None:
    pending = app.session.approvals.pending
    if isinstance(app.waiting, ApprovalDialog) and app.waiting.approval in pending:
        return app.waiting
    return ApprovalDialog(app, pending[0]) if pending else None


def focus_approval(app: "AxtuiApp", _: str) -> None:
    if (dialog := app.waiting) is None:
        raise Invalid("Nothing is waiting for your answer.")
    app.open(dialog)


ACTIONS = [
    Action("approval_focus", "composer", "Answer the open approval or question", focus_approval, "approve"),
    Action("approval_once", "approval", "Allow this once"),
    Action("approval_always", "approval", "Allow this from now on, in this folder"),
    Action("approval_refuse", "approval", "Refuse, with a reason"),
]
