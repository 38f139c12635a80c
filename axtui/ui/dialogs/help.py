"""/help, which is also the command palette: every command and key, and Enter runs the one chosen."""

from typing import TYPE_CHECKING

from axtui.ui.dialogs.base import Choice, Hints, Picker

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_WHERE = {
    "composer": "composer",
    "global": "anywhere",
    "editor": "typing",
    "dialog": "dialogs",
    "list": "lists",
    "queue": "/queue",
    "approval": "approvals",
}


class HelpDialog(Picker):
    most_rows = 30

    def __init__(self, app: "AxtuiApp") -> None:
        choices = []
        for action in app.actions.values():
            label = f"/{action.slash}" if action.slash else f"({_WHERE[action.context]})"
            if action.summary:
                choices.append(Choice(action.id, label, action.summary, ", ".join(app.keymap.labels(action.id)[:2])))
        listed = {choice.label for choice in choices}
        commands = [
            Choice(f"/{name}", f"/{name}", command.summary)
            for name, command in app.session.commands().items()
            if f"/{name}" not in listed
        ]
        ordered = sorted([*choices, *commands], key=lambda choice: choice.label.startswith("("))
        super().__init__(app, "Commands and keys", ordered, self._run)

    def hints(self) -> Hints:
        return [("dialog_accept", "run"), ("dialog_close", "close")]

    async def _run(self, value: str) -> None:
        app = self.app
        action = app.actions.get(value)
        name = action.slash if action else value.removeprefix("/")
        if name and app.session.command(name).needs_argument:
            app.composer.field.replace(0, 0, f"/{name} ")
        elif name:
            await app.session.submit(f"/{name}")
        elif action and action.run:
            await app.perform(action)
