"""Which keys run which actions: a keymap file, what it extends, and the user's `keybinds` on top."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field

from textual.keys import REPLACED_KEYS, Keys, key_to_character

from axtui.config.datafile import Strict, did_you_mean, load_named, quick_dataclass
from axtui.errors import Invalid
from axtui.ui.action import Action, Context

Bindings = Mapping[str, str | list[str] | None]
_KEY = re.compile(r"((?:(?:ctrl|alt|shift|super)\+)*)(.+)", re.IGNORECASE)
_NAMED_KEYS = sorted({key.value for key in Keys if "+" not in key.value and len(key.value) > 1} | {"space"})
_ALIASES = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown", "del": "delete"}
_LABELS = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "pageup": "pgup", "pagedown": "pgdn"}
_TYPING: tuple[Context, ...] = ("global", "composer", "editor", "dialog")


@functools.cache
def _by_character(key: str) -> str:
    """Textual says ctrl+right_square_bracket for what users write as ctrl+]."""
    modifiers, plus, name = key.rpartition("+")
    character = key_to_character(name) or key_to_character(REPLACED_KEYS.get(name, name)) or ""
    return modifiers + plus + character if character.strip() and character.isprintable() else key


@quick_dataclass
class KeymapFile(Strict):
    extends: str | None = None
    modal: bool | None = None
    """Whether text fields have vi's normal mode."""
    bindings: dict[str, str | list[str] | None] = field(default_factory=dict)


class Keymap:
    """A mistake is listed in `problems` and skipped, so the app always starts."""

    def __init__(
        self, name: str, keybinds: Bindings, actions: Mapping[str, Action], together: Sequence[Sequence[Context]]
    ) -> None:
        self.problems: list[str] = []
        self.modal = False
        self._actions = actions
        self._together = together
        self._keys: dict[str, list[str]] = {}
        self._bound: dict[tuple[Context, str], str] = {}
        try:
            layers = self._files(name, ())
        except Invalid as error:
            self.problems.append(f"{error} Using the default keymap.")
            layers = self._files("default", ())
        for source, bindings in [*layers, ("keybinds", keybinds)]:
            self._add(source, bindings)

    def action(self, key: str, contexts: Iterable[Context]) -> Action | None:
        for context in contexts:
            if action_id := self._bound.get((context, _by_character(key))):
                return self._actions[action_id]
        return None

    def labels(self, action_id: str) -> list[str]:
        keys = (key.rpartition("+") if len(key) > 1 else ("", "", key) for key in self._keys.get(action_id, ()))
        return [modifiers + plus + _LABELS.get(name, name) for modifiers, plus, name in keys]

    def label(self, action_id: str) -> str:
        """The first key, else the slash command, else nothing."""
        slash = self._actions[action_id].slash
        return next(iter(self.labels(action_id)), f"/{slash}" if slash else "")

    def _files(self, name: str, seen: tuple[str, ...]) -> list[tuple[str, Bindings]]:
        if name in seen:
            raise Invalid(f'The keymap "{name}" extends itself.')
        file = load_named("keymaps", name, KeymapFile)
        base = file.extends or (None if name == "default" else "default")
        below = self._files(base, (*seen, name)) if base else []
        self.modal = self.modal if file.modal is None else file.modal
        return [*below, (f'Keymap "{name}"', file.bindings)]

    def _add(self, source: str, bindings: Bindings) -> None:
        wanted: dict[str, list[str]] = {}
        for action_id, keys in bindings.items():
            if action_id not in self._actions:
                hint = did_you_mean(action_id, list(self._actions))
                self.problems.append(f'{source}: there is no action "{action_id}"{hint}.')
                continue
            written = keys.split(", ") if isinstance(keys, str) else keys or []
            written = [key for key in written if key not in ("", "none")]
            wanted[action_id] = [key for name in written if (key := self._checked(source, action_id, name))]
            # With nothing usable, the action keeps the keys that it had.
            if written and not wanted[action_id]:
                continue
            for key in self._keys.pop(action_id, ()):
                del self._bound[self._actions[action_id].context, key]
        for action_id, usable in wanted.items():
            for key in dict.fromkeys(usable):
                self._bind(source, action_id, key)

    def _checked(self, source: str, action_id: str, written: str) -> str | None:
        match = _KEY.fullmatch(written.strip())
        modifiers, name = (sorted(match[1].lower().split("+")[:-1]), match[2]) if match else ([], written)
        if len(name) > 1 or modifiers:
            name = _ALIASES.get(name.lower(), name.lower())
        if len(name) != 1 and name not in _NAMED_KEYS:
            self.problems.append(
                f'{source}: "{written}" for {action_id} is not a key{did_you_mean(name, _NAMED_KEYS)}.'
            )
        elif not modifiers and (len(name) == 1 or name == "space") and self._actions[action_id].context in _TYPING:
            self.problems.append(f'{source}: "{written}" for {action_id} could then no longer be typed.')
        else:
            return _by_character("+".join([*modifiers, name]))
        return None

    def _bind(self, source: str, action_id: str, key: str) -> None:
        context = self._actions[action_id].context
        rivals = {other for contexts in self._together if context in contexts for other in contexts}
        for rival in rivals:
            if loser := self._bound.pop((rival, key), None):
                self._keys[loser].remove(key)
                self.problems.append(f"{source}: {key} is bound to both {loser} and {action_id}; {action_id} has it.")
        self._bound[context, key] = action_id
        self._keys.setdefault(action_id, []).append(key)
