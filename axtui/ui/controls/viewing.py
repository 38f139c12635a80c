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


def search(app: "AxtuiApp", text: str) -> None:
    from axtui.ui.dialogs.search import SearchDialog

    app.open(SearchDialog(app, text))


def pick_theme(app: "AxtuiApp", name: str) -> None:
    from axtui.ui.dialogs.themes import ThemePicker, choose_theme

    if name:
        choose_theme(app, name)
    else:
        app.open(ThemePicker(app))


ACTIONS = [
    Action("search_open", "composer", "Search this session", search, "search", "[TEXT]"),
    Action("theme_pick", "composer", "Choose a theme", pick_theme, "theme", "[NAME]"),
    Action(
        "prompt_previous", "composer", "Go to your previous message", lambda app, _: app.transcript.jump_to_prompt(-1)
    ),
    Action("prompt_next", "composer", "Go to your next message", lambda app, _: app.transcript.jump_to_prompt(1)),
    Action("scroll_up", "composer", "Scroll up a line", lambda app, _: app.transcript.scroll_rows(-1)),
    Action("scroll_down", "composer", "Scroll down a line", lambda app, _: app.transcript.scroll_rows(1)),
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
