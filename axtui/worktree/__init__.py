"""The content of a working tree, and how it changes, without touching its repository."""

from typing import TYPE_CHECKING

from axtui.worktree.globs import path_matcher
from axtui.worktree.repository import current_branch
from axtui.worktree.values import Change, Entry, FileDiff, Snapshot, SnapshotError, Unavailable

if TYPE_CHECKING:
    from axtui.worktree.worktree import Worktree
else:

    def __getattr__(name: str) -> type:
        """Start-up wants only the branch, so the rest is imported on first use."""
        if name != "Worktree":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from axtui.worktree.worktree import Worktree

        return Worktree


__all__ = [
    "Change",
    "Entry",
    "FileDiff",
    "Snapshot",
    "SnapshotError",
    "Unavailable",
    "Worktree",
    "current_branch",
    "path_matcher",
]
