"""Moving through the transcript, and what the screen shows."""

from typing import TYPE_CHECKING

from axtui.ui.action import Action

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _page(app: "AxtuiApp", direction: int) -> None:
    if not (app.dialog and app.dialog.turn_page(direction)):
        app.transcript.scroll_pages(direction)


def toggle_sidebar(app: "AxtuiApp", _: str) -> None:
    app.frame.sidebar_wanted = not app.frame.sidebar_wanted


ACTIONS = [
    Action("scroll_page_up", "global", "Scroll up a page", lambda app, _: _page(app, -1)),
    Action("scroll_page_down", "global", "Scroll down a page", lambda app, _: _page(app, 1)),
    Action("scroll_start", "global", "Scroll to the start", lambda app, _: app.transcript.to_start()),
    Action("scroll_end", "global", "Return to the live end", lambda app, _: app.transcript.follow()),
    Action(
        "fold_toggle",
        "global",
        "Fold or unfold reasoning, output and diffs",
        lambda app, _: app.transcript.toggle_fold(),
        "fold",
    ),
    Action("sidebar_toggle", "global", "Show or hide the sidebar", toggle_sidebar, "sidebar"),
]
