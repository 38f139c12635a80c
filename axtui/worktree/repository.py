"""The git repository around a folder: where it is, and what its refs and objects say."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from axtui.errors import NotFound
from axtui.worktree.git import Git, GitFailed

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def _read(path: Path) -> str:
    """Empty for anything but a readable regular file."""
    try:
        return os.fsdecode(path.read_bytes()).strip() if path.is_file() else ""
    except OSError:
        return ""


@dataclass(frozen=True)
class Repository:
    folder: Path
    """Paths are relative to this, which is `top` or lies below it."""
    top: Path
    git_dir: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        for top in (folder, *folder.parents):
            git_dir = top / ".git"
            if (link := _read(git_dir)).startswith("gitdir: "):
                git_dir = top / link.removeprefix("gitdir: ")
            if os.path.isfile(git_dir / "HEAD"):
                return cls(folder, top, git_dir)
        return None

    def git(self, *arguments: str) -> Git:
        # Named, because the repository's core.worktree could point anywhere.
        return Git(self.folder, f"--work-tree={self.top}", *arguments)

    @property
    def _common_dir(self) -> Path:
        return self.git_dir / _read(self.git_dir / "commondir")

    @property
    def algorithm(self) -> str:
        return (
            "sha256" if re.search(r"(?im)^\s*objectformat\s*=\s*sha256", _read(self._common_dir / "config")) else "sha1"
        )

    def branch(self) -> str | None:
        head = _read(self.git_dir / "HEAD")
        if not head.startswith("ref: "):
            return head[:7] or None
        name = head.removeprefix("ref: ").removeprefix("refs/heads/")
        return None if name == ".invalid" else name  # what a reftable repository puts there

    def head(self) -> str | None:
        """Starts a process only where the ref is not a plain file."""
        head, common = _read(self.git_dir / "HEAD"), self._common_dir
        if head.startswith("ref: refs/"):
            head = _read(common / head.removeprefix("ref: "))
            if not head and not (common / "packed-refs").exists() and not (common / "reftable").exists():
                return None
        return head if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", head) else self._commit("HEAD")

    def _commit(self, revision: str) -> str | None:
        return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").answer()

    def resolve(self, revision: str) -> str:
        if commit := self._commit(revision):
            return commit
        raise NotFound(f"{revision!r} names no commit in {self.top}.")

    def merge_base(self) -> tuple[str, str] | None:
        for branch in _DEFAULT_BRANCHES:
            ref = f"refs/remotes/{branch}" if "/" in branch else f"refs/heads/{branch}"
            if commit := self.git("merge-base", "HEAD", ref).answer():
                return commit, branch
        return None

    def setting(self, name: str) -> str:
        """Booleans come as `true` or `false`, however they are spelled."""
        value = self.git("config", "--get", name).answer()
        if value is None:
            return ""
        spellings = dict.fromkeys(("", "yes", "on", "1"), "true") | dict.fromkeys(("no", "off", "0"), "false")
        return spellings.get(value.lower(), value.lower())

    def ignores_folder(self) -> bool:
        return self.folder != self.top and self.git("check-ignore", "--quiet", ".").answer() is not None

    def blob_sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Of those that the repository has."""
        lines = self._cat_file("--batch-check=%(objectname) %(objectsize)", blobs).decode().splitlines()
        return {blob: int(size) for blob, size in map(str.split, lines) if size.isdigit()}

    def blobs(self, blobs: Collection[str]) -> dict[str, bytes]:
        """Those that the repository has."""
        output, position, found = self._cat_file("--batch=%(objectname) %(objectsize)", blobs), 0, {}
        while position < len(output):
            start = output.index(b"\n", position) + 1
            blob, size = output[position:start].decode().split()
            position = start
            if size.isdigit():
                found[blob] = output[start : start + int(size)]
                position += int(size) + 1
        return found

    def _cat_file(self, batch: str, blobs: Collection[str]) -> bytes:
        def ask(wanted: Iterable[str]) -> bytes:
            return self.git("cat-file", "--buffer", batch).output("".join(f"{blob}\n" for blob in wanted).encode())

        with suppress(GitFailed):
            return ask(blobs) if blobs else b""
        # A partial clone gives up at the first object that it would have to fetch.
        with suppress(GitFailed):
            present = self.git("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)").output()
            return ask(set(blobs).intersection(present.decode().split()))
        return b""


def repository_at(folder: Path) -> Repository | None:
    """The repository whose top is exactly this folder."""
    found = Repository.around(folder)
    return found if found and found.top == folder else None


def algorithm_of(folder: Path) -> str:
    """The hash of blob ids, which is the repository's own so that they can be compared with its commits."""
    repository = Repository.around(folder)
    return repository.algorithm if repository else "sha1"


def current_branch(folder: Path) -> str | None:
    """The branch, or the short commit when detached. Starts no process."""
    repository = Repository.around(folder)
    return repository.branch() if repository else None
