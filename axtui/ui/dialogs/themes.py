"""/theme: each theme shows as the selection passes over it, and the chosen one is remembered."""

from typing import TYPE_CHECKING

from axtui.config.datafile import named_files
from axtui.config.saving import save_user_settings
from axtui.errors import Invalid
from axtui.ui.dialogs.base import Choice, Picker
from axtui.ui.theme import load_theme

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def choose_theme(app: "AxtuiApp", name: str) -> None:
    app.show_theme(load_theme(name))
    save_user_settings(theme=name)
    app.runtime.reload_settings()
    if app.runtime.settings.theme != name:
        app.flash("Saved, but this project's settings name another theme, which wins at the next start.", "warning")


class ThemePicker(Picker):
    def __init__(self, app: "AxtuiApp") -> None:
        self._before, names, current = app.palette.theme, list(named_files("themes")), app.runtime.settings.theme
        self._previewing = False
        choices = [Choice(name, name, aside="saved" if name == current else "") for name in names]
        super().__init__(app, "Theme", choices, lambda name: choose_theme(app, name))
        self.move_to(names.index(current) if current in names else 0)
        self._previewing = True

    def move_to(self, position: int) -> None:
        super().move_to(position)
        if self._previewing and self.selected:
            try:
                self.app.show_theme(load_theme(self.selected.value))
            except Invalid as error:
                self.app.report(error)

    def closed(self) -> None:
        self.app.show_theme(self._before)
