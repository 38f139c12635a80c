"""What a call would do, and the answer to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class ReadPath:
    path: Path
    """Absolute, with links resolved."""


@dataclass(frozen=True)
class WritePath:
    path: Path
    """Absolute, with links resolved."""


@dataclass(frozen=True)
class RunCommand:
    command: str


@dataclass(frozen=True)
class UseTool:
    """Any other effect. Rules match it as `tool` or `tool(subject)`."""

    subject: str = ""
    asks: bool = True
    """Whether it asks when no rule matches."""
    changes: bool = True
    """Whether it may change anything, which plan mode refuses."""
    detail: str = ""
    """What an approval shows in place of the subject. Rules ignore it."""


Access = ReadPath | WritePath | RunCommand | UseTool


@dataclass(frozen=True)
class Decision:
    action: Literal["allow", "ask", "deny"]
    reason: str = ""
    always: tuple[str, ...] = ()
    """Rules that would let this call through from now on."""
