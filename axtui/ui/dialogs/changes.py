"""The question before an undo or a redo, and the session's diff."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.undo.plan import Plan
from axtui.tools.base import counted
from axtui.ui.dialogs.base import Hints, TextDialog
from axtui.ui.pieces import indented, one_line, paragraph, spread
from axtui.ui.render.chained import Chained
from axtui.ui.render.diff import diff_rows
from axtui.ui.render.text import Row, clean, wrap
from axtui.worktree import FileDiff

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


class PlanDialog(TextDialog):
    def __init__(self, app: "AxtuiApp", plan: Plan, on_accept: Callable[[], object]) -> None:
        super().__init__(app, f"{plan.kind.capitalize()} {plan.title}?", self._rows)
        self._plan = plan
        self._on_accept = on_accept

    def _rows(self, width: int) -> Sequence[Row]:
        palette = self.app.palette
        rows: list[Row] = []
        for heading, files in self._plan.sections():
            rows += paragraph(heading, palette.text + palette.bold, width)
            for path, what in files:
                style = palette.error if what == "delete" else palette.muted
                rows += indented(wrap([Segment(clean(path), palette.text), Segment(f"  {what}", style)], width - 2), 2)
            rows.append([])
        saved = ["A copy is saved of each file that is overwritten or deleted."] * bool(self._plan.moves)
        for note in (*self._plan.notes, *saved):
            rows += paragraph(note, palette.muted, width)
        return rows if rows[-1] else rows[:-1]

    def hints(self) -> Hints:
        scroll = [("list_down", "scroll")] if self.rows_below or self.position else []
        return [("dialog_accept", self._plan.kind), *scroll, ("dialog_close", "cancel")]

    def dialog_accept(self, _: str) -> object:
        self.app.close_dialog(self)
        return self._on_accept()


class DiffDialog(TextDialog):
    def __init__(self, app: "AxtuiApp", diffs: Sequence[FileDiff]) -> None:
        files = counted(len({diff.change.path for diff in diffs}), "file")
        lines = f"+{sum(diff.added for diff in diffs):,} -{sum(diff.removed for diff in diffs):,}"
        super().__init__(app, f"This session changed {files} · {lines}", self._rows)
        self._diffs = diffs

    def _rows(self, width: int) -> Sequence[Row]:
        parts: list[Sequence[Row]] = []
        for diff in self._diffs:
            parts += [[[]], [self._heading(diff, width)], diff_rows(diff.text, width, self.app.palette)]
        del parts[:1]
        return Chained(map(len, parts), parts.__getitem__)

    def _heading(self, diff: FileDiff, width: int) -> Row:
        palette, kind = self.app.palette, diff.change.kind
        details = ", ".join(filter(None, [kind if kind != "modified" else "", diff.remark]))
        left = [
            Segment(one_line(diff.change.label), palette.accent + palette.bold),
            Segment(f"  {details}", palette.muted),
        ]
        counts = [Segment(f"+{diff.added:,}", palette.success), Segment(f" -{diff.removed:,}", palette.error)]
        return spread(left, counts if diff.text else [], width)

    def hints(self) -> Hints:
        scroll = [("list_down", "scroll")] if self.rows_below or self.position else []
        return [*scroll, ("dialog_close", "close")]
