"""One thing that a user can do, by key, by slash command or both."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

Context = Literal["global", "composer", "editor", "dialog", "list", "queue", "approval"]
"""Where a key works. Several contexts are active at once."""


class Action(Struct, frozen=True):
    id: str
    context: Context
    summary: str
    run: Callable[["AxtuiApp", str], object] | None = None
    """Takes a slash command's argument, and may be async. Without it, the open dialog handles the action."""
    slash: str = ""
    usage: str = ""
    waits_its_turn: bool = False
    """As a slash command on a busy session, it goes into the queue."""
