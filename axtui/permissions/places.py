"""The places that ask even under a broad allow rule."""

import os
from pathlib import Path

from axtui.paths import MCP_FILE, PROJECT_FOLDER
from axtui.permissions.rules import Rule

_CONTROL_PLACES = (".git", PROJECT_FOLDER, MCP_FILE)
_TEMPLATES = {"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}


def is_env_file(name: str) -> bool:
    name = name.lower()
    named = name in (".env", ".envrc") or name.startswith((".env.", ".env-", ".env_")) or name.endswith(".env")
    return named and _TEMPLATES.isdisjoint(name.replace("-", ".").replace("_", ".").split("."))


class Places:
    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._scratch = scratch.resolve()

    def is_log(self, path: Path) -> bool:
        return path.suffix == ".log" and path.is_relative_to(self._scratch)

    def guard(self, path: Path, writes: bool, allowing: list[Rule], within: Path | None = None) -> str | None:
        """Why the path asks, unless an allow rule names what makes it special. `within` counts as the project."""
        patterns = [rule.pattern.lower().split("/") for rule in allowing]
        if is_env_file(path.name) and not path.is_dir() and not any(".env" in parts[-1] for parts in patterns):
            return "may hold secrets"
        inside = path.is_relative_to(self._root)
        if writes:
            parts = [part.lower() for part in (path.relative_to(self._root) if inside else path).parts]
            for name in _CONTROL_PLACES:
                place = Path(os.path.realpath(self._root / name))
                if (name in parts or path.is_relative_to(place)) and not any(
                    name in pattern or rule.base(self._root).is_relative_to(place)
                    for rule, pattern in zip(allowing, patterns, strict=True)
                ):
                    return "names the programs that start as MCP servers" if name == MCP_FILE else f"is part of {name}"
        if inside or (within and path.is_relative_to(within)) or any(self._names(rule, path) for rule in allowing):
            return None
        return "is outside the project"

    def _names(self, rule: Rule, path: Path) -> bool:
        """A rule that covers the project too is a broad one."""
        base = rule.base(self._root)
        return base == path or (path.is_relative_to(base) and not self._root.is_relative_to(base))
