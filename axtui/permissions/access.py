"""What a call would do, and the answer to it."""

from pathlib import Path
from typing import Literal

from msgspec import Struct


class ReadPath(Struct, frozen=True):
    path: Path
    """Absolute, with links resolved."""


class WritePath(Struct, frozen=True):
    path: Path
    """Absolute, with links resolved."""


class RunCommand(Struct, frozen=True):
    command: str


class UseTool(Struct, frozen=True):
    """Any other effect. Rules match it as `tool` or `tool(subject)`."""

    subject: str = ""
    asks: bool = True
    """Whether it asks when no rule matches."""
    changes: bool = True
    """Whether it may change anything, which plan mode refuses."""
    detail: str = ""
    """What an approval shows in place of the subject. Rules ignore it."""


Access = ReadPath | WritePath | RunCommand | UseTool


class Decision(Struct, frozen=True):
    action: Literal["allow", "ask", "deny"]
    reason: str = ""
    always: tuple[str, ...] = ()
    """Rules that would let this call through from now on."""
