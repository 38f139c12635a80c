"""Every setting and its default. Plain dataclasses, so that pydantic loads only to check a file."""

from dataclasses import dataclass, field
from typing import Literal

from axtui.config.datafile import Strict
from axtui.config.extensions import HookSettings, Isolation, McpServer
from axtui.config.models import Effort, ModelSettings, ProviderSettings, WireProtocol
from axtui.config.verify import VerifySettings

PermissionMode = Literal["plan", "ask", "accept-edits", "full"]
"""From strictest to loosest."""

ToolProfile = Literal["core", "coding", "full"]

__all__ = ["Effort", "WireProtocol"]


@dataclass(frozen=True)
class PermissionRules(Strict):
    allow: list[str] = field(default_factory=list)
    ask: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SteeringSettings(Strict):
    cut_stream: bool = True


@dataclass(frozen=True)
class Experiments(Strict):
    context_recovery: bool = False
    tail_reminders: bool = False
    mcp_tool_discovery: bool = False
    read_only_recipes: bool = False


@dataclass(frozen=True)
class Settings(Strict):
    model: str | None = None
    base_url: str | None = None
    protocol: WireProtocol | None = None
    effort: Effort | None = None
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    models: dict[str, ModelSettings] = field(default_factory=dict)
    tool_profile: ToolProfile = "full"
    super_long: bool = False
    experimental: Experiments = field(default_factory=Experiments)
    permission_mode: PermissionMode = "ask"
    permissions: PermissionRules = field(default_factory=PermissionRules)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
    isolation: Isolation = "none"
    isolation_network: bool = False
    verify: VerifySettings = field(default_factory=VerifySettings)
    mcp: dict[str, McpServer] = field(default_factory=dict)
    hooks: HookSettings = field(default_factory=HookSettings)
    theme: str = "dark"
    keymap: str = "default"
    keybinds: dict[str, str | list[str] | None] = field(default_factory=dict)
    mouse: bool = True
    kitty_keyboard: bool = True
