"""Every setting and its default. Plain dataclasses, so that pydantic loads only to check a file."""

from dataclasses import dataclass, field
from typing import Literal

from axtui.config.datafile import Strict
from axtui.config.models import ModelSettings, ProviderSettings

PermissionMode = Literal["plan", "ask", "accept-edits", "full"]
"""From strictest to loosest."""

WireProtocol = Literal["chat", "responses", "anthropic"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


@dataclass(frozen=True)
class PermissionRules(Strict):
    allow: list[str] = field(default_factory=list)
    ask: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SteeringSettings(Strict):
    cut_stream: bool = True


@dataclass(frozen=True)
class Settings(Strict):
    model: str | None = None
    base_url: str | None = None
    protocol: WireProtocol | None = None
    effort: Effort | None = None
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    models: dict[str, ModelSettings] = field(default_factory=dict)
    permission_mode: PermissionMode = "ask"
    permissions: PermissionRules = field(default_factory=PermissionRules)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
    theme: str = "dark"
    keymap: str = "default"
    keybinds: dict[str, str | list[str] | None] = field(default_factory=dict)
    mouse: bool = True
    kitty_keyboard: bool = True
