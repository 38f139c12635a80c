"""The calls that a contract refuses outright. What gets past it by other means is for diff review to find."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from axtui.permissions.access import Access, ReadPath, RunCommand, WritePath
from axtui.verify.checks import Check
from axtui.verify.contract import Contract
from axtui.worktree import path_matcher

_OFF_LIMITS = "Not allowed: that belongs to the contract's hidden checks."


class Fence:
    def __init__(self, root: Path, contract: Contract, checks: list[Check], store: Path) -> None:
        self._root, self._source = root, contract.source
        self._protected = path_matcher(contract.protected_paths) if contract.protected_paths else None
        hidden = [check for check in checks if check.hidden]
        places = [contract.source, *(path for check in hidden for path in check.behind.outside)] if hidden else []
        self._hidden = [Path(place) for place in places if place] + ([store] if hidden else [])
        if hidden and contract.source and contract.reference:
            solution = (Path(contract.source).parent / contract.reference).resolve()
            apart = not (solution.is_relative_to(root) or root.is_relative_to(solution))
            self._hidden += [solution] if apart and solution.exists() else []

    def refusal(self, accesses: Sequence[Access]) -> str | None:
        for access in accesses:
            if isinstance(access, RunCommand) and any(map(self._is_hidden, self._named(access.command))):
                return _OFF_LIMITS
            if isinstance(access, ReadPath | WritePath) and self._is_hidden(access.path):
                return _OFF_LIMITS
            if isinstance(access, WritePath) and self._is_protected(access.path):
                return "Not allowed: the contract protects that path."
        return None

    def _named(self, command: str) -> list[Path]:
        words = re.findall(r"""(?<![\w./~-])(?:/|\.\.|~)[^\s;&|<>()'"*]*""", command) if self._hidden else []
        return [Path(os.path.realpath(self._root / os.path.expanduser(word))) for word in words]

    def _is_hidden(self, path: Path) -> bool:
        """Also a folder just above, since a search there would show it."""
        return any(path.is_relative_to(place) or path == place.parent for place in self._hidden)

    def _is_protected(self, path: Path) -> bool:
        inside = self._protected and path.is_relative_to(self._root)
        return str(path) == self._source or bool(
            inside and self._protected and self._protected(path.relative_to(self._root).as_posix())
        )
