"""Which paths belong to a snapshot: tracked and untracked ones, less the ignored."""

import os
from pathlib import Path

from axtui.worktree.git import Git, GitTooSlow
from axtui.worktree.repository import Repository
from axtui.worktree.storage import Storage
from axtui.worktree.values import SnapshotError

MAX_PLAIN_FILES = 20_000
MAX_PLAIN_SECONDS = 3.0
PLAIN_IGNORES = ("node_modules/", "__pycache__/", ".venv/")
"""A folder without git seldom has a .gitignore to name these."""

_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")


def private_git(storage: Storage, folder: Path, *arguments: str, index: Path | None = None) -> Git:
    """Git on the folder, with an empty repository of our own and nobody's configuration."""
    environment = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    return Git(folder, f"--git-dir={storage.folder / 'git'}", "--work-tree=.", *arguments, environment=environment)


def list_paths(folder: Path, repository: Repository | None, storage: Storage) -> bytes:
    """NUL-terminated paths. A submodule or nested repository is one path, the latter with a final slash."""
    own = storage.data_folder.resolve()
    pathspecs = ["--", f":(exclude,literal){own.relative_to(folder)}"] if folder in own.parents else []
    if repository:
        return repository.git(*_LIST, *pathspecs).output()
    ignores = (f"--exclude={pattern}" for pattern in PLAIN_IGNORES)
    refusal = f"{folder} is too large for snapshots without git. Start in a project's folder, or run git init."
    try:
        listing = private_git(storage, folder, *_LIST, *ignores, *pathspecs).output(timeout=MAX_PLAIN_SECONDS)
    except GitTooSlow:
        raise SnapshotError(refusal) from None
    if listing.count(b"\0") > MAX_PLAIN_FILES:
        raise SnapshotError(refusal)
    return listing
