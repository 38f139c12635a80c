"""The action table. Bindings, slash commands, help and hints all come from it."""

from axtui.ui.action import Action, Context
from axtui.ui.controls import (
    application,
    changes,
    composing,
    copying,
    drafting,
    editing,
    extensions,
    models,
    sessions,
    skills,
    steering,
    toolkit,
    verification,
    viewing,
)
from axtui.ui.dialogs import approval, base, queue

_EVERYDAY = (
    steering,
    composing,
    drafting,
    copying,
    approval,
    verification,
    changes,
    models,
    sessions,
    skills,  # after verification, whose /evidence it extends
    toolkit,
    extensions,
    viewing,
)
ACTIONS: dict[str, Action] = {
    action.id: action for module in (*_EVERYDAY, application, editing, base, queue) for action in module.ACTIONS
}

ACTIVE_TOGETHER: list[tuple[Context, ...]] = [
    ("composer", "editor", "global"),
    ("dialog", "editor", "global"),
    ("queue", "list", "dialog", "global"),
    ("approval", "list", "dialog", "global"),
]
"""Within each of these, a key can mean only one thing."""
