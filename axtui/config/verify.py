"""The `verify` section of the settings."""

from dataclasses import field
from typing import Literal

from axtui.config.datafile import Strict, quick_dataclass

Kind = Literal["tests", "types", "lint", "build", "other"]
Tier = Literal["iteration", "close", "release"]
"""From cheapest to dearest."""


@quick_dataclass
class CheckSettings(Strict):
    command: str
    paths: list[str] = field(default_factory=list)
    """Globs of all that the check depends on. With none, everything counts."""
    kind: Kind | None = None
    tier: Tier | None = None
    timeout: float = 600.0
    """In seconds."""

    def __post_init__(self) -> None:
        if not self.command.strip() or "\0" in self.command:
            raise ValueError("the command is empty or holds a NUL character")
        if not self.timeout > 0:
            raise ValueError("the timeout is a number of seconds above 0")
        require_relative(self.paths)


@quick_dataclass
class ReviewerSettings(Strict):
    enabled: bool = False
    """Whether a model reviews every change. A criterion that asks for a review gets one either way."""
    instructions: str = ""


@quick_dataclass
class VerifySettings(Strict):
    auto: bool = True
    checks: dict[str, CheckSettings] = field(default_factory=dict)
    reviewer: ReviewerSettings = field(default_factory=ReviewerSettings)


def require_relative(globs: list[str]) -> None:
    """A glob that can match nothing would keep evidence fresh, or a path unprotected, for ever."""
    for glob in globs:
        if not glob.strip() or glob.startswith(("~", "!")) or ".." in glob.split("/") or "\\" in glob:
            raise ValueError(f'"{glob}" is not a glob inside the project, such as "src/**" or "docs/*.md"')
