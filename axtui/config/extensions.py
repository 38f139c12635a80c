"""Settings for what the user brings along: MCP servers, hooks and the sandbox."""

from dataclasses import field
from typing import Literal

from axtui.config.datafile import Strict, quick_dataclass

Isolation = Literal["none", "workspace-write", "read-only"]
LONGEST_TIMEOUT = 86_400


def _check_timeout(seconds: float) -> None:
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise ValueError(f"timeout is in seconds, above 0 and up to {LONGEST_TIMEOUT:,}")


@quick_dataclass
class McpServer(Strict):
    command: str | None = None
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    """Only `sse`, the older HTTP transport, cannot be told from the other keys."""
    timeout: float = 120
    """Seconds that one call may take."""
    disabled: bool = False

    def __post_init__(self) -> None:
        if not self.disabled and bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a command or a url")
        _check_timeout(self.timeout)


@quick_dataclass
class Hook(Strict):
    command: str
    timeout: float = 30

    def __post_init__(self) -> None:
        if not self.command.strip() or "\0" in self.command:
            raise ValueError("the command is empty or holds a NUL character")
        _check_timeout(self.timeout)


@quick_dataclass
class ToolHook(Hook):
    tools: list[str] = field(default_factory=lambda: ["*"])
    """Names, in which `*` stands for anything."""


@quick_dataclass
class HookSettings(Strict):
    session_start: list[Hook] = field(default_factory=list)
    session_end: list[Hook] = field(default_factory=list)
    prompt_submit: list[Hook] = field(default_factory=list)
    before_tool: list[ToolHook] = field(default_factory=list)
    after_tool: list[ToolHook] = field(default_factory=list)
    before_compaction: list[Hook] = field(default_factory=list)
    stop: list[Hook] = field(default_factory=list)
