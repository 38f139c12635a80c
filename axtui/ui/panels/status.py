"""The activity line above the composer, and the status line below it."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.ids import now_ms
from axtui.runtime.model import SessionModel
from axtui.ui.pieces import button, hint, joined, one_line, short_path, spread
from axtui.ui.render.text import Row, row_cells

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

TICK_SECONDS = 0.5
_SPINNER = "◐◓◑◒"


def _duration(seconds: int) -> str:
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def activity_line(app: "AxtuiApp", width: int, with_steer_hint: bool) -> Row:
    palette, session = app.palette, app.session
    if (turn := session.turns.current) is None:
        return []
    if app.waiting:
        left = [Segment("● Waiting for you", palette.warning)]
    else:
        elapsed = now_ms() - turn.started
        spinner = _SPINNER[int(elapsed / 1000 / TICK_SECONDS) % len(_SPINNER)]
        left = [Segment(f"{spinner} Working ", palette.accent), Segment(_duration(elapsed // 1000), palette.muted)]
    if app.dialog:
        return left
    words = app.steer_key.plan(session, app.composer).words if with_steer_hint else ""
    inserting = app.keymap.modal and not app.composer.field.normal_mode
    keys = [
        hint(app, "input_submit_steer", words) if words else [],
        hint(app, "input_submit", "queues it") if app.composer.has_text else [],
        hint(app, "session_interrupt", "twice interrupts" if inserting else "interrupts"),
    ]
    while row_cells(right := joined(keys, Segment("  "))) > width - row_cells(left) - 1 and keys:
        keys.pop()
    return spread(left, right, width)


def _tokens(count: int) -> str:
    size, unit = (1e6, "M") if count >= 999_500 else (1e3, "k") if count >= 1000 else (1, "")
    return f"{count / size:.{int(count / size < 10)}f}".removesuffix(".0") + unit


def _usage(model: SessionModel) -> tuple[str, str, str]:
    """Context, tokens and cost. What is not known says so."""
    spend, window = model.spend, model.info and model.info.context_window
    if not spend.requests and spend.context is None:
        return "", "", ""
    used = spend.context or 0
    context = f"context {used / window:.0%} of {_tokens(window)}" if window else f"context {_tokens(used)} of unknown"
    tokens = f"↑{_tokens(spend.tokens.context - spend.tokens.output)} ↓{_tokens(spend.tokens.output)}"
    partly = "+" if spend.priced_requests < spend.requests else ""
    cost = f"${spend.cost:.{3 if 0 < spend.cost < 0.1 else 2}f}{partly}" if spend.priced_requests else "cost unknown"
    return context, tokens, cost


def status_line(app: "AxtuiApp", width: int) -> Row:
    palette, session, settings = app.palette, app.session, app.session.settings
    mode = session.policy.mode
    mode_styles = {"full": palette.error, "accept-edits": palette.warning, "plan": palette.accent}
    context, tokens, cost = _usage(session.model)
    elapsed = now_ms() - turn.started if (turn := session.turns.current) else session.turns.last_duration
    # With the order in which each gives way on a narrow screen.
    fields = [
        (9, button(one_line(settings.model or "no model", 40), palette.text, "model_pick")),
        (5, button(f"effort {settings.effort}" if settings.effort else "", palette.muted, "effort_pick")),
        (8, button(mode, mode_styles.get(mode, palette.muted), "mode_cycle")),
        (1, Segment(short_path(session.directory), palette.muted)),
        (4, Segment(one_line(f"on {app.frame.branch}", 32) if app.frame.branch else "", palette.muted)),
        (7, Segment(context, palette.muted)),
        (3, Segment(tokens, palette.muted)),
        (6, Segment(cost, palette.muted)),
        (2, Segment("" if elapsed is None else _duration(elapsed // 1000), palette.muted)),
    ]
    help_key = hint(app, "help_open", "help")
    fields = [field for field in fields if field[1].text]
    while True:
        left = joined(([segment] for _, segment in fields), Segment(" · ", palette.muted))
        if row_cells(left) + row_cells(help_key) < width or len(fields) == 1:
            return spread(left, help_key, width)
        fields.remove(min(fields, key=lambda field: field[0]))
