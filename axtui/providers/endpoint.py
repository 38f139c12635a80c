"""Works out from the settings which server to call, how, and with which key."""

import hashlib
import ipaddress
import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from axtui.config.datafile import did_you_mean
from axtui.config.models import ModelSettings, WireProtocol
from axtui.config.settings import Settings
from axtui.providers.base import ProviderError
from axtui.providers.keys import KEY_VARIABLE, clean_key, keys_file, saved_keys
from axtui.providers.presets import Preset, clean_url, presets


@dataclass(frozen=True)
class Endpoint:
    name: str
    """The model as the user named it."""
    model: str
    """The model as the server names it."""
    base_url: str = field(repr=False)
    protocol: WireProtocol
    preset: Preset = field(repr=False)
    settings: ModelSettings
    key: str = field(repr=False)
    key_source: str
    """Where the key came from or, without one, the variable that would give it."""

    def url(self, path: str, *, from_root: bool = False) -> str:
        """`from_root` is for a server's own API, which lies beside /v1."""
        base, mark, query = self.base_url.partition("?")
        if from_root:
            base = base.removesuffix("/v1")
        elif self.protocol == "anthropic" and not base.endswith("/v1"):
            base += "/v1"  # Anthropic's own clients take the URL without it, so gateways publish it that way.
        return base + path + mark + query

    @property
    def shown_url(self) -> str:
        """Without a password or a query, either of which may be a credential."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def headers(self) -> dict[str, str]:
        headers = {"anthropic-version": "2023-06-01"} if self.protocol == "anthropic" else {}
        if self.key:
            headers |= {"x-api-key": self.key} if headers else {"authorization": f"Bearer {self.key}"}
        return headers | {name.lower(): value for name, value in self.preset.headers.items()}

    @cached_property
    def author(self) -> str:
        """Marks what this model wrote, since no other can read its signatures."""
        return hashlib.sha256(f"{self.protocol} {self.shown_url} {self.model}".encode()).hexdigest()[:12]

    @cached_property
    def loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        address = _address(host)
        return (address.is_loopback or address.is_unspecified) if address else f".{host}".endswith(".localhost")

    @property
    def nearby(self) -> bool:
        """On this machine or its private network, where reading a long prompt can take many minutes."""
        host = urlsplit(self.base_url).hostname or ""
        address = _address(host)
        return not address.is_global if address else self.loopback or "." not in host or host.endswith(".local")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def resolve(settings: Settings, key: str | None = None) -> Endpoint:
    """With a base URL, the model's name goes to that server whole. Otherwise it begins with a preset's name."""
    known = presets(settings)
    name = (settings.model or "").strip()
    if settings.base_url:
        base_url, model = clean_url(settings.base_url), name
        preset = _preset_at(base_url, known)
        variables = [KEY_VARIABLE, preset.key_variable]
    else:
        prefix, _, model = name.partition("/")
        if prefix not in known:
            raise ProviderError(
                f'"{name}" names no provider{did_you_mean(prefix, list(known))}. Write the model as provider/id '
                f"with one of {', '.join(known)}, or give the server's address with --base-url."
            )
        preset = known[prefix]
        base_url, variables = clean_url(preset.base_url), [preset.key_variable]
    key, source = (key, "the key you entered") if key else _find_key(base_url, [name for name in variables if name])
    protocol = settings.protocol or preset.protocol
    return Endpoint(name, model, base_url, protocol, preset, _for_model(settings, name), clean_key(key, source), source)


def _preset_at(base_url: str, known: dict[str, Preset]) -> Preset:
    """The preset that describes this very URL, so that its quirks and key apply however the server was named."""
    for preset in reversed(known.values()):
        if preset.base_url.rstrip("/").removesuffix("/v1") == base_url.removesuffix("/v1"):
            return preset
    return Preset("The server", base_url)


def _find_key(base_url: str, variables: list[str]) -> tuple[str, str]:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            return key, variable
    if key := saved_keys().get(base_url, ""):
        return key, f"the key saved in {keys_file()}"
    return "", variables[-1] if variables else ""


def _for_model(settings: Settings, name: str) -> ModelSettings:
    """Every entry that matches the name, with longer patterns over shorter ones and the exact name over all."""
    merged: dict[str, Any] = {}
    for pattern in sorted(settings.models, key=lambda pattern: (pattern == name, len(pattern))):
        if pattern == name or fnmatchcase(name, pattern):
            entry = {key: value for key, value in vars(settings.models[pattern]).items() if value is not None}
            entry["options"] = merged.get("options", {}) | entry["options"]
            entry["restrictions"] = sorted({*merged.get("restrictions", ()), *entry.get("restrictions", ())})
            merged |= entry
    return ModelSettings(**merged)
