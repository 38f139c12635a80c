"""What a typed line is, and the slash commands that every client has."""

import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, cast, get_args

from msgspec import Struct

from axtui.config.settings import PermissionMode
from axtui.errors import Invalid
from axtui.store.queue_rows import Kind

if TYPE_CHECKING:
    from axtui.runtime.session import Session

# A path such as /etc/hosts is not a command.
_COMMAND = re.compile(r"/(\w[\w:.-]*)(?:\s+(.*))?", re.DOTALL)


class Command(Struct, frozen=True):
    name: str
    summary: str
    run: Callable[["Session", str], Awaitable[str | None]]
    """Takes the rest of the line, and returns what to tell the user."""
    usage: str = ""
    immediate: bool = False
    """Runs at once even while the session is busy. The others wait their turn in the queue."""

    @property
    def needs_argument(self) -> bool:
        return bool(self.usage) and not self.usage.startswith("[")


def kind_of(text: str) -> Kind:
    if text.startswith("!"):
        return "shell"
    return "command" if _COMMAND.fullmatch(text) else "followup"


def split_command(text: str) -> tuple[str, str]:
    match = _COMMAND.fullmatch(text)
    if not match:
        raise Invalid("A command is a slash and a name, such as /retry.")
    return match[1], (match[2] or "").strip()


async def _mode(session: "Session", argument: str) -> str:
    modes = get_args(PermissionMode)
    if argument and argument not in modes:
        raise Invalid(f'There is no permission mode "{argument}". The modes are {", ".join(modes)}.')
    if argument:
        session.set_permission_mode(cast(PermissionMode, argument))
    return f"Permission mode: {session.policy.mode}."


async def _model(session: "Session", argument: str) -> str:
    if argument:
        await session.model.choose(argument)
    return f"Model: {session.settings.model or 'none'}."


async def _effort(session: "Session", argument: str) -> str:
    return f"Effort: {session.model.set_effort(argument) if argument else session.settings.effort or 'auto'}."


async def _compact(session: "Session", argument: str) -> None:
    await session.compaction.on_request(argument)


async def _rename(session: "Session", argument: str) -> str:
    if not argument:
        raise Invalid("Give the new title: /rename TITLE")
    session.rename(" ".join(argument.split()))
    return f"This session is now called {session.info.title}."


async def _export(session: "Session", argument: str) -> str:
    from axtui.runtime.export import export_to_file

    return f"Exported to {export_to_file(session, argument)}."


async def _retry(session: "Session", argument: str) -> None:
    await session.turns.ask_again()


async def _trust(session: "Session", argument: str) -> str:
    session.runtime.set_trusted(True)
    return f"Trusted {session.directory}. Its settings now apply."


COMMANDS = [
    Command("model", "Change the model", _model, "[ID]"),
    Command("effort", "Set how hard the model thinks", _effort, "[LEVEL]", immediate=True),
    Command("compact", "Summarise the conversation to free context", _compact, "[WHAT TO KEEP]"),
    Command("rename", "Give this session a title", _rename, "TITLE", immediate=True),
    Command("export", "Save this session as Markdown or JSON", _export, "[PATH.md|PATH.json|json]", immediate=True),
    Command("mode", "Show or set the permission mode", _mode, "[plan|ask|accept-edits|full]", immediate=True),
    Command("retry", "Ask the model to go on, after an error or an interrupt", _retry),
    Command("trust", "Let this folder's own settings apply in full", _trust),
]
