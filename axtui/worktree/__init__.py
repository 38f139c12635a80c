"""The content of a working tree, and how it changes, without touching its repository."""

from axtui.worktree.repository import current_branch
from axtui.worktree.values import Change, Entry, FileDiff, Snapshot, SnapshotError, Unavailable
from axtui.worktree.worktree import Worktree, path_matcher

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
