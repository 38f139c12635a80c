"""Every setting and its default. Plain dataclasses, so that pydantic loads only to check a file."""

from dataclasses import field
from typing import Literal

from axtui.config.datafile import Strict, quick_dataclass
from axtui.config.extensions import HookSettings, Isolation, McpServer
from axtui.config.models import Effort, ModelSettings, ProviderSettings, WireProtocol
from axtui.config.verify import VerifySettings

PermissionMode = Literal["plan", "ask", "accept-edits", "full"]
"""From strictest to loosest."""

ToolProfile = Literal["core", "coding", "full"]

__all__ = ["Effort", "WireProtocol"]


@quick_dataclass
class PermissionRules(Strict):
    """Rules such as `bash(git status *)` or `edit(src/**)`. Deny wins over ask, and ask over allow."""

    allow: list[str] = field(default_factory=list)
    ask: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)


@quick_dataclass
class SteeringSettings(Strict):
    cut_stream: bool = True
    """Whether a typed correction ends a stream of prose or thinking at once, or waits for the step's end."""


@quick_dataclass
class Experiments(Strict):
    context_recovery: bool = False
    """Adds source pointers to summaries, and the tool context_recover."""
    tail_reminders: bool = False
    """Moves axtui's per-turn reminders to the end of each request."""
    mcp_tool_discovery: bool = False
    """Offers tool_search in place of every MCP tool."""
    read_only_recipes: bool = False
    """Offers read_recipe: dependent read, glob and grep steps in one call."""


@quick_dataclass
class Settings(Strict):
    """axtui.json, in the user's config folder or in a project's .ax-code folder."""

    model: str | None = None
    """provider/id, or the server's own id when base_url is set."""
    base_url: str | None = None
    """A model server, such as http://localhost:8080/v1."""
    protocol: WireProtocol | None = None
    """What the server at base_url speaks."""
    effort: Effort | None = None
    """How hard the model thinks. Unset, the model's default applies."""
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    """Your own presets, and changes to the shipped ones."""
    models: dict[str, ModelSettings] = field(default_factory=dict)
    """Limits, prices and abilities, by a model's name or a pattern."""
    tool_profile: ToolProfile = "full"
    """A shorter tool list suits a small model."""
    super_long: bool = False
    """Lets an unattended run last 72 hours instead of 2."""
    experimental: Experiments = field(default_factory=Experiments)
    permission_mode: PermissionMode = "ask"
    """What runs without asking."""
    permissions: PermissionRules = field(default_factory=PermissionRules)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
    isolation: Isolation = "none"
    """Runs commands and checks under bubblewrap."""
    isolation_network: bool = False
    """Whether isolated commands may use the network."""
    verify: VerifySettings = field(default_factory=VerifySettings)
    mcp: dict[str, McpServer] = field(default_factory=dict)
    """MCP servers, by name."""
    hooks: HookSettings = field(default_factory=HookSettings)
    theme: str = "dark"
    """The name of a shipped theme, or of a file in the config folder's themes/."""
    keymap: str = "default"
    """default, emacs, vim, or the name of a file in the config folder's keymaps/."""
    keybinds: dict[str, str | list[str] | None] = field(default_factory=dict)
    """Keys by action, on top of the keymap. null unbinds."""
    notify: Literal["bell", "desktop", "off"] = "bell"
    """How to say that a turn has ended or needs you, when the terminal does not have the focus."""
    mouse: bool = True
    """false leaves selection and the wheel to the terminal."""
    kitty_keyboard: bool = True
    """false switches the kitty keyboard protocol off, for a terminal that gets it wrong."""
