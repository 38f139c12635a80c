from dataclasses import dataclass
from typing import Literal

from axtui.config.datafile import Strict

Isolation = Literal["none", "workspace-write", "read-only"]


@dataclass(frozen=True)
class McpServer(Strict):
    command: str | None = None


@dataclass(frozen=True)
class HookSettings(Strict):
    pass
