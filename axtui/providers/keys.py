"""API keys: those in the environment, and those saved by base URL in a file that only its owner can read."""

import os
from pathlib import Path

import msgspec

from axtui.config.datafile import read_json
from axtui.config.settings import Settings
from axtui.files import read_text, write_atomically
from axtui.paths import KEYS_FILE, config_dir
from axtui.providers.base import ProviderError
from axtui.providers.presets import clean_url, shipped

KEY_VARIABLE = "AXTUI_API_KEY"


def keys_file() -> Path:
    return config_dir() / KEYS_FILE


def saved_keys() -> dict[str, str]:
    path = keys_file()
    try:
        return msgspec.json.decode(read_text(path), type=dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError):
        # Edited by hand: the slower reader takes comments and explains what else is wrong.
        return {url: key for url, key in read_json(path).items() if isinstance(key, str)}


def save_key(base_url: str, key: str) -> None:
    """An empty key removes the saved one."""
    keys = saved_keys() | {clean_url(base_url): clean_key(key, "The key")}
    content = msgspec.json.encode({url: key for url, key in keys.items() if key})
    try:
        write_atomically(keys_file(), msgspec.json.format(content) + b"\n", mode=0o600)
    except OSError as error:
        raise ProviderError(f"Cannot save the key in {keys_file()}: {error.strerror}.") from error


def clean_key(key: str, source: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(f"{source} has a line break or another character that no key has. Copy it again.")
    return key


def secrets(settings: Settings) -> dict[str, str]:
    """Every key within reach, by the name of its variable or the URL that it is saved for."""
    variables = [
        KEY_VARIABLE,
        *(entry.get("key_variable") for entry in shipped().values()),
        *(own.key_variable for own in settings.providers.values()),
    ]
    found = {name: os.environ.get(name, "") for name in variables if name} | saved_keys()
    return {name: key.strip() for name, key in found.items() if key.strip()}
