"""Settings from the user's file, then the project's, then flags.

Until its folder is trusted, a project may only change looks and tighten permissions.
"""

from pathlib import Path
from typing import Any, get_args

import msgspec

from axtui.config.datafile import check, read_json
from axtui.config.settings import PermissionMode, Settings
from axtui.paths import PROJECT_FOLDER, SETTINGS_FILE, config_dir

# A list of what is harmless, so that a new setting needs trust until someone decides otherwise.
_HARMLESS = {"theme", "steering", "tool_profile", "permissions.ask", "permissions.deny"}
# Merging these could send one layer's credentials to the other's address.
_WHOLE_ENTRIES = ("mcp", "providers")
_ENDPOINT = ("base_url", "protocol")


def user_settings_path() -> Path:
    return config_dir() / SETTINGS_FILE


def project_settings_path(directory: Path) -> Path:
    return directory / PROJECT_FOLDER / SETTINGS_FILE


def load_settings(directory: Path, flags: dict[str, Any], trusted: bool) -> tuple[Settings, list[str]]:
    """The settings, and the project's keys that were withheld for lack of trust."""
    user, project = _read(user_settings_path()), _read(project_settings_path(directory))
    withheld: list[str] = []
    if not trusted:
        project = _harmless_part(project, user.get("permission_mode", Settings.permission_mode), withheld)
    return msgspec.convert(_merge(_merge(user, project), flags), Settings), withheld


def _read(path: Path) -> dict[str, Any]:
    """Only the keys that the file sets, with checked values."""
    if not path.exists():
        return {}
    written = read_json(path)
    try:
        # Importing pydantic would add half to the start-up, so it sees only a file that is not plainly right.
        return dict(_only(written, msgspec.to_builtins(msgspec.convert(written, Settings))))
    except (msgspec.ValidationError, KeyError):
        return dict(_only(written, msgspec.to_builtins(check(written, Settings, path))))


def _only(written: Any, checked: Any) -> Any:
    if isinstance(written, dict) and isinstance(checked, dict):
        return {key: _only(value, checked[key]) for key, value in written.items()}
    if isinstance(written, list) and isinstance(checked, list):
        return [_only(*pair) for pair in zip(written, checked, strict=True)]
    return checked


def _harmless_part(project: dict[str, Any], user_mode: str, withheld: list[str]) -> dict[str, Any]:
    strictness = get_args(PermissionMode).index
    kept: dict[str, Any] = {}
    for key, value in project.items():
        if key in _HARMLESS or (key == "permission_mode" and strictness(value) <= strictness(user_mode)):
            kept[key] = value
        elif key == "permissions":
            kept[key] = {kind: rules for kind, rules in value.items() if f"{key}.{kind}" in _HARMLESS}
            withheld += [f"{key}.{kind}" for kind in value if kind not in kept[key]]
        else:
            withheld.append(key)
    return kept


def _merge(below: dict[str, Any], above: dict[str, Any], section: str = "") -> dict[str, Any]:
    """Objects merge and permission rules and hooks add up. Anything else is replaced."""
    merged = dict(below)
    if not section and "base_url" in above:
        for key in _ENDPOINT:
            merged.pop(key, None)
    for key, value in above.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict) and section not in _WHOLE_ENTRIES:
            merged[key] = _merge(merged[key], value, key)
        elif section in ("permissions", "hooks"):
            merged[key] = merged.get(key, []) + value
        else:
            merged[key] = value
    return merged
