"""The providers that a model's name can begin with: those in presets.json, then the user's own."""

import functools
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, field

from axtui.config.models import Quirk, WireProtocol
from axtui.config.settings import Settings
from axtui.providers.base import ProviderError


class Preset(Struct, frozen=True):
    label: str
    base_url: str
    protocol: WireProtocol = "chat"
    key_variable: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    quirks: list[Quirk] = field(default_factory=list)
    catalogue: str | None = None


@functools.cache
def shipped() -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes())
    return entries


def presets(settings: Settings) -> dict[str, Preset]:
    entries = dict(shipped())
    for name, own in settings.providers.items():
        entry = dict(entries.get(name, {"label": name}))
        if own.base_url and _origin(own.base_url) != _origin(entry.get("base_url", "")):
            # A shipped preset's key goes to another host only if the user names the variable again.
            entry.pop("key_variable", None)
        entry |= {key: value for key, value in vars(own).items() if value is not None}
        if "base_url" not in entry:
            raise ProviderError(f'providers.{name} in axtui.json needs a "base_url".')
        entries[name] = entry
    return {name: Preset(**entry) for name, entry in entries.items()}


def _origin(url: str) -> tuple[str, str]:
    scheme, _, rest = url.strip().lower().partition("://")
    return scheme, rest.partition("/")[0]


def clean_url(url: str) -> str:
    """The base URL without a final slash or a pasted endpoint, or an error that says what one looks like."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.strip().isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise ProviderError(f'The base URL "{url.rpartition("@")[2]}" should look like http://localhost:8080/v1.')
    path = parts.path.rstrip("/")
    for endpoint in ("/chat/completions", "/responses", "/messages"):
        path = path.removesuffix(endpoint)
    return parts._replace(path=path, fragment="").geturl()
