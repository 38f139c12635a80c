"""What snapshots are made of."""

import hashlib
import os
import stat
from collections.abc import Iterable

from msgspec import Struct

from axtui.errors import AxtuiError

FILE, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000


class SnapshotError(AxtuiError):
    """A snapshot can't be taken."""


class Unavailable(SnapshotError):
    """A snapshot, or a file's content in it, is not in storage."""


class Snapshot(Struct, frozen=True):
    digest: str
    """Of paths, modes and bytes alone. Compare this, not the snapshots."""
    head: str | None
    """The commit that was checked out, or that this is a view of."""
    manifest: str
    """Where storage has the list of files."""


class Entry(Struct, frozen=True, array_like=True, gc=False):
    id: str
    """The git blob id of the exact bytes, or of a link's target."""
    mode: int
    size: int

    @property
    def is_link(self) -> bool:
        return self.mode == LINK

    @property
    def is_executable(self) -> bool:
        return self.mode == EXECUTABLE


class Change(Struct, frozen=True):
    path: str
    """Relative to the folder, as `os.fsdecode` gives it."""
    old: Entry | None
    new: Entry | None

    @property
    def label(self) -> str:
        return label_of(self.path)

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "deleted" if self.new is None else "modified"


class FileDiff(Struct, frozen=True):
    change: Change
    text: str = ""
    """A unified diff. Empty where no line can be shown."""
    added: int = 0
    removed: int = 0
    remark: str = ""
    """What the lines don't say: a binary or very large file, a new mode."""


def label_of(path: str | os.PathLike[str]) -> str:
    """A path as valid Unicode, to show or to store."""
    return os.fsencode(path).decode(errors="replace")


def mode_of(st_mode: int) -> int | None:
    """None for a folder, pipe, socket or device."""
    if stat.S_ISREG(st_mode):
        return EXECUTABLE if st_mode & stat.S_IXUSR else FILE
    return LINK if stat.S_ISLNK(st_mode) else None


def blob_id(data: bytes, algorithm: str) -> str:
    hashed = hashlib.new(algorithm, b"blob %d\0" % len(data))
    hashed.update(data)
    return hashed.hexdigest()


def algorithm_behind(blob: str) -> str:
    return "sha1" if len(blob) == 40 else "sha256"


def is_blob(data: bytes, blob: str) -> bool:
    return blob_id(data, algorithm_behind(blob)) == blob


def weight(files: Iterable[tuple[bytes, Entry]]) -> int:
    """A sum of hashes, so that a digest follows a change without visiting the other files."""
    return sum(
        int.from_bytes(hashlib.sha256(b"%o %s %s" % (entry.mode, entry.id.encode(), path)).digest())
        for path, entry in files
    )


def digest_of(total_weight: int) -> str:
    return hashlib.sha256(b"%x" % total_weight).hexdigest()
