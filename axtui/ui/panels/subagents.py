"""The subagents that are working, or inside one, where the user is and the way back."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.toolkit.questions import Questions
from axtui.features.toolkit.subagents import Subagents
from axtui.ui.pieces import button, counted, hint, one_line, paragraph, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _standing(app: "AxtuiApp") -> Segment:
    """Of the subagent on screen, unless something outside it needs the user."""
    palette, subagents = app.palette, app.session.feature(Subagents)
    parent = app.runtime.open_sessions.get(subagents.parent_id or "")
    if parent and not app.waiting and (parent.approvals.pending or parent.feature(Questions).pending):
        return Segment("its session is waiting for you", palette.warning)
    if subagents.working_for:
        return Segment("read-only" if subagents.working_for.read_only else "working", palette.muted)
    return Segment("ended", palette.muted)


def section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    palette, subagents = app.palette, app.session.feature(Subagents)
    if subagents.parent_id:
        title = paragraph(one_line(app.session.info.title), palette.text, width, 2)
        heading = [Segment("Subagent", palette.accent + palette.bold)]
        return [heading, *title, [_standing(app)], hint(app, "subagent_back", "goes back")]
    if not subagents.running:
        return []
    rows = [spread([Segment("Subagents", palette.text + palette.bold)], hint(app, "subagent_open", "opens"), width)]
    for subagent_id, work in list(subagents.running.items())[: max(1, height - 1)]:
        name = [Segment("● ", palette.accent), button(one_line(work.title), palette.text, "subagent_open", subagent_id)]
        rows.append(spread(name, [Segment(counted(work.calls, "call"), palette.muted)], width))
    return rows


def strip(app: "AxtuiApp", width: int) -> list[Row]:
    """The transcript already shows a parent's subagents."""
    if not app.session.feature(Subagents).parent_id:
        return []
    palette = app.palette
    left = [
        Segment("Subagent ", palette.accent + palette.bold),
        Segment(one_line(app.session.info.title), palette.text),
    ]
    return [spread(left, [_standing(app), Segment("  "), *hint(app, "subagent_back", "goes back")], width)]
