"""Quitting, help and permission modes."""

from typing import TYPE_CHECKING

from axtui.config.settings import PermissionMode
from axtui.ui.action import Action

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

# `full` is left out: no stray key should switch approvals off.
_NEXT_MODE: dict[PermissionMode, PermissionMode] = {"ask": "accept-edits", "accept-edits": "plan"}


async def cancel(app: "AxtuiApp", _: str) -> None:
    if app.dialog:
        app.close_dialog()
    elif app.composer.field.shown:
        app.composer.field.set_text("")
        app.flash(f"Draft cleared. {app.keymap.label('undo')} brings it back.")
    elif not await app.session.interrupt():
        app.quit_on_second_press("app_cancel")


def cycle_mode(app: "AxtuiApp", _: str) -> None:
    mode, configured = app.session.policy.mode, app.session.settings.permission_mode
    app.session.set_permission_mode("full" if (mode, configured) == ("plan", "full") else _NEXT_MODE.get(mode, "ask"))


def open_help(app: "AxtuiApp", _: str) -> None:
    from axtui.ui.dialogs.help import HelpDialog

    app.open(HelpDialog(app))


ACTIONS = [
    Action("palette_open", "composer", "Open the command palette", open_help),
    Action("help_open", "global", "List every command and key", open_help, "help"),
    Action("mode_cycle", "composer", "Switch to the next permission mode", cycle_mode),
    Action("app_cancel", "global", "Close, clear the draft or interrupt; twice, quit", cancel),
    Action("app_suspend", "global", "Suspend to the shell", lambda app, _: app.action_suspend_process()),
    Action("app_quit", "global", "Quit", lambda app, _: app.exit(), "quit"),
]
